"""Every watcher tells of every kind of change, by a hint or by a scan that covers it."""

import os
import sys

import pytest
import trio

from soulchain.base.soul_paths import is_under
from soulchain.system import watching

WATCHERS = [watching.watch_polling, watching.watch_watchdog] + [watching.watch_inotify] * (sys.platform == "linux")


class Listener:
    file_count = 0

    def __init__(self):
        self.told, self.files = [], []

    def file_changed(self, path):
        self.files.append(path)

    def folder_changed(self, path):
        self.told.append(path)

    def batch_ended(self):
        pass

    def skips(self, folder):
        return False

    async def hears_of(self, path):
        with trio.fail_after(30):
            while path not in self.files and not any(is_under(path, top) for top in self.told):  # noqa: ASYNC110
                await trio.sleep(0.01)
        await trio.sleep(0.05)
        self.told.clear()
        self.files.clear()


@pytest.mark.parametrize("watcher", WATCHERS)
async def test_changes_at_the_top_are_told(tmp_path, nursery, monkeypatch, watcher):
    monkeypatch.setattr(watching, "POLL_S", 0.01)
    (folder := tmp_path / "soul").mkdir()
    (tmp_path / "notes").mkdir()
    nursery.start_soon(watcher, str(folder), listener := Listener())
    await listener.hears_of("")
    await trio.sleep(0.2)  # watchdog's thread gives no sign of when it has begun
    for change, path in (
        (lambda: (folder / "é.md").write_text("x"), "é.md"),
        (lambda: (folder / "é.md").rename(folder / "b.md"), "b.md"),
        (lambda: (tmp_path / "notes").rename(folder / "notes"), "notes/any.md"),
        (lambda: (folder / "notes").rename(tmp_path / "away"), "notes/any.md"),
    ):
        change()
        await listener.hears_of(path)


@pytest.mark.deep_events
@pytest.mark.parametrize("watcher", WATCHERS)
async def test_changes_are_told(tmp_path, nursery, monkeypatch, watcher):
    monkeypatch.setattr(watching, "POLL_S", 0.01)
    nursery.start_soon(watcher, str(tmp_path), listener := Listener())
    await listener.hears_of("")
    for change, path in (
        (lambda: os.makedirs(tmp_path / "a/b"), "a/b"),
        (lambda: (tmp_path / "a/b/note.md").write_text("x"), "a/b/note.md"),
        (lambda: (tmp_path / "a").rename(tmp_path / "moved"), "moved/b/note.md"),
        (lambda: (tmp_path / "moved/b/note.md").chmod(0o755), "moved/b/note.md"),
        (lambda: (tmp_path / "moved/b/note.md").unlink(), "moved/b/note.md"),
    ):
        change()
        await listener.hears_of(path)


async def test_polling_takes_over_where_there_are_no_events(tmp_path, nursery, monkeypatch, autojump_clock):
    async def out_of_watches(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(watching, "watch_inotify", out_of_watches)
    monkeypatch.setattr(watching, "watch_watchdog", out_of_watches)
    nursery.start_soon(watching.watch, str(tmp_path), listener := Listener(), (said := []).append)
    await trio.sleep(3.5 * watching.POLL_S)
    assert (listener.told, len(said)) == ([""] * 4, 1)


@pytest.mark.deep_events
async def test_a_skipped_folder_does_not_hide_its_neighbours(tmp_path, nursery):
    for name in ("skipped", "kept"):
        (tmp_path / name).mkdir()
    listener = Listener()
    listener.skips = lambda folder: folder == "skipped"
    nursery.start_soon(watching.watch, str(tmp_path), listener, pytest.fail)
    await listener.hears_of("")
    (tmp_path / "kept/note.md").write_text("x")
    await listener.hears_of("kept/note.md")
