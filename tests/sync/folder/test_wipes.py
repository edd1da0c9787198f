"""A wipe stays on its device until the user decides, and ordinary deletions do not wait."""

import os

import pytest


def notes(count):
    return {f"note-{number}.md": f"- fact {number}\n".encode() for number in range(count)}


def delete(path):
    path.unlink()


def empty(path):
    path.write_bytes(b"")


def fill_with_zeros(path):
    path.write_bytes(bytes(path.stat().st_size))


def lose_content(path):
    before = path.stat()
    os.truncate(path, 0)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def wipe(house, harm, harmed, total):
    laptop, server = house.pair(notes(total))
    house.run_for(2)
    for path in notes(harmed):
        harm(laptop.folder / path)
    house.meet(laptop, server)
    return laptop, server


WIPES = [
    (delete, 1, 1),
    (delete, 4, 4),
    (empty, 2, 2),
    (empty, 3, 20),
    (fill_with_zeros, 1, 5),
    (lose_content, 1, 5),
]


@pytest.mark.parametrize("is_confirmed", [False, True])
@pytest.mark.parametrize(("harm", "harmed", "total"), WIPES)
def test_a_wipe_is_held_across_a_restart_until_the_user_decides(house, harm, harmed, total, is_confirmed):
    laptop, server = wipe(house, harm, harmed, total)
    wiped = laptop.tree()
    laptop.stop()
    laptop.start()
    assert house.meet(server, laptop) == notes(total)
    assert "soulchain deletions --restore" in laptop.problems()[""]
    decide = laptop.soul.confirm_deletions if is_confirmed else laptop.soul.restore_deletions
    assert decide() == sorted(notes(harmed))
    assert house.meet(server, laptop) == laptop.tree() == (wiped if is_confirmed else notes(total))
    assert laptop.soul.held_deletions() == []


@pytest.mark.parametrize(("harm", "harmed", "total"), [(delete, 1, 2), (delete, 4, 5), (empty, 1, 1), (empty, 2, 5)])
def test_deleting_or_emptying_some_files_goes_through(house, harm, harmed, total):
    laptop, server = wipe(house, harm, harmed, total)
    assert server.tree() == laptop.tree() != notes(total)
    assert laptop.problems() == {}


def test_hidden_and_new_files_do_not_hide_a_wipe(house):
    laptop, server = house.pair({**notes(2), ".language": "en"})
    delete(laptop.folder / "note-0.md")
    empty(laptop.folder / "note-1.md")
    laptop.write("new.md", "- still syncs\n")
    assert house.meet(server, laptop) == {**notes(2), ".language": b"en", "new.md": b"- still syncs\n"}
    assert laptop.problems()[""].startswith("1 file went missing and 1 file was emptied at once")


def test_moving_some_files_and_deleting_the_rest_is_no_wipe(house):
    laptop, server = house.pair(notes(2))
    (laptop.folder / "note-0.md").rename(laptop.folder / "kept.md")
    delete(laptop.folder / "note-1.md")
    assert house.meet(server, laptop) == {"kept.md": b"- fact 0\n"}


@pytest.mark.parametrize("harm", [delete, empty])
def test_an_agent_that_writes_to_a_wiped_file_removes_nothing(house, harm):
    laptop, server = wipe(house, harm, 3, 3)
    laptop.write("note-0.md", "- after the wipe\n")
    assert sorted(house.meet(server, laptop)["note-0.md"].splitlines()) == [b"- after the wipe", b"- fact 0"]
    assert laptop.soul.held_deletions() == ["note-1.md", "note-2.md"]


def test_restoring_an_emptied_file_brings_what_peers_wrote_meanwhile(house):
    laptop, server = wipe(house, empty, 3, 3)
    server.append("note-0.md", "- more\n")
    house.meet(laptop, server)
    laptop.soul.restore_deletions()
    assert house.meet(laptop, server) == notes(3) | {"note-0.md": b"- fact 0\n- more\n"}


@pytest.mark.parametrize("harm", [delete, empty])
def test_files_are_back_once_they_are_said_to_be_restored(house, harm):
    laptop, _ = wipe(house, harm, 3, 3)
    laptop.soul.restore_deletions()
    assert laptop.tree() == notes(3)
