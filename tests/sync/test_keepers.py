from random import Random

import pytest

from soulchain import Soul, UserError
from soulchain.features.status.api import GetSyncState
from soulchain_protocol.bodies import Body, seal_record
from soulchain_protocol.errors import PeerError
from soulchain_protocol.keys import Signer, SoulKeys
from soulchain_protocol.records import Envelope
from soulchain_protocol.token import Token
from tests.features.rotation.rig import bytes_under

MB = 10**6


def noise(seed, size):
    return b"\0" + Random(seed).randbytes(size)


def fold(device, path):
    device.core.replica.checkpoint(device.core.replica.open(path))


def test_a_keepers_word_is_stored_and_never_synced(house, keeper_of):
    laptop, _ = house.pair({"plan.md": "- dig\n"})
    keeper = keeper_of(laptop)
    laptop.write("plan.md", "- dig\n- sow\n")
    laptop.events.clear()
    house.meet(laptop, keeper)
    assert {"stored", "synced"} & {event.kind for event in laptop.events} == {"stored"}
    assert [(each.name, each.is_synced) for each in laptop.soul.devices()] == [("laptop", True), ("server", False)]
    assert [each.is_stored for each in laptop.soul.keepers()] == [True]
    laptop.soul.write("plan.md", "- rest\n")
    assert [(each.is_stored, each.lacks) for each in laptop.soul.keepers()] == [(False, 1)]


def test_a_folder_that_waits_for_history_gets_it_from_a_keeper(house, keeper_of):
    laptop = house.add("laptop", {"plan.md": "- dig\n"})
    house.meet(laptop, keeper := keeper_of(laptop))
    phone = house.add("phone", {"own.md": "mine\n"})
    assert house.meet(phone, keeper) == {"plan.md": b"- dig\n", "own.md": b"mine\n"}


def test_covered_records_leave_the_keepers_disk_and_do_not_return(house, keeper_of):
    laptop, server = house.pair({"plan.md": "- dig\n", "photo.bin": noise(1, 100_000)})
    keeper = keeper_of(laptop)
    house.meet(laptop, keeper)
    store = laptop.core.store
    records = [
        each for path in ("plan.md", "photo.bin") for each in store.of_document(laptop.core.replica.keys.tag(path))
    ]
    traces = [each.sealed_body[:32] for each in records]
    traces += [store.part(part)[:32] for each in records for part in each.envelope.parts]
    assert len(traces) == 3
    assert all(trace in bytes_under(keeper.home.directory) for trace in traces)
    for path in ("plan.md", "photo.bin"):
        laptop.soul.delete(path)
        fold(laptop, path)
    for visitor in (laptop, server):
        house.meet(visitor, keeper)
        assert not any(trace in bytes_under(keeper.home.directory) for trace in traces)
    assert server.tree() == {}


def test_a_forgotten_phrase_leaves_the_keeper(house, keeper_of):
    laptop = house.add("laptop", {"plan.md": "- dig\n- the gate code is 4711\n"})
    house.meet(laptop, keeper := keeper_of(laptop))
    (record,) = keeper.core.store.of_document(laptop.core.replica.keys.tag("plan.md"))
    laptop.soul.forget("gate code", confirm=True)
    house.meet(laptop, keeper)
    assert record.sealed_body[:32] not in bytes_under(keeper.home.directory)
    assert house.meet(house.add("phone"), keeper) == {"plan.md": b"- dig\n"}


def test_a_full_keeper_says_so_and_still_serves(house, keeper_of):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    keeper = keeper_of(laptop, 2 * MB)
    server.write("news.md", "rain\n")
    house.meet(server, keeper)
    laptop.write("film.bin", noise(1, 3 * MB))
    house.connect(laptop, keeper)
    house.settle()
    assert laptop.read("news.md") == "rain\n"
    assert "keeper is full" in laptop.problems()[""]
    assert "keeper is full" in laptop.call(GetSyncState()).blocker
    assert [(each.is_stored, each.is_full) for each in laptop.soul.keepers()] == [(False, True)]
    assert "soulchain quota" in keeper.soul.status().problems[0].message
    assert keeper.soul.usage().used_bytes < MB
    house.part(laptop)
    assert "there was no room" in keeper.soul.status().problems[0].message
    house.connect(laptop, keeper)
    house.settle()
    keeper.soul.set_quota(10 * MB)
    house.settle()
    assert (laptop.problems(), [each.is_stored for each in laptop.soul.keepers()]) == ({}, [True])
    house.part(laptop)
    assert house.meet(server, keeper) == laptop.tree()


def test_a_full_keeper_takes_a_checkpoint_that_frees_room(house, keeper_of):
    laptop = house.add("laptop", {"film.bin": noise(1, 6 * MB)})
    house.meet(laptop, keeper := keeper_of(laptop))
    keeper.soul.set_quota(4 * MB)
    laptop.write_all({"film.bin": noise(2, MB + MB // 2), "plan.md": "- dig\n"})
    house.connect(laptop, keeper)
    house.settle()
    assert [each.lacks for each in laptop.soul.keepers()] == [2]
    fold(laptop, "film.bin")
    house.settle()
    assert keeper.soul.usage().used_bytes < 2 * MB
    assert (laptop.problems(), [each.is_stored for each in laptop.soul.keepers()]) == ({}, [True])
    house.part(laptop)
    assert house.meet(house.add("phone"), keeper) == laptop.tree()


def test_a_device_refuses_a_record_that_a_keeper_made(house, keeper_of):
    laptop = house.add("laptop", {"plan.md": "- dig\n"})
    house.meet(laptop, keeper := keeper_of(laptop))
    keys, signer = SoulKeys(Token(bytes(17))), Signer(bytes(32))
    keys.access = keeper.core.store.access
    envelope = Envelope(laptop.core.replica.keys.tag("plan.md"), signer.public_key, bytes(8), 1)
    record = seal_record(envelope, Body("plan.md", 1), keys, signer, Random(1).randbytes)
    keeper.core.store.add([record], [keys.certify(signer.public_key)])
    with pytest.raises(PeerError, match="did not issue"):
        house.meet(laptop, keeper)
    assert record.id not in laptop.core.store.ids


def test_a_keeper_refuses_what_takes_the_token(shell, tmp_path):
    laptop, keeper = shell("laptop"), shell("keeper")
    words = laptop.ask("init", tmp_path / "soul")["token"]
    credential = laptop.run("token", "--keeper")
    assert "has no folder" in keeper.refusal("join", tmp_path / "other", stdin=credential)
    assert "cut short or mistyped" in keeper.refusal("join", stdin=credential[:-9])
    assert "quota is from 1 MB" in keeper.refusal("join", "--quota", "5kB", stdin=credential)
    assert "up to 20 MB" in keeper.run("join", "--quota", "20MB", stdin=credential)
    assert keeper.ask("quota", "1.5GB")["quota_bytes"] == 1500 * MB
    assert "0 sealed records" in keeper.run("status")
    for command in (
        ["token"], ["token", "--keeper"], ["devices"], ["conflicts"], ["verify"], ["rotate", "--yes"], ["log"],
        ["attach", tmp_path / "other"], ["bundle", "create", tmp_path / "soul.bundle"],
    ):  # fmt: skip
        assert "This node is a keeper" in keeper.refusal(*command)
    assert "is a keeper" in keeper.refusal("join", stdin=words)
    assert "cannot become a keeper" in laptop.refusal("join", stdin=credential)
    assert "only a keeper has a quota" in laptop.refusal("quota")
    with pytest.raises(UserError, match="is a keeper"), Soul.open(home=keeper.home) as soul:
        soul.read("SEED.md")
