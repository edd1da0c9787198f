"""No way of renaming destroys a file."""

import errno
import os
import threading

import pytest

from soulchain.system import libc
from soulchain.system.renaming import exchange, rename_without_replacing, replace


@pytest.fixture(params=["one call", "hard links", "plain renames"])
def way(request, monkeypatch, tmp_path):
    def no_links(path, to):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    if request.param != "one call":
        monkeypatch.setattr(libc, "function", lambda name: None)
    if request.param == "plain renames":
        monkeypatch.setattr(os, "link", no_links)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("first")
    (tmp_path / "b").write_text("second")
    return request.param


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_takes_a_free_name_and_stays_the_same_file(tmp_path, way):
    inode = os.stat("a").st_ino
    rename_without_replacing("a", "c")
    assert (contents(tmp_path), os.stat("c").st_ino) == ({"b": "second", "c": "first"}, inode)


@pytest.mark.parametrize(("path", "to", "error"), [("a", "b", FileExistsError), ("gone", "c", FileNotFoundError)])
def test_a_refused_rename_changes_nothing(tmp_path, way, path, to, error):
    with pytest.raises(error):
        rename_without_replacing(path, to)
    assert contents(tmp_path) == {"a": "first", "b": "second"}


@pytest.mark.posix
def test_a_dangling_link_counts_as_a_taken_name(way):
    os.symlink("nowhere", "c")
    with pytest.raises(FileExistsError):
        rename_without_replacing("a", "c")
    assert os.readlink("c") == "nowhere"


def test_an_exchange_is_whole_or_says_that_it_did_nothing(tmp_path, way):
    is_done = exchange("a", "b")
    assert contents(tmp_path) == ({"a": "second", "b": "first"} if is_done else {"a": "first", "b": "second"})
    assert way == "one call" or not is_done


def test_a_file_is_replaced_though_a_reader_has_it_open_for_a_moment(tmp_path):
    (staged := tmp_path / "a").write_text("new")
    (path := tmp_path / "b").write_text("old")
    (closing := threading.Timer(0.1, path.open().close)).start()
    replace(staged, path)
    closing.join()
    assert contents(tmp_path) == {"b": "new"}
