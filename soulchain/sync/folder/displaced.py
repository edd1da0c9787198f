"""When a file that the mirror has replaced can be deleted (docs/guides/folder.md, "Replaced files")."""

from collections.abc import Collection
from itertools import islice

from soulchain.base.world import World
from soulchain.sync.folder.disk import Disk, Stat
from soulchain.sync.folder.file_index import FileEntry
from soulchain.sync.folder.paths import RefusedError

KEPT_IF_UNSURE_S = 3600.0
RESTS_AFTER_S = 10.0
RESTING_PER_LOOK = 16
IDLE_FILES_MAX = 32  # each is looked at twice a second
IDLE_FILE_BYTES_MAX = 16 << 20


class Displaced:
    """Where the system cannot tell what is open, a quiet file first *rests*, and after an hour is *idle*.

    Resting files take turns to be looked at, so that a thousand cost no more than a few. An idle one that a program
    here wrote may be its log, and stays.
    """

    def __init__(self, disk: Disk, world: World) -> None:
        self._disk = disk
        self._world = world
        self._resting: dict[str, Stat] = {}  # in the order of their turns
        self._idle: dict[str, Stat] = {}

    def due(self, names: Collection[str]) -> list[str]:
        """Those to look at now, and then to pass to `abandoned`."""
        for name in list(islice(self._resting, RESTING_PER_LOOK)):
            del self._resting[name]
        return [name for name in names if name not in self._resting]

    def abandoned(self, entries: Collection[FileEntry], kept_s: float) -> list[str]:
        """The names of those to delete."""
        names, idle = [], []
        for entry in entries:
            self._resting.pop(entry.name, None)
            is_closed = None if self._idle.get(entry.name) == entry.stat else self._is_closed(entry, kept_s)
            if is_closed:
                names.append(entry.name)
            elif is_closed is None and (quiet_s := self._quiet_s(entry.stat)) >= KEPT_IF_UNSURE_S:
                idle.append(entry)
            elif is_closed is None and quiet_s >= RESTS_AFTER_S:
                self._resting[entry.name] = entry.stat
        logs = [each for each in idle if _may_be_a_log(each)]
        self._idle = {each.name: each.stat for each in _latest_of_each_path(logs)[:IDLE_FILES_MAX]}
        return names + [each.name for each in idle if each.name not in self._idle]

    def is_spared(self, entry: FileEntry) -> bool:
        """Whether `abandoned` last spared it only because it may be open."""
        return entry.stat in (self._idle.get(entry.name), self._resting.get(entry.name))

    def _is_closed(self, entry: FileEntry, kept_s: float) -> bool | None:
        """Whether no program has it open, and it has been quiet for that long. None if it is only unchanged."""
        try:
            reading = self._disk.read(entry.name, 0)
        except FileNotFoundError:
            return True
        except (OSError, RefusedError):
            return False
        if reading.stat != entry.stat or reading.is_being_written:
            return False
        return None if reading.is_being_written is None else self._quiet_s(entry.stat) >= kept_s

    def _quiet_s(self, stat: Stat) -> float:
        return abs(self._world.clock_ns() - stat.ctime_ns) / 1e9


def _may_be_a_log(entry: FileEntry) -> bool:
    return entry.is_saved_here and entry.stat.size <= IDLE_FILE_BYTES_MAX


def _latest_of_each_path(entries: list[FileEntry]) -> list[FileEntry]:
    """First the latest of each path, then the second latest, so that a busy file crowds out no other's log."""
    counts, ranked = dict[str, int](), []
    for entry in sorted(entries, key=lambda each: -each.stat.ctime_ns):
        counts[entry.path] = counts.get(entry.path, 0) + 1
        ranked.append((counts[entry.path], entry))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
