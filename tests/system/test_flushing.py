"""Each way of flushing reaches what it is given, on real files. No test here can cut the power."""

import errno
import os
import sys
from contextlib import closing, nullcontext

import pytest

from soulchain.sync.store.database import Database
from soulchain.system import flushing, libc

F_FULLFSYNC = 51
HAS_FCNTL = sys.platform != "win32"
if HAS_FCNTL:
    import fcntl


@pytest.fixture
def calls(monkeypatch):
    """The inode of each `fsync`, and "drive" for each F_FULLFSYNC, in their order."""
    made, fsync = [], os.fsync

    def noting_fsync(descriptor):
        fsync(descriptor)
        made.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", noting_fsync)
    return made


@pytest.fixture(params=["fsync"] + ["F_FULLFSYNC"] * HAS_FCNTL)
def ending(request, monkeypatch, calls):
    """What each flush must end with. Only macOS has F_FULLFSYNC, so elsewhere it is only noted."""
    if request.param == "fsync":
        monkeypatch.setattr(flushing, "_FULL_FSYNC", None)
        return []
    real = fcntl.fcntl if hasattr(fcntl, "F_FULLFSYNC") else lambda descriptor, command: os.fstat(descriptor)

    def noting_fcntl(descriptor, command):
        real(descriptor, command)
        calls.append("drive" if command == F_FULLFSYNC else command)

    monkeypatch.setattr(flushing, "_FULL_FSYNC", F_FULLFSYNC)
    monkeypatch.setattr(fcntl, "fcntl", noting_fcntl)
    return ["drive"]


def test_an_open_file_is_flushed_with_what_was_buffered(tmp_path, calls, ending):
    with (path := tmp_path / "note").open("w") as file:
        file.write("dig")
        flushing.flush_file(file)
        assert (path.read_text(), calls) == ("dig", [path.stat().st_ino, *ending])


def test_a_batch_flushes_content_then_names_and_the_drive_once(tmp_path, calls, ending):
    for file in (files := [tmp_path / "a", tmp_path / "b"]):
        file.write_text("x")
    flushing.flush_batch(str(tmp_path), map(str, files), [str(tmp_path / "gone"), str(tmp_path)])
    assert calls == [*(path.stat().st_ino for path in [*files, tmp_path]), *ending]


def test_a_read_only_file_is_flushed_and_stays_so(tmp_path, calls):
    (path := tmp_path / "note").write_text("x")
    path.chmod(0o444)
    flushing.flush_batch(str(tmp_path), [str(path)], [])
    assert (calls, path.stat().st_mode & 0o777) == ([path.stat().st_ino], 0o444)


def test_a_missing_file_is_an_error_and_a_missing_folder_is_not(tmp_path, calls, ending):
    with pytest.raises(FileNotFoundError):
        flushing.flush_batch(str(tmp_path), [str(tmp_path / "gone")], [])
    flushing.flush_folder(tmp_path / "gone")
    assert calls == []


@pytest.mark.posix
@pytest.mark.parametrize(("number", "is_raised"), [(errno.ENOTSUP, False), (errno.EIO, True)])
def test_a_drive_may_lack_the_full_flush_but_not_fail_it(tmp_path, monkeypatch, calls, number, is_raised):
    def refuse(descriptor, command):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(flushing, "_FULL_FSYNC", F_FULLFSYNC)
    monkeypatch.setattr(fcntl, "fcntl", refuse)
    with (tmp_path / "note").open("w") as file, pytest.raises(OSError) if is_raised else nullcontext():
        flushing.flush_file(file)
    assert calls == [(tmp_path / "note").stat().st_ino]


def test_a_whole_file_system_is_flushed_only_where_the_system_can(tmp_path, monkeypatch):
    assert flushing.flush_file_system(str(tmp_path)) == (libc.function("syncfs") is not None)
    monkeypatch.setattr(libc, "function", lambda name: None)
    assert not flushing.flush_file_system(str(tmp_path))


def test_the_store_asks_for_the_full_flush(tmp_path):
    for create in (True, False):
        with closing(Database.open(tmp_path / "store.db", create=create)) as database:
            assert database.one("PRAGMA fullfsync") == 1
