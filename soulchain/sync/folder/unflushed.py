"""Few programs flush a save. If a power cut undid it after we had recorded it, that would pass for an edit."""

from contextlib import suppress

from soulchain.sync.folder.disk import Disk, Stat
from soulchain.sync.folder.file_index import tick_ns
from soulchain.sync.replica.replica import Replica

WRITEBACK_NS = 60 * 10**9


class Unflushed:
    def __init__(self, disk: Disk, replica: Replica) -> None:
        self._disk = disk
        self._database = replica.database
        self._world = replica.world
        self._names: list[str] = []
        self._all_flushed_ns = 0

    def add(self, name: str, stat: Stat) -> None:
        """This file is being recorded. If it is recent, it is flushed before the open transaction commits."""
        now_ns = self._world.clock_ns()
        is_flushed = stat.ctime_ns + tick_ns(stat) < self._all_flushed_ns <= now_ns
        if abs(now_ns - stat.mtime_ns) < WRITEBACK_NS and not is_flushed:
            self._names.append(name)
            self._database.before_commit(self._flush)

    def _flush(self) -> None:
        names, self._names = self._names, []
        began_ns = self._world.clock_ns()
        with suppress(OSError):
            if self._disk.flush(names, with_content=True):
                self._all_flushed_ns = began_ns
