"""Telling a finished save from one that is under way, so that a half-written file is not taken for an edit."""

from hashlib import sha256

from msgspec import Struct

from soulchain.base.work_queue import NotYetError
from soulchain.base.world import World
from soulchain.sync.folder.disk import Reading, Stat
from soulchain.sync.folder.file_index import FileEntry, tick_ns
from soulchain_crdt import looks_cut_short

QUIET_IF_OPEN_S = 5.0
QUIET_IF_SUSPECT_S = 0.5
APPENDS_GATHER_S = 0.1
PATIENCE_S = 30.0
LOOK_AGAIN_S = 0.25


class _Watch(Struct, frozen=True):
    stat: Stat
    unchanged_since_s: float
    waiting_since_s: float


class Settling:
    def __init__(self, world: World) -> None:
        self._world = world
        self._watches: dict[str, _Watch] = {}

    def wait_for(self, name: str, path: str, entry: FileEntry | None, reading: Reading, *, is_urgent: bool) -> None:
        """Raises `NotYetError` while more may be on its way. Appends are whole at any moment, and only gathered."""
        is_whole = len(reading.content) == reading.stat.size
        if reading.is_being_written and entry and is_whole and _is_append(entry, reading.content):
            quiet_s, patience_s = APPENDS_GATHER_S, 0 if is_urgent else APPENDS_GATHER_S
        elif reading.is_being_written:
            quiet_s, patience_s = QUIET_IF_OPEN_S, PATIENCE_S
        elif _is_suspect(path, entry, reading, is_whole):
            quiet_s, patience_s = QUIET_IF_SUSPECT_S, QUIET_IF_OPEN_S
        else:
            self.forget(name)
            return
        now_s, watch = self._world.steady_s(), self._watches.get(name)
        if watch is None or watch.stat != reading.stat:
            # A file that was last touched long ago, as at a start, has been quiet for all that time.
            age_s = (
                max(0, self._world.clock_ns() - reading.stat.ctime_ns - tick_ns(reading.stat)) / 1e9
                if watch is None
                else 0
            )
            watch = _Watch(reading.stat, now_s - age_s, watch.waiting_since_s if watch else now_s)
            self._watches[name] = watch
        remaining_s = min(watch.unchanged_since_s + quiet_s, watch.waiting_since_s + patience_s) - now_s
        if remaining_s > 0:
            raise NotYetError(min(remaining_s + 0.001, LOOK_AGAIN_S))
        self.forget(name)

    def forget(self, name: str) -> None:
        self._watches.pop(name, None)


def is_finished(path: str, reading: Reading) -> bool:
    """Whether a new file has been read whole, and there is no reason to wait for more."""
    is_whole = len(reading.content) == reading.stat.size
    return is_whole and not reading.is_being_written and not _is_suspect(path, None, reading, is_whole)


def _is_append(entry: FileEntry, content: bytes) -> bool:
    return len(content) > entry.stat.size > 0 and sha256(content[: entry.stat.size]).digest() == entry.digest


def _is_suspect(path: str, entry: FileEntry | None, reading: Reading, is_whole: bool) -> bool:
    if entry and reading.stat.size < entry.stat.size / 2:
        return True
    return looks_cut_short(path, reading.content) if is_whole else reading.is_being_written is None
