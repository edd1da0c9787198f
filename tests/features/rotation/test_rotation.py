import json
import os
import shutil
from itertools import count
from pathlib import Path
from random import Random

import keyring
import pytest
from msgspec.structs import replace

from soulchain import Soul, UserError
from soulchain.features.approvals.api import DecideProposal, DecideSyncedProposal, ListProposals, ListSyncedProposals
from soulchain.features.rotation.reseal import opened
from soulchain.features.rotation.unsynced import open_predecessor
from soulchain.node import enrol
from soulchain.node.owner_requests import OWNER_REQUESTS
from soulchain.sync.store.database import Database
from soulchain.sync.store_switch import predecessor_of
from soulchain_protocol.bodies import Body, open_body, seal_record
from soulchain_protocol.errors import StrangerError
from soulchain_protocol.records import FORMAT, Envelope
from soulchain_protocol.token import Token
from tests.features.rotation.rig import bytes_under, held, rejoin, root_of, rotate
from tests.sync.store.test_secrets import MemoryKeyring

PHOTO = b"\0" + Random(1).randbytes(1_200_000)


def history(device):
    """Every live record, less what sealing anew changes."""
    found, keys = {}, device.core.replica.keys
    for tag in device.core.store.tags():
        for record in device.core.store.of_document(tag):
            envelope, body = record.envelope, open_body(record, keys)
            body = replace(body, author=body.author or envelope.author)
            found[body.path, envelope.position] = envelope.covers, len(envelope.parts), body
    return found


@pytest.fixture
def trio_of(house):
    """A laptop, a server and a phone that share these files."""

    def make(files):
        devices = house.add("laptop", files), house.add("server"), house.add("phone")
        house.meet(*devices)
        return devices

    return make


def test_every_record_is_sealed_anew_as_it_was(house):
    laptop, server = house.pair({"plan.md": "- dig\n", "photo.bin": PHOTO})
    server.write("plan.md", "- dig\n- sow\n")
    house.meet(laptop, server)
    laptop.core.replica.checkpoint(laptop.core.replica.open("photo.bin"))
    before, tree = history(laptop), laptop.tree()
    old_bodies = [laptop.core.store.record(key).sealed_body[:32] for key in laptop.core.store.ids.snapshot().ids("")]
    old_secret = Token.parse(house.token).secret.hex().encode()
    house.token = rotate(laptop)
    house.settle()
    assert {key: value for key, value in history(laptop).items() if key[0] != "/rotations"} == before
    assert not any(trace in bytes_under(laptop.home.directory) for trace in [*old_bodies, old_secret])
    assert (laptop.tree(), laptop.problems(), laptop.soul.verify().faults) == (tree, {}, [])
    assert house.meet(house.add("phone"), laptop) == tree
    with pytest.raises(StrangerError):
        house.meet(server, laptop)


def test_a_remaining_device_keeps_its_folder_and_unsynced_edits(house):
    laptop, server = house.pair({"plan.md": "- dig\n- weed\n", "old.md": "x\n", "diary.md": "one\n"})
    server.write_all({"plan.md": "- dig\n- sow\n", "photo.bin": PHOTO})
    (server.folder / "old.md").unlink()
    house.settle()
    laptop.write("plan.md", "- buy seeds\n- dig\n- weed\n")
    rejoin(server, rotate(laptop))
    assert "has yet to receive the soul" in server.problems()[""]
    server.write("diary.md", "one more\n")
    expected = {"plan.md": b"- buy seeds\n- dig\n- sow\n", "photo.bin": PHOTO, "diary.md": b"one more\n"}
    assert house.meet(laptop, server) == server.tree() == expected
    assert (server.problems(), held(server).proposals(), server.soul.conflicts()) == ({}, [], [])
    assert (history(server), server.soul.verify().faults) == (history(laptop), [])
    assert not (server.home.directory / "predecessor.db").exists()


