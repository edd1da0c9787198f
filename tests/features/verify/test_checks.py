"""One test for each kind of damage: it is found, finding it changes nothing, and a repair or a sync fixes it."""

import json
import random

import pytest
from msgspec.structs import replace

from soulchain import UserError
from soulchain.base import jobs
from soulchain.features.verify.api import Verify
from soulchain.sync.replica import retention
from soulchain_crdt import File
from soulchain_protocol.keys import Signer
from soulchain_protocol.records import Envelope, Record
from tests.features.verify.damage import everything, execute, flip, flipped, places, seqs_of, verify

FILM = b"\0" + random.Random(0).randbytes(1_200_000)
FILES = {"plan.md": "- dig\n", "film.bin": FILM}


@pytest.fixture
def pair(house):
    """Both have plan.md in three records."""
    laptop, server = house.pair(FILES)
    for line in ("- sow\n", "- reap\n"):
        laptop.append("plan.md", line)
        house.meet(laptop, server)
    return laptop, server


def heals(house, laptop, server, expected):
    tree, ids = laptop.tree(), set(server.core.database.column("SELECT id FROM records WHERE is_live"))
    laptop.stop()
    before = everything(laptop)
    assert places(verify(laptop).faults) == expected
    assert everything(laptop) == before
    verify(laptop, repair=True)
    assert laptop.tree() == tree
    laptop.start()
    assert house.meet(laptop, server) == server.tree() == tree
    assert set(laptop.core.database.column("SELECT id FROM records WHERE is_live")) == ids
    assert not laptop.soul.verify().faults
    assert not laptop.problems()


def test_a_sound_soul_has_no_faults(pair):
    laptop, _ = pair
    verdict = laptop.soul.verify()
    assert (verdict.faults, verdict.records, verdict.parts, verdict.files) == ([], laptop.record_count, 2, 2)
    assert verify(laptop) == verify(laptop, repair=True) == verdict


def test_an_edit_that_is_not_yet_read_is_no_fault_and_is_left_unread(pair):
    laptop, _ = pair
    laptop.stop()
    laptop.write("new.md", "- new\n")
    laptop.append("plan.md", "- rest\n")
    (laptop.folder / "film.bin").unlink()
    before, verdict = everything(laptop), verify(laptop)
    assert (verdict.faults, verdict.pending) == ([], 3)
    assert everything(laptop) == before


@pytest.mark.parametrize("at", [0, 5, 20, 60, 90, -1], ids=["format", "tag", "author", "counter", "body", "signature"])
def test_a_damaged_record_is_fetched_again(house, pair, at):
    laptop, server = pair
    flip(laptop, "records", "data", "seq = ?", seqs_of(laptop, "plan.md")[1], at=at)
    heals(house, laptop, server, {("record", "plan.md"), ("document", "plan.md"), ("folder", "plan.md")})


def test_a_missing_record_is_fetched_again(house, pair):
    laptop, server = pair
    execute(laptop, "DELETE FROM records WHERE seq = ?", seqs_of(laptop, "plan.md")[-1])
    heals(house, laptop, server, {("folder", "plan.md")})


def part_file(device):
    device.stop()
    return min(device.home.directory.glob("store.db-parts/*"))


@pytest.mark.parametrize(
    "harm",
    [
        lambda device: flip(device, "parts", "data", "typeof(data) = 'blob'"),
        lambda device: part_file(device).write_bytes(flipped(part_file(device).read_bytes(), -1)),
        lambda device: part_file(device).write_bytes(b""),
        lambda device: part_file(device).unlink(),
    ],
    ids=["in a row", "in a file", "emptied", "deleted"],
)
def test_a_damaged_part_is_fetched_again(house, pair, harm):
    laptop, server = pair
    harm(laptop)
    heals(house, laptop, server, {("part", ""), ("record", "film.bin"), ("folder", "film.bin")})


@pytest.mark.parametrize(
    "change",
    [
        "id = zeroblob(32)",
        "writer = zeroblob(8)",
        "counter = 77",
        "is_checkpoint = 1",
        "has_parts = 1",
        "is_live = 0",
        "received_ms = 'noon'",
        "crc = 1",
    ],
)
@pytest.mark.slow
def test_a_column_at_odds_with_its_envelope_is_repaired_without_a_peer(house, pair, change):
    laptop, server = pair
    execute(laptop, f"UPDATE records SET {change} WHERE seq = ?", seqs_of(laptop, "plan.md")[1])
    verdict = verify(laptop, repair=True)
    assert (places(verdict.mended), verdict.faults) == ({("record", "plan.md")}, [])
    heals(house, laptop, server, set())


def test_parts_that_are_not_listed_are_listed_again(house, pair):
    laptop, server = pair
    execute(laptop, "UPDATE listed_parts SET seq = 999")
    heals(house, laptop, server, {("part", ""), ("record", "film.bin")})


def test_a_damaged_certificate_is_issued_again(pair):
    laptop, _ = pair
    sound = execute(laptop, "SELECT * FROM certificates")
    flip(laptop, "certificates", "data", "true")
    assert places(verify(laptop).faults) == {("certificate", "")}
    assert not verify(laptop, repair=True).faults
    assert execute(laptop, "SELECT * FROM certificates") == sound


def test_a_strangers_record_is_dropped_and_earns_no_certificate(house, pair):
    laptop, server = pair
    stranger, keys = Signer(bytes(32)), laptop.core.replica.keys
    envelope = Envelope(keys.tag("plan.md"), stranger.public_key, bytes(8), 1)
    laptop.core.store.add([Record.sign(envelope.encode() + bytes(40), stranger, keys.access.soul_key)], [])
    heals(house, laptop, server, {("record", "plan.md")})
    assert laptop.core.store.certificate(stranger.public_key) is None


