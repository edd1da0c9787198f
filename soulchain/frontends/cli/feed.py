"""What a running node shows: one calm line for each event, and one for a whole burst of files.

A node with no folder keeps no file's name on its disk, and a log is on that disk, so its feed names none.
"""

import os
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import trio

from soulchain.base.events import Event, EventKind
from soulchain.base.formatting import count
from soulchain.base.wakeup import Wakeup
from soulchain.features.legacy.soul_chain import STATUS_EVERY_S, TOKEN_FILE, StatusFile
from soulchain.frontends.cli.output import say
from soulchain.node.runtime import Node

GATHER_S = 0.2
BURST_GATHER_S = 5.0
BURST_FILES = 10

_WARNING, _NOTICE, _INFO = 4, 5, 6  # syslog's priorities
_PRIORITIES = {"problem": _WARNING, "conflict": _NOTICE, "notice": _NOTICE}

_LINES: dict[EventKind, str] = {
    "saved": "Saved {path}",
    "deleted": "Deleted {path}",
    "received": "Received {path} from {device}",
    "removed": "Removed {path}, as on {device}",
    "conflict": 'Conflict in {path}. Nothing is lost: run "soulchain conflicts"',
    "connected": "Connected to {device}",
    "synced": "Up to date with {device}",
    "stored": "Stored with {device}",
    "disconnected": "Lost {device}",
    "problem": "Problem with {path}",
    "notice": "{path}",
    "companion": "Companion on {device}",
}


class Feed:
    """Subscribes at once, so that nothing is missed while the network starts."""

    def __init__(self, node: Node, progress: Callable[[int], None]) -> None:
        self._node = node
        self._progress = progress
        self._events: deque[Event] = deque()
        self._latest: Event | None = None
        self._wakeup = Wakeup()
        node.core.events.connect(self._take)

    async def follow(self) -> None:
        device, peer_id, folder = self._node.open_store.assembly.reporter.identity()
        log(f'Running as "{device}"' + (f", with the folder {folder}" if folder else ""))
        for address in self._node.addresses:
            log(f"Listening on {address}/p2p/{peer_id}")
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_status_file)
                while True:
                    await self._wakeup.wait()
                    await self._gather()
                    self._print()
        finally:
            self._print()
            log("Stopped")

    def _take(self, event: Event) -> None:
        if event.kind != "companion" or event != self._latest:  # a chore announces each of its calls
            self._events.append(event)
            self._wakeup.set()
        self._latest = event

    async def _gather(self) -> None:
        until_s = time.monotonic() + BURST_GATHER_S
        while True:
            await trio.sleep(GATHER_S)
            self._progress(pending := self._node.core.pending)
            if not pending or time.monotonic() > until_s:
                return

    def _print(self) -> None:
        events, self._events = dict.fromkeys(self._events), deque()
        named_max = BURST_FILES if self._node.core.mounts else 0
        for (kind, device), run in groupby(events, lambda event: (event.kind, event.device)):
            name = self._node.core.roster.name_of(device) if device else ""
            for event in summed_up(list(run), named_max):
                log(line_of(event, name), _PRIORITIES.get(kind, _INFO))

    async def _keep_status_file(self) -> None:
        """Only in a folder that came from soul-chain, since its monitor looks no further without that tool's file."""
        node = self._node
        if not (
            node.open_store.disk
            and (mirror := node.open_store.member.mirror)
            and Path(node.open_store.disk.root, TOKEN_FILE).exists()
        ):
            return
        file, wakeup = StatusFile(Path(node.open_store.disk.root)), Wakeup()
        node.core.events.connect(file.count)
        node.core.events.connect(lambda event: wakeup.set())
        try:
            while True:
                await trio.sleep(GATHER_S)
                if mirror.is_running:
                    file.write(node.open_store.assembly.reporter.status())
                await wakeup.wait(time.monotonic() + STATUS_EVERY_S)
        finally:
            if mirror.is_running:
                file.write_stopped()


def summed_up(alike: list[Event], named_max: int) -> list[Event]:
    """Events of one kind, with one in place of all that name a file if those are too many."""
    if len(of_files := [event for event in alike if event.path]) <= named_max:
        return alike
    advice = 'run "soulchain status"' if (kind := alike[0].kind) in ("problem", "notice") else ""
    return [*(event for event in alike if not event.path), Event(kind, count(len(of_files), "file"), detail=advice)]


def line_of(event: Event, device_name: str) -> str:
    line = _LINES[event.kind].format(path=event.path, device=device_name) if event.path or device_name else ""
    return ": ".join(filter(None, [line, event.detail]))


def log(line: str, priority: int = _INFO) -> None:
    """The journal keeps its own time, and reads a priority from the start of a line (sd-daemon(3))."""
    with suppress(OSError):  # a closed pipe or a full log is no reason to stop syncing
        say(f"<{priority}>{line}" if _is_journal() else f"{time.strftime('%H:%M:%S')}  {line}")


def _is_journal() -> bool:
    """The variable is inherited by whatever a service starts, such as a terminal, so it names the stream it means."""
    if not (journal := os.environ.get("JOURNAL_STREAM")):
        return False
    output = os.fstat(sys.stdout.fileno())
    return journal == f"{output.st_dev}:{output.st_ino}"
