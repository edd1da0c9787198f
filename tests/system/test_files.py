"""What the system tells of a file is true, where it tells anything."""

import os
import stat
import sys

import pytest

from simulations.processes import wait_until
from soulchain.features.phone import pages
from soulchain.system import files, libc


def test_a_writer_is_seen_or_the_answer_is_unknown(tmp_path):
    with (tmp_path / "note").open("w") as writer, (tmp_path / "note").open() as reader:
        while_open = files.is_open_for_writing(reader.fileno())
        writer.close()
        assert (while_open, files.is_open_for_writing(reader.fileno())) in [(True, False), (None, None)]


@pytest.mark.parametrize("has_libc", [True, False])
def test_a_file_keeps_its_birth_time_through_a_rename_and_a_write(tmp_path, monkeypatch, has_libc):
    if not has_libc:
        monkeypatch.setattr(libc, "function", lambda name: None)
    with (tmp_path / "a").open("w") as file:
        born = files.birth_ns(file.fileno())
    (tmp_path / "a").rename(tmp_path / "b").write_text("more")
    with (tmp_path / "b").open() as file:
        assert files.birth_ns(file.fileno()) == born


@pytest.mark.parametrize(
    "path", ["notes/what?.md", "dot./plan.md", "NUL", "a\\b", "x/aux.tar.gz", "Com1/a", "a:b", "end "]
)
def test_only_windows_refuses_some_names(monkeypatch, path):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        elsewhere = files.allows_path(path)
        patch.setattr(sys, "platform", "win32")
        on_windows = files.allows_path(path), files.allows_path(".aux/console.md"), files.allows_path("")
    assert (elsewhere, on_windows) == (True, (False, True, True))


def test_a_writer_of_a_file_that_was_set_aside_is_seen_or_the_answer_is_unknown(tmp_path):
    with (path := tmp_path / "note").open("w"):
        while_open = files.has_writer_left(str(path))
    assert (while_open, files.has_writer_left(str(path))) == (
        (True, False) if sys.platform == "win32" else (None, None)
    )


def described(status):
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@pytest.mark.parametrize("name", ["note.md", "setup.exe", "run.bat", "/".join(["d" * 100] * 4)], ids=lambda x: x[:9])
def test_a_file_looks_the_same_by_its_name_and_by_its_descriptor(tmp_path, name):
    os.makedirs(os.path.dirname(path := files.join(str(tmp_path), name)), exist_ok=True)
    with open(path, "wb") as file:
        file.write(b"\r\n\x1a.")
    with open(files.open_for_reading(path), "rb") as file:
        assert described(files.fstat(file.fileno())) == described(found := files.lstat(path))
        assert file.read() == b"\r\n\x1a."
    assert found.st_ino and stat.S_ISREG(found.st_mode) and not found.st_mode & stat.S_IXUSR


def test_the_change_time_shows_an_edit_whose_modification_time_was_put_back(tmp_path):
    (path := tmp_path / "note").write_text("one")
    before = files.lstat(str(path))

    def edit_is_seen():
        path.write_text("two")
        os.utime(path, ns=(before.st_mtime_ns, before.st_mtime_ns))
        return files.lstat(str(path)).st_ctime_ns > before.st_ctime_ns

    wait_until(edit_is_seen, "the disk's clock has moved on", patience_s=10)


def test_reading_a_file_does_not_keep_its_owner_from_renaming_it(tmp_path):
    (path := tmp_path / "note").write_text("one")
    with open(files.open_for_reading(str(path)), "rb") as file:
        path.rename(tmp_path / "moved")
        assert file.read() == b"one"


def test_a_read_only_file_can_be_removed(tmp_path):
    (path := tmp_path / "note").write_text("one")
    path.chmod(0o444)
    files.remove(str(path))
    assert not path.exists()


def test_a_private_folder_is_closed_to_other_users(tmp_path):
    for _ in range(2):
        files.make_private_folder(folder := tmp_path / "souls/wren")
    if sys.platform == "win32":
        from tests.system.windows import only_we_may_open

        assert only_we_may_open(str(folder))
    else:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_the_web_server_opens_no_device_of_windows(monkeypatch):
    monkeypatch.setattr(pages, "_file", lambda path: path.name)
    monkeypatch.setattr(sys, "platform", "win32")
    assert (pages.app_file("/app.js"), pages.app_file("/con").status) == ("app.js", 404)
