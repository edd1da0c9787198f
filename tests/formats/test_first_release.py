"""The first release's soul shows the same files here, and goes on from them."""

import sqlite3
from contextlib import closing

import pytest

from soulchain.sync.replica import retention
from soulchain.sync.store.database import FORMAT, Database
from tests.features.rotation.rig import rotate
from tests.formats.sample import FILES, SAMPLE, SHOWN, conflicts_of, old_laptop


@pytest.fixture
def laptop(house):
    return old_laptop(house)


def assert_shows_the_sample(device):
    soul = device.soul
    assert {path: soul.read(path) for path in soul.files()} == device.tree() == FILES
    assert conflicts_of(device) == SHOWN["conflicts"]
    assert {path: soul.read_at(path, snapshot="first").decode() for path in SHOWN["snapshot"]} == SHOWN["snapshot"]
    assert {entry.reason for entry in soul.audit()} == {"a secret", "part of a word", "a folder"}


def format_of(store):
    with closing(sqlite3.connect(store)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_its_store_opens_whole_and_no_file_counts_as_edited(house, laptop):
    laptop.start()
    before = laptop.soul.log(limit=1000)
    house.settle()
    assert_shows_the_sample(laptop)
    assert laptop.soul.log(limit=1000) == before
    assert laptop.soul.verify().faults == []


def test_its_bundle_opens_whole(house):
    house.token = SHOWN["token"]
    spare = house.add("spare")
    spare.soul.apply_bundle(SAMPLE / "soul.bundle")
    house.settle()
    assert_shows_the_sample(spare)


def test_its_files_are_the_same_after_checkpoints_and_a_rotation(house, laptop):
    laptop.start()
    house.settle()
    replica = laptop.core.replica
    for path in FILES:
        retention.fold(replica, handle := replica.open(path), len(handle.applied))
    house.settle()
    house.token = rotate(laptop)
    house.meet(laptop, spare := house.add("spare"))
    assert_shows_the_sample(spare)


def test_edits_from_before_and_after_the_upgrade_change_nothing_else(house, laptop):
    notes = [path for path in FILES if path.endswith(".md") and path != "SEED.md"]
    for path in notes:
        laptop.append(path, "- unread by the old release\n")
    laptop.start()
    house.meet(laptop, spare := house.add("spare"))
    for path in notes:
        spare.append(path, "- new\n")
    edited = {path: FILES[path] + b"- unread by the old release\n- new\n" for path in notes}
    assert house.meet(laptop, spare) == spare.tree() == FILES | edited


def test_its_store_takes_the_new_format_with_the_first_write(laptop):
    store = laptop.home.store
    with closing(Database.open(store)) as database, pytest.raises(ZeroDivisionError), database.transaction():
        database.run("DELETE FROM marks")
        raise ZeroDivisionError
    assert format_of(store) == 1
    laptop.start()
    laptop.soul.write("new.md", "- new\n")
    laptop.stop(cleanly=False)
    assert format_of(store) == FORMAT == 2
