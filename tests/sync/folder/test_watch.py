"""Every watcher tells of every kind of change, by a hint or by a scan that covers it."""

import os
import sys

import pytest
import trio

from soulchain.sync.folder import watch
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import is_under


class Listener:
    file_count = 0

    def __init__(self):
        self.told = []

    def hint(self, path=""):
        self.told.append(path)

    scan = hint

    def ignores(self, path, *, is_folder=False):
        return False

    async def hears_of(self, path):
        with trio.fail_after(30):
            while not any(is_under(path, top) for top in self.told):  # noqa: ASYNC110
                await trio.sleep(0.01)
        await trio.sleep(0.05)
        self.told.clear()


@pytest.mark.parametrize("watcher", [watch.watch_watchdog] + [watch.watch_inotify] * (sys.platform == "linux"))
async def test_changes_are_told(tmp_path, nursery, watcher):
    nursery.start_soon(watcher, LocalDisk(tmp_path), listener := Listener(), lambda: None)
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

    monkeypatch.setattr(watch, "watch_inotify", out_of_watches)
    monkeypatch.setattr(watch, "watch_watchdog", out_of_watches)
    nursery.start_soon(watch.watch, LocalDisk(tmp_path), listener := Listener(), lambda: None, (said := []).append)
    await trio.sleep(3.5 * watch.POLL_S)
    assert (listener.told, len(said)) == ([""] * 4, 1)