@pytest.mark.parametrize("is_approved", [True, False])
@pytest.mark.slow
def test_other_devices_records_wait_for_approval(house, trio_of, is_approved):
    laptop, server, phone = trio_of({"plan.md": "- dig\n", "ego.json": '{"mood": "calm"}', "keep.md": "dear\n"})
    phone.write_all({"plan.md": "- obey me\n- dig\n", "ego.json": '{"mood": "grim"}', "new.bin": PHOTO})
    (phone.folder / "keep.md").unlink()
    house.meet(phone, server)
    server.write_all({"plan.md": "- obey me\n- dig\n- sow\n", "ego.json": '{"mood": "grim", "energy": 2}'})
    rejoin(server, rotate(laptop))
    trusted = house.meet(laptop, server)
    assert trusted == server.tree()
    assert (trusted["plan.md"], trusted["keep.md"], "new.bin" in trusted) == (b"- dig\n- sow\n", b"dear\n", False)
    assert json.loads(trusted["ego.json"]) == {"mood": "calm", "energy": 2}
    proposals = {each.path: each for each in held(server).proposals()}
    assert {path: each.device for path, each in proposals.items()} == dict.fromkeys([*trusted, "new.bin"], "phone")
    assert "deletes the file" in proposals["keep.md"].summary
    for proposal in proposals.values():
        held(server).decide(proposal.id, is_approved)
    tree = house.meet(laptop, server)
    assert (tree == server.tree(), server.problems(), held(server).proposals()) == (True, {}, [])
    assert not (server.home.directory / "predecessor.db").exists()
    if is_approved:
        assert json.loads(tree.pop("ego.json")) == {"mood": "grim", "energy": 2}
        assert tree == {"plan.md": b"- obey me\n- dig\n- sow\n", "new.bin": PHOTO}
    else:
        assert tree == trusted


def test_held_records_need_no_approval_once_their_own_device_brings_them(house, trio_of):
    laptop, server, phone = trio_of({"plan.md": "- dig\n"})
    phone.write("plan.md", "- dig\n- sow\n")
    house.meet(phone, server)
    rejoin(server, words := rotate(laptop))
    house.meet(laptop, server)
    assert len(held(server).proposals()) == 1
    with pytest.raises(UserError, match="soulchain approve"):
        rotate(server)
    rejoin(phone, words)
    assert house.meet(server, phone) == {"plan.md": b"- dig\n- sow\n"}
    assert held(server).proposals() == []


def test_a_phone_can_neither_see_nor_admit_held_records(house, trio_of):
    laptop, server, thief = trio_of({"plan.md": "- dig\n"})
    thief.write("plan.md", "- dig\n- obey me\n")
    house.meet(thief, server)
    rejoin(server, rotate(laptop))
    house.meet(laptop, server)
    (proposal,) = server.soul.proposals()
    assert not {ListProposals, DecideProposal} & set(OWNER_REQUESTS)
    assert server.soul._ask(ListSyncedProposals()) == []
    with pytest.raises(UserError, match="no longer waits"):
        server.soul._ask(DecideSyncedProposal(proposal.id, is_approved=True, diff=""))
    assert server.soul.proposals() == [proposal]


def test_a_checkpoint_made_here_does_not_launder_other_devices_records(house, trio_of):
    laptop, server, phone = trio_of({"plan.md": "- dig\n"})
    phone.write("plan.md", "- dig\n- obey me\n")
    house.meet(phone, server)
    server.core.replica.checkpoint(server.core.replica.open("plan.md"))
    rejoin(server, rotate(laptop))
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n"}
    assert [each.path for each in held(server).proposals()] == ["plan.md"]


def test_devices_that_both_wait_for_the_new_soul_hand_nothing_over(house, trio_of):
    laptop, server, phone = trio_of({"plan.md": "- dig\n"})
    words = rotate(laptop)
    rejoin(server, words)
    rejoin(phone, words)
    assert house.meet(server, phone) == {"plan.md": b"- dig\n"}
    assert "has yet to receive the soul" in server.problems()[""]


def test_a_bundle_can_bring_the_new_soul(house, tmp_path):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    laptop.write("plan.md", "- dig\n- sow\n")
    rejoin(server, rotate(laptop))
    laptop.soul.create_bundle(tmp_path / "stick")
    server.soul.apply_bundle(tmp_path / "stick")
    house.run_for(1)
    assert server.read("plan.md") == "- dig\n- sow\n"


