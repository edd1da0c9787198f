"""Hints that files have changed: from inotify on Linux, from watchdog elsewhere, and by polling where neither works.

A lost hint delays a change until the next scan and harms nothing.
"""

import errno
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Protocol

import trio

RESCAN_S = 300.0
POLL_S = 1.0
GATHER_S = 0.1  # how long watchdog holds events back on Windows
POLLED_FILES_PER_S = 5000

# Another machine can write to these without an event on this one.
_REMOTE_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "vboxsf", "virtiofs", "fuse.", "drvfs", "ceph")


class FolderListener(Protocol):
    """Paths are relative to the watched folder, with "/" between names, and spelled as the disk spells them."""

    def file_changed(self, path: str) -> None: ...

    def folder_changed(self, path: str) -> None:
        """Anything under it may have changed. The watched folder itself has the empty path."""

    def batch_ended(self) -> None: ...

    def skips(self, folder: str) -> bool:
        """Whether a watcher may spare itself this folder."""

    @property
    def file_count(self) -> int: ...


async def watch(root: str, listener: FolderListener, report: Callable[[str], None]) -> None:
    """With the best watcher that works here. Like each of them, it runs until cancelled."""
    if os.environ.get("SOULCHAIN_WATCH") != "poll" and not _is_remote(root):
        try:
            await (watch_inotify if sys.platform == "linux" else watch_watchdog)(root, listener)
        except OSError as error:
            report(f"File events are unavailable ({error.strerror}), so the folder is polled.")
    await watch_polling(root, listener)


async def watch_polling(root: str, listener: FolderListener) -> None:
    while True:
        listener.folder_changed("")
        listener.batch_ended()
        await trio.sleep(max(POLL_S, listener.file_count / POLLED_FILES_PER_S))


async def watch_inotify(root: str, listener: FolderListener) -> None:
    from inotify_simple import INotify, flags

    mask = flags.CREATE | flags.DELETE | flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.MOVED_FROM
    mask |= flags.MOVED_TO | flags.MOVE_SELF | flags.DELETE_SELF | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
    folders: dict[int, str] = {}

    def enter(top: str) -> None:
        """Watch first and scan second, so that nothing falls between the two."""
        stack = [top]
        while stack:
            folder = stack.pop()
            if folder and listener.skips(folder):
                continue
            try:
                folders[inotify.add_watch(os.path.join(root, folder), mask)] = folder
                with os.scandir(os.path.join(root, folder)) as entries:
                    stack += [_inside(folder, each.name) for each in entries if each.is_dir(follow_symlinks=False)]
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.ENOMEM):  # out of watches; the scan reports all else
                    raise
        listener.folder_changed(top)

    def leave(top: str) -> None:
        for descriptor in [key for key, folder in folders.items() if (folder + "/").startswith(top + "/")]:
            del folders[descriptor]
            with suppress(OSError):
                inotify.rm_watch(descriptor)
        listener.folder_changed(top)

    with INotify(nonblocking=True) as inotify:
        while True:
            enter("")
            listener.batch_ended()
            with trio.move_on_after(RESCAN_S) as until_rescan:
                while True:
                    await trio.lowlevel.wait_readable(inotify.fileno())
                    for descriptor, happened, _, name in dict.fromkeys(inotify.read(timeout=0)):
                        folder = folders.get(descriptor)
                        if happened & flags.Q_OVERFLOW or (folder == "" and not name):
                            until_rescan.cancel()
                        elif folder is None or not name:
                            continue
                        elif not happened & flags.ISDIR:
                            listener.file_changed(_inside(folder, name))
                        else:
                            (leave if happened & (flags.MOVED_FROM | flags.DELETE) else enter)(_inside(folder, name))
                    listener.batch_ended()


async def watch_watchdog(root: str, listener: FolderListener) -> None:
    from watchdog.events import FileSystemEvent, FileSystemEventHandler
    from watchdog.observers import Observer

    token, is_watching = trio.lowlevel.current_trio_token(), True

    def tell(spelled: str, is_folder: bool) -> None:
        if not is_watching:
            return
        path = os.path.relpath(spelled, root).replace(os.sep, "/")
        if path == "." or path.startswith("../"):
            listener.folder_changed("")
        elif is_folder:
            listener.folder_changed(path)
        else:
            listener.file_changed(path)
        listener.batch_ended()

    class Handler(FileSystemEventHandler):
        def on_any_event(self, event: FileSystemEvent) -> None:
            if event.event_type in ("opened", "closed_no_write") or (
                event.is_directory and event.event_type == "modified"
            ):
                return
            # Windows does not say whether what has gone was a folder.
            is_unknown = sys.platform == "win32" and event.event_type == "deleted"
            kinds = (False, True) if is_unknown else (event.is_directory,)
            with suppress(trio.RunFinishedError):
                for spelled, is_folder in product(filter(None, (event.src_path, event.dest_path)), kinds):
                    token.run_sync_soon(tell, os.fsdecode(spelled), is_folder, idempotent=True)

    observer = Observer(timeout=GATHER_S)
    observer.schedule(Handler(), root, recursive=True)
    observer.start()
    try:
        while True:
            listener.folder_changed("")
            listener.batch_ended()
            await trio.sleep(RESCAN_S)
    finally:
        is_watching = False
        # On Windows, a stop that comes between two of watchdog's reads returns only after the next event.
        threading.Thread(target=observer.stop, daemon=True).start()


def _inside(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _is_remote(root: str) -> bool:
    try:
        with open("/proc/mounts", errors="surrogateescape") as table:
            mounts = [row.split()[1:3] for row in table]
    except OSError:
        return False
    above = {
        point: kind for point, kind in mounts if (root + "/").startswith(point.replace("\\040", " ").rstrip("/") + "/")
    }
    return bool(above) and above[max(above, key=len)].startswith(_REMOTE_FILE_SYSTEMS)
