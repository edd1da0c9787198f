"""A file that is not there has not always been deleted."""

import errno
import os
import random
import shutil

import pytest

from soulchain import UserError

NOTES = {f"notes/{number}.md": f"note {number}\n".encode() for number in range(30)}


def test_an_unplugged_folder_deletes_nothing_and_catches_up_on_return(house):
    laptop, server = house.pair(NOTES)
    house.connect(laptop, server)
    laptop.folder.rename(away := house.root / "unplugged")
    laptop.write("stock.md", "from a fresh container\n")
    server.append("notes/1.md", "more\n")
    house.settle()
    assert "marker is missing" in laptop.problems()[""]
    assert (list(laptop.tree()), server.tree().keys()) == (["stock.md"], NOTES.keys())
    shutil.rmtree(laptop.folder)
    away.rename(laptop.folder)
    house.run_for(2)
    assert (laptop.tree(), laptop.problems()) == (server.tree(), {})


def test_a_folder_that_goes_in_the_middle_of_a_write_reverts_nothing(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    exchange, away = server.disk.exchange, house.root / "unplugged"

    def unplug_first(*names):
        server.folder.rename(away)
        server.disk.exchange = exchange
        return exchange(*names)

    server.disk.exchange = unplug_first
    laptop.append("plan.md", "- sow\n")
    house.meet(laptop, server)
    away.rename(server.folder)
    assert house.meet(laptop, server) == server.tree() == {"plan.md": b"- dig\n- sow\n"}


@pytest.fixture
def wiped(house):
    laptop, server = house.pair({**NOTES, "SEED.md": "seed\n"})
    shutil.rmtree(laptop.folder / "notes")
    house.meet(laptop, server)
    laptop.stop()
    laptop.start()
    laptop.append("SEED.md", "still syncing\n")
    house.meet(laptop, server)
    assert server.tree() == {**NOTES, "SEED.md": b"seed\nstill syncing\n"}
    assert "30 files went missing" in laptop.problems()[""]
    return laptop, server


def test_a_mass_deletion_can_be_confirmed(house, wiped):
    laptop, server = wiped
    assert laptop.soul.confirm_deletions() == sorted(NOTES)
    assert list(house.meet(server, laptop)) == ["SEED.md"]
    assert laptop.problems() == {}


def test_a_mass_deletion_can_be_restored(house, wiped):
    laptop, server = wiped
    assert laptop.soul.restore_deletions() == sorted(NOTES)
    assert house.meet(laptop, server).items() >= NOTES.items()
    with pytest.raises(UserError, match="No deletions are held"):
        laptop.soul.confirm_deletions()


def test_the_hold_ends_when_the_files_come_back(house, wiped):
    laptop, server = wiped
    laptop.write_all(NOTES)
    house.settle()
    (laptop.folder / "notes/1.md").unlink()
    assert len(house.meet(server, laptop)) == 30


def test_deleting_a_minority_is_not_held(house):
    laptop, server = house.pair(NOTES)
    for number in range(15):
        (laptop.folder / f"notes/{number}.md").unlink()
    assert len(house.meet(server, laptop)) == 15


def test_moving_everything_is_no_mass_deletion(house):
    laptop, server = house.pair(NOTES)
    (laptop.folder / "notes").rename(laptop.folder / "archive")
    assert house.meet(server, laptop) == {path.replace("notes", "archive"): text for path, text in NOTES.items()}
    assert not (server.folder / "notes").exists()


def test_an_edit_follows_a_moved_file(house):
    laptop, server = house.pair({"a.md": "- one\n"})
    phone = house.add("phone")
    house.meet(server, phone)
    (laptop.folder / "a.md").rename(laptop.folder / "b.md")
    house.settle()
    laptop.append("b.md", "- after the move\n")
    house.settle()
    (laptop.folder / "b.md").rename(laptop.folder / "c.md")
    server.write("a.md", "- from the server\n- one\n")
    phone.append("a.md", "- from the phone\n")
    assert house.meet(server, laptop) == {"c.md": b"- from the server\n- one\n- after the move\n"}
    tree = house.meet(phone, server, laptop)
    assert list(tree) == ["c.md"]
    assert sorted(tree["c.md"].splitlines()) == [
        b"- after the move",
        b"- from the phone",
        b"- from the server",
        b"- one",
    ]


def test_a_new_file_at_a_moved_files_path_stays_there(house):
    laptop, server = house.pair({"today.md": "- monday\n"})
    (laptop.folder / "today.md").rename(laptop.folder / "monday.md")
    house.meet(laptop, server)
    server.write("today.md", "- tuesday\n")
    assert house.meet(laptop, server) == {"monday.md": b"- monday\n", "today.md": b"- tuesday\n"}


def test_a_moved_film_is_not_stored_twice(house):
    film = random.Random(1).randbytes(3_000_000)
    laptop, server = house.pair({"a.bin": film})
    (laptop.folder / "a.bin").rename(laptop.folder / "b.bin")
    assert house.meet(server, laptop) == {"b.bin": film}
    assert server.core.database.one("SELECT count(*) FROM parts") == 3


def test_joining_with_an_old_copy_brings_nothing_back(house):
    old = {"MEMORY.md": "# People\n- likes tea\n- wrong\n", "BOOTSTRAP.md": "once\n", "notes.md": "# A\n- a\n- b\n"}
    laptop = house.add("laptop", old)
    laptop.write_all({"MEMORY.md": "# Friends\n- likes tea\n", "notes.md": "# A\n- a\n"})
    (laptop.folder / "BOOTSTRAP.md").unlink()
    house.settle()
    server = house.add("server", {**old, "notes.md": "# A\n- new\n- a\n- b\n", "own.md": "mine\n"})
    assert "until this device has synced" in server.problems()[""]
    expected = {"MEMORY.md": b"# Friends\n- likes tea\n", "notes.md": b"# A\n- new\n- a\n", "own.md": b"mine\n"}
    assert house.meet(laptop, server) == server.tree() == expected


def test_what_a_joining_copy_lacks_is_not_deleted(house):
    page = "# Memory\n\n## People\n- likes tea\n{}\n## Places\n- the sea\n{}".format
    laptop = house.add("laptop", {"MEMORY.md": page("- a sister\n", ""), "only.md": "x\n"})
    server = house.add("server", {"MEMORY.md": page("", "- Oslo\n")})
    assert house.meet(server, laptop) == {"MEMORY.md": page("- a sister\n", "- Oslo\n").encode(), "only.md": b"x\n"}


def test_a_restored_backup_catches_up_and_reverts_nothing(house):
    laptop, server = house.pair({"day.md": "# Monday\n- stale\n"})
    laptop.stop()
    shutil.copytree(house.root / "laptop", house.root / "backup", copy_function=shutil.copy)
    laptop.start()
    laptop.write("day.md", "# Monday\n- before the restore\n")
    house.meet(laptop, server)
    laptop.stop()
    shutil.rmtree(house.root / "laptop")
    os.rename(house.root / "backup", house.root / "laptop")
    laptop.start()
    laptop.append("day.md", "- after the restore\n")
    assert house.meet(server, laptop) == {"day.md": b"# Monday\n- before the restore\n- after the restore\n"}


def test_a_folder_that_cannot_be_read_is_named_as_such_and_deletes_nothing(house):
    laptop, server = house.pair(NOTES)

    def denied(folder):  # permissions do not bind root, as whom tests may run
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    laptop.disk.marker, laptop.disk.names = lambda: None, denied
    assert house.meet(server, laptop) == NOTES
    assert laptop.problems() == {"": "Cannot use the folder: Permission denied. Check its permissions."}