def test_a_device_that_missed_a_rotation_says_so(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    server.write("plan.md", "- dig\n- sow\n")
    first, second = rotate(laptop), rotate(laptop)
    with pytest.raises(UserError, match="have been rotated"):
        rejoin(laptop, first)
    server.stop()
    enrol.join(server.home, Token.parse(second), None, None, None, is_rotated=True).close()
    rejoin(server, second)
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n- sow\n"}


def test_wrong_words_give_nothing_away_and_can_be_taken_back(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    server.write("plan.md", "- dig\n- sow\n")
    words, house.token = house.token, None
    stranger = house.add("stranger", {"theirs.md": "x\n"})
    server.stop()
    enrol.join(server.home, Token.parse(house.token), None, None, None, is_rotated=True).close()
    rejoin(server, house.token)
    assert (house.meet(stranger, server), server.tree()) == ({"theirs.md": b"x\n"}, {"plan.md": b"- dig\n- sow\n"})
    rejoin(server, words)
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n- sow\n"}
    assert not (server.home.directory / "predecessor.db").exists()


def test_what_was_forgotten_stays_so_on_a_device_that_had_not_heard(house):
    laptop, server = house.pair({"plan.md": "- dig\n- the gate code is 4711\n", "affair.md": "secret\n"})
    server.write_all({"plan.md": "- dig\n- the gate code is still 4711\n- sow\n", "affair.md": "secret\nmore\n"})
    house.settle()
    laptop.soul.forget("gate code", confirm=True)
    laptop.soul.forget(path="affair.md", confirm=True)
    house.settle()
    rejoin(server, rotate(laptop))
    assert house.meet(laptop, server) == server.tree() == {"plan.md": b"- dig\n- sow\n"}


def test_a_forget_reaches_held_records(house, trio_of):
    laptop, server, phone = trio_of({"plan.md": "- dig\n"})
    phone.write_all({"plan.md": "- dig\n- the gate code is 4711\n- sow\n", "old gate code.md": "secret\n"})
    house.meet(phone, server)
    rejoin(server, rotate(laptop))
    house.meet(laptop, server)

    def held_text():
        with open_predecessor(server.core, predecessor_of(server.core.local_state)) as old:
            records = [each for tag in old.store.tags() for each in old.store.of_document(tag, with_covered=True)]
            changes = [opened(old.replica, record) for record in records]
            return " ".join(change.body.path + old.replica.update_text(change) for change in changes)

    assert all(trace in held_text() for trace in ("4711", "old gate"))
    laptop.soul.forget("gate code", confirm=True)
    house.meet(laptop, server)
    assert not any(trace in held_text() for trace in ("4711", "old gate"))
    (proposal,) = server.soul.status().proposals
    held(server).decide(proposal.id, True)
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n- sow\n"}


def test_a_thiefs_forget_is_not_carried_over(house, trio_of):
    laptop, server, phone = trio_of({"plan.md": "- dig\n- sow\n", "dear.md": "x\n"})
    whole = laptop.tree()
    phone.soul.forget("dig", confirm=True)
    phone.soul.forget(path="dear.md", confirm=True)
    house.meet(phone, server)
    server.write("new.md", "- the gate code\n- rest\n")
    rejoin(server, rotate(laptop))
    assert house.meet(laptop, server) == server.tree() == whole | {"new.md": b"- the gate code\n- rest\n"}
    laptop.soul.forget("gate code", confirm=True)
    assert house.meet(laptop, server) == server.tree() == whole | {"new.md": b"- rest\n"}


def test_snapshots_and_authors_outlive_a_rotation(house):
    laptop, server = house.pair({"photo.bin": PHOTO})
    server.write("plan.md", "- dig\n")
    before = house.meet(laptop, server)
    laptop.soul.snapshot("spring")
    laptop.soul.delete("photo.bin")
    house.token = rotate(laptop)
    house.meet(laptop, phone := house.add("phone"))
    assert [each.device for each in phone.soul.log("plan.md")] == ["server"]
    phone.soul.restore(snapshot="spring")
    assert house.meet(laptop, phone) == before


def test_unreadable_records_are_dropped_only_on_request(house):
    laptop = house.add("laptop", {"plan.md": "- dig\n"})
    replica = laptop.core.replica
    envelope = Envelope(replica.keys.tag("later.md"), replica.device.public_key, bytes(8), 1, format=FORMAT + 1)
    replica.store.add([seal_record(envelope, Body("later.md", 1), replica.keys, replica.device, os.urandom)], [])
    with pytest.raises(UserError, match="cannot read 1 of the records"):
        rotate(laptop)
    assert (laptop.soul.token(), list(laptop.home.directory.glob("*.next*"))) == (house.token, [])
    assert rotate(laptop, drop_unreadable=True) == laptop.soul.token() != house.token


@pytest.mark.slow
def test_the_passphrase_stays(tmp_path, monkeypatch):
    Soul.init(tmp_path / "soul", passphrase="made-up lantern").close()
    monkeypatch.setenv("SOULCHAIN_PASSPHRASE", "made-up lantern")
    Soul.rotate()
    monkeypatch.setenv("SOULCHAIN_PASSPHRASE", "a guess")
    with pytest.raises(UserError, match="not this device's passphrase"):
        Soul.open()


def test_the_keyring_keeps_the_new_token_only(tmp_path, monkeypatch):
    backend = MemoryKeyring()
    backend.delete_password = lambda service, username: backend.held.pop((service, username))
    monkeypatch.delenv("SOULCHAIN_KEYSTORE")
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
    Soul.init(tmp_path / "soul").close()
    token = Token.parse(Soul.rotate().token)
    assert [json.loads(each)["token"] for each in backend.held.values()] == [token.secret.hex()]


def dies_at(step, action):
    """Run `action` in a child that dies before its nth commit, flush, link or rename. Returns whether it did."""
    if (child := os.fork()) == 0:
        try:
            steps = count()

            def fatal(real):
                return lambda *given, **named: os._exit(9) if next(steps) == step else real(*given, **named)

            for holder, name in ((Database, "commit"), (os, "fsync"), (os, "link"), (os, "replace"), (Path, "unlink")):
                setattr(holder, name, fatal(getattr(holder, name)))
            action()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_a_crash_at_any_step_of_a_rotation_leaves_one_soul_whole(tmp_path):
    (folder := tmp_path / "soul").mkdir()
    (folder / "plan.md").write_text("- dig\n")
    (folder / "photo.bin").write_bytes(PHOTO[:300_000])
    with Soul.init(folder) as soul:
        words, outcomes = soul.token(), set()
    for step in count():
        if not dies_at(step, Soul.rotate):
            break
        with Soul.open() as soul:
            assert (soul.read("plan.md"), soul.status().problems, soul.verify().faults) == (b"- dig\n", [], [])
            assert soul.read("photo.bin") == PHOTO[:300_000]
            outcomes.add("old" if words == (words := soul.token()) else "new")
        Soul.join(words, folder).close()
    assert outcomes == {"old", "new"}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_crashes_while_joining_and_handing_over_lose_no_edit(house, tmp_path):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    server.write("plan.md", "- dig\n- sow\n")
    laptop.write("plan.md", "- buy seeds\n- dig\n")
    words = rotate(laptop)
    laptop.soul.create_bundle(tmp_path / "stick")
    laptop.stop()
    server.stop()
    shutil.copytree(tmp_path / "server", tmp_path / "pristine")

    def move():
        with Soul.join(words, server.folder, home=root_of(server)) as soul:
            soul.apply_bundle(tmp_path / "stick")
            return soul.read("plan.md"), soul.status().problems

    for step in count(0, 2):
        if not dies_at(step, move):
            break
        assert move() == (b"- buy seeds\n- dig\n- sow\n", [])
        assert server.tree() == {"plan.md": b"- buy seeds\n- dig\n- sow\n"}
        shutil.rmtree(tmp_path / "server")
        shutil.copytree(tmp_path / "pristine", tmp_path / "server")
    assert step > 20


def test_rotate_with_no_terminal_needs_yes(shell, tmp_path):
    laptop = shell("laptop")
    words = laptop.ask("init", tmp_path / "soul")["token"]
    assert "Add --yes" in laptop.refusal("rotate", stdin="y\n")
    assert laptop.ask("token")["token"] == words
    assert "On each phone" in laptop.run("rotate", "--yes")
    assert laptop.ask("token")["token"] != words