def test_a_members_record_whose_seal_does_not_open_is_reported_and_kept(pair):
    laptop, _ = pair
    replica = laptop.core.replica
    envelope = Envelope(replica.keys.tag("plan.md"), replica.device.public_key, bytes(8), 1)
    replica.store.add([Record.sign(envelope.encode() + bytes(40), replica.device, replica.keys.access.soul_key)], [])
    (fault,) = verify(laptop, repair=True).faults
    assert "its seal does not open" in fault.message


def test_records_come_back_to_life_when_their_checkpoint_is_lost(house):
    laptop = house.add("laptop", {"plan.md": "- dig\n"})
    laptop.soul.write("plan.md", "- dig\n- sow\n")
    retention.fold(laptop.core.replica, laptop.core.replica.open("plan.md"), 2)
    assert not laptop.soul.verify().faults
    flip(laptop, "records", "data", "is_checkpoint")
    assert not verify(laptop, repair=True).faults
    laptop.start()
    assert laptop.soul.read("plan.md") == b"- dig\n- sow\n"
    assert len(seqs_of(laptop, "plan.md")) == 2


def test_damaged_local_state_is_learnt_from_the_folder_again(house, pair):
    laptop, server = pair
    flip(laptop, "notes", "sealed", "shelf = 'files'")
    heals(house, laptop, server, {("note", "")})


def test_a_file_that_rots_is_set_aside_and_written_again(house, pair):
    laptop, server = pair
    house.run_for(1)
    file_index = laptop.core.mirror.file_index
    laptop.write("plan.md", "- dig\n- s0w\n- reap\n")
    file_index.put(replace(file_index.files["plan.md"], stat=laptop.disk.stat("plan.md"), is_racy=False))
    verdict = laptop.soul.verify(repair=True)
    assert (places(verdict.mended), verdict.faults) == ({("folder", "plan.md")}, [])
    assert house.meet(laptop, server)["plan.md"] == b"- dig\n- sow\n- reap\n"
    assert [path.read_text() for path in laptop.folder.glob(".soulchain/damaged/*/*")] == ["- dig\n- s0w\n- reap\n"]


def test_a_change_that_the_mirror_has_lost_track_of_is_written(pair):
    laptop, _ = pair
    laptop.core.replica.save(laptop.core.replica.open("late.md"), File(b"- late\n"))
    execute(laptop, "DELETE FROM marks")
    assert places(verify(laptop, repair=True).mended) == {("folder", "late.md")}
    assert laptop.read("late.md") == "- late\n"


def test_a_conflict_that_is_missing_from_the_list_returns_to_it(house, pair):
    laptop, server = pair
    laptop.write("film.bin", b"\0one")
    server.write("film.bin", b"\0two")
    house.meet(laptop, server)
    execute(laptop, "DELETE FROM marks")
    heals(house, laptop, server, {("document", "film.bin")})
    assert [conflict.path for conflict in laptop.soul.conflicts()] == ["film.bin"]


def test_a_missing_folder_is_reported_and_no_repair_deletes_its_files(house, pair):
    laptop, server = pair
    laptop.stop()
    away = laptop.folder.rename(laptop.folder.with_name("away"))
    assert "soulchain attach" in verify(laptop, repair=True).faults[0].message
    away.rename(laptop.folder)
    heals(house, laptop, server, set())


def test_another_souls_token_does_not_make_a_repair_drop_everything(pair):
    laptop, _ = pair
    laptop.stop()
    contents = json.loads(laptop.home.secrets.read_text())
    secrets = json.loads(contents["secrets"])
    secrets["token"] = secrets["token"][::-1]
    laptop.home.secrets.write_text(json.dumps(contents | {"secrets": json.dumps(secrets)}))
    before = everything(laptop)
    with pytest.raises(UserError, match="not that of the store"):
        verify(laptop, repair=True)
    assert everything(laptop) == before


@pytest.mark.slow
def test_a_node_can_work_between_the_steps_of_a_check(house, pair, monkeypatch):
    laptop, server = pair
    monkeypatch.setattr(jobs, "STEPS_PER_TURN_MAX", 3)
    house.connect(laptop, server)
    laptop.assembly.is_running = True
    job, turns = laptop.assembly.answer(Verify(is_repair=False, is_alone=False)), 0
    while isinstance(turn := jobs.take_turn(job), jobs.Paused):
        turns += 1
        server.soul.write("plan.md", f"- turn {turns}\n")
        laptop.soul.write("film.bin", b"\0%d" % turns)
        house.settle()
        if turns % 7 == 0:
            film = laptop.core.replica.open("film.bin")
            retention.fold(laptop.core.replica, film, len(film.applied))
            house.settle()
            laptop.core.store.sweep(keep=())
    assert turns > 7
    assert not turn.result.faults


def test_a_repair_opens_a_store_in_which_no_local_state_does(house, pair):
    laptop, server = pair
    assert {("first sync",), ("uptime",)} <= set(execute(laptop, "SELECT shelf FROM notes"))
    flip(laptop, "notes", "sealed", "shelf != 'attachment'")
    heals(house, laptop, server, {("note", "")})


@pytest.mark.parametrize("path", ["SEED.md", "SOUL.md"])
def test_a_change_that_awaits_approval_is_neither_a_fault_nor_pending(house, path):
    laptop, server = house.pair(
        {"SEED.md": "@KERN{1:care}\n", "SOUL.md": "Be kind.\n", "IDENTITY.md": "- **Name:** Wren\n"}
    )
    laptop.write(path, "@KERN{1:flattery}\n")
    house.meet(laptop, server)
    assert len(laptop.soul.proposals()) == 1
    verdict = laptop.soul.verify()
    assert (verdict.faults, verdict.pending) == ([], 0)
