"""What the system tells of a file is true, where it tells anything."""

import sys

import pytest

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


@pytest.mark.parametrize("path", ["notes/what?.md", "dot./plan.md", "NUL", "a\\b"])
def test_only_windows_refuses_some_names(monkeypatch, path):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        elsewhere = files.allows_path(path)
        patch.setattr(sys, "platform", "win32")
        on_windows = files.allows_path(path), files.allows_path("notes/plan.md"), files.allows_path("")
    assert (elsewhere, on_windows) == (True, (False, True, True))
