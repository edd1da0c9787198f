"""A directory that was changed while it was detached."""

import shutil

import pytest

from simulations.processes import Folder
from tests.sync.forgetting.remains import decrypted

FILES = {"MEMORY.md": b"- the port is 8443\n", "notes/db.md": b"- postgres\n", "list.md": b"- dig\n- sow\n- water\n"}


@pytest.fixture
def apart(house, two_folders):
    """The server has detached "work"."""
    laptop, server = two_folders
    laptop.work.write_all(FILES)
    house.meet(laptop, server)
    shutil.copytree(server.work.folder, house.root / "backup")
    server.soul.detach_folder("work")
    return laptop, server


def attached_again(house, laptop, server, directory=None):
    house.meet(laptop, server)
    house.now_s += 3600
    house.settle()
    server.soul.attach_folder("work", directory or server.work.folder)
    house.meet(laptop, server)
    return laptop.work.tree()


@pytest.mark.parametrize("is_folded", [False, True])
def test_files_and_lines_that_were_deleted_meanwhile_stay_deleted(house, apart, is_folded):
    laptop, server = apart
    for path in FILES if is_folded else ():
        laptop.core.replica.checkpoint(laptop.core.replica.open(f"work://{path}"))
    (server.work.folder / "notes/db.md").unlink()
    server.work.write("list.md", "- dig\n- water\n")
    expected = {"MEMORY.md": FILES["MEMORY.md"], "list.md": b"- dig\n- water\n"}
    assert attached_again(house, laptop, server) == server.work.tree() == expected


def test_what_others_wrote_meanwhile_outlives_a_deletion_and_follows_a_move(house, apart):
    laptop, server = apart
    (server.work.folder / "notes/db.md").unlink()
    (server.work.folder / "list.md").rename(server.work.folder / "garden.md")
    server.work.folder.rename(moved := house.root / "moved")
    laptop.work.append("notes/db.md", "- version 17\n")
    laptop.work.append("list.md", "- reap\n")
    tree = attached_again(house, laptop, server, moved)
    assert tree == Folder(moved).tree() and b"- version 17\n" in tree.pop("notes/db.md")
    assert tree == {"MEMORY.md": FILES["MEMORY.md"], "garden.md": FILES["list.md"] + b"- reap\n"}


def test_an_emptied_directory_is_held_as_a_wipe(house, apart):
    laptop, server = apart
    for path in FILES:
        (server.work.folder / path).unlink()
    assert attached_again(house, laptop, server) == FILES
    assert "3 files went missing" in server.problems()["work://"]


def test_a_backup_from_before_the_detaching_deletes_nothing(house, apart):
    laptop, server = apart
    (house.root / "backup/list.md").unlink()
    assert attached_again(house, laptop, server, house.root / "backup") == FILES


def test_a_directory_that_another_one_replaced_is_known_too(house, two_folders):
    laptop, server = two_folders
    server.soul.attach_folder("work", house.root / "for a while")
    (server.work.folder / "notes/db.md").unlink()
    assert attached_again(house, laptop, server).keys() == {"MEMORY.md"}


def test_a_forget_leaves_no_name_behind_and_reaches_the_directory_when_it_returns(house, apart):
    laptop, server = apart
    server.work.append("list.md", "- ask about 8443\n- reap\n")
    laptop.soul.forget(path="work://notes/db.md", confirm=True)
    laptop.soul.forget("8443", confirm=True)
    house.meet(laptop, server)
    server.stop()
    assert "db.md" not in decrypted(server.home.store, house.token)
    server.start()
    assert attached_again(house, laptop, server) == server.work.tree() == {"list.md": FILES["list.md"] + b"- reap\n"}
