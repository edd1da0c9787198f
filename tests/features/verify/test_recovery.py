"""What the store has lost and no peer has gets back in from the folder, and takes nothing from anyone."""

import pytest

from soulchain import Soul
from tests.features.verify.damage import execute, flip, places, seqs_of, verify

OLD = {"plan.md": b"- dig\n- weed\n- sow\n", "photo.bin": b"\0old", "state.json": b'{"mood": "old"}\n'}
NEW = {
    "plan.md": b"- dig\n- sow\n- reap\n",
    "photo.bin": b"\0new",
    "state.json": b'{"mood": "new"}\n',
    "new.md": b"a\n",
}
NEWER = {"plan.md": b"- sow\n- reap\n", "photo.bin": b"\0newer", "state.json": b'{"mood": "newer"}\n'}


def lose_last_records(device):
    seqs = [seqs_of(device, path)[-1] for path in NEW]
    flip(device, "records", "data", f"seq IN ({','.join(map(str, seqs))})")


def lose_records_and_local_state(device):
    lose_last_records(device)
    flip(device, "notes", "sealed", "shelf = 'files'")


def lose_the_header(device):
    lose_records_and_local_state(device)
    with device.home.store.open("r+b") as file:
        file.write(bytes(4096))


def lose_the_store(device):
    device.stop()
    device.home.store.write_bytes(b"")


LOSSES = pytest.mark.parametrize(
    "lose", [lose_last_records, lose_records_and_local_state, lose_the_header, lose_the_store]
)


def repair(device, **options):
    verdict = verify(device, repair=True, **options)
    if any("soulchain attach" in notice for notice in verdict.notices):
        Soul.join(device.house.token, device.folder, home=device.house.root / device.name / "home").close()
        verdict = verify(device, repair=True, **options)
    device.start()
    return verdict


def is_sound(*devices):
    return not any(device.soul.verify().faults or device.problems() or device.soul.conflicts() for device in devices)


@LOSSES
def test_the_only_device_takes_what_it_lost_from_its_folder(house, lose):
    laptop = house.add("laptop", OLD)
    laptop.write_all(NEW)
    house.settle()
    lose(laptop)
    assert not repair(laptop, alone=lose is lose_the_store).faults  # an empty store cannot know that it is alone
    assert house.meet(laptop, server := house.add("server")) == server.tree() == NEW
    assert is_sound(laptop, server)


@LOSSES
def test_edits_that_no_peer_has_reach_the_peer_after_all(house, lose):
    laptop, server = house.pair(OLD)
    laptop.write_all(NEW)
    house.settle()
    lose(laptop)
    assert places(repair(laptop).faults) == {("folder", path) for path in NEW}
    assert house.meet(laptop, server) == server.tree() == NEW
    assert is_sound(laptop, server)


@LOSSES
def test_a_repair_does_not_undo_what_a_peer_has_done_since(house, lose):
    laptop, server = house.pair(OLD)
    laptop.write_all(NEW)
    house.meet(laptop, server)
    for path, content in NEWER.items():
        server.soul.write(path, content, base=server.soul.read_versioned(path)[1])
    house.settle()
    (server.folder / "new.md").unlink()
    house.settle()
    lose(laptop)
    repair(laptop)
    assert house.meet(laptop, server) == server.tree() == NEWER
    assert is_sound(laptop, server)


@LOSSES
def test_a_lost_edit_merges_with_one_that_the_device_never_saw(house, lose):
    laptop, server = house.pair(OLD)
    server.write("plan.md", b"- buy seeds\n" + OLD["plan.md"])
    house.settle()
    laptop.write_all(NEW)
    house.settle()
    lose(laptop)
    repair(laptop)
    assert house.meet(laptop, server) == server.tree() == NEW | {"plan.md": b"- buy seeds\n" + NEW["plan.md"]}


@LOSSES
def test_edits_made_while_the_store_was_damaged_stand(house, lose):
    laptop, server = house.pair(OLD)
    laptop.write_all(NEW)
    house.meet(laptop, server)
    lose(laptop)
    laptop.write_all(NEWER)
    repair(laptop)
    assert house.meet(laptop, server) == server.tree() == NEW | NEWER


def test_a_device_whose_peers_are_gone_for_good_need_not_wait(house):
    laptop, _ = house.pair(OLD)
    laptop.write_all(NEW)
    house.settle()
    lose_last_records(laptop)
    assert "--alone" in repair(laptop).notices[-1]
    assert not repair(laptop, alone=True).faults
    assert {path: laptop.soul.read(path) for path in laptop.soul.files()} == laptop.tree() == NEW


def test_records_behind_a_gap_that_nobody_can_fill_stop_being_a_fault(house):
    laptop = house.add("laptop", {"plan.md": "- dig\n"})
    for line in ("- sow\n", "- reap\n"):
        laptop.append("plan.md", line)
        house.settle()
    execute(laptop, "DELETE FROM records WHERE seq = ?", seqs_of(laptop, "plan.md")[1])
    assert places(repair(laptop).mended) == {("document", "plan.md"), ("folder", "plan.md")}
    assert house.meet(laptop, server := house.add("server")) == server.tree() == {"plan.md": b"- dig\n- sow\n- reap\n"}
    assert is_sound(laptop)


def test_a_file_made_again_after_its_deletion_is_not_deleted(house):
    laptop, server = house.pair(NEW)
    (server.folder / "new.md").unlink()
    house.meet(laptop, server)
    lose_the_store(laptop)
    laptop.write("new.md", NEW["new.md"])
    repair(laptop)
    assert house.meet(laptop, server) == server.tree() == NEW


def test_a_store_that_damage_has_set_back_does_not_take_a_peers_old_change_for_an_edit(house):
    laptop, server = house.pair(OLD)
    laptop.stop()
    older = laptop.home.store.read_bytes()
    laptop.start()
    server.write_all(NEW)
    house.meet(laptop, server)
    server.write_all(NEWER)
    house.settle()
    laptop.stop()
    laptop.home.store.write_bytes(bytes(100) + older[100:])
    repair(laptop)
    assert house.meet(laptop, server) == server.tree() == NEW | NEWER
    assert is_sound(laptop, server)
