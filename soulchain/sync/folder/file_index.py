"""What this device knows about each file on its disk: the bytes it last saw there, and the version they stand for.

That version is what the next edit is diffed against. It changes in the same transaction as the record that moves it.
"""

from collections import OrderedDict, defaultdict

from msgspec import Struct
from msgspec.structs import replace

from soulchain import layout
from soulchain.base.soul_paths import inner_of, is_under
from soulchain.sync.folder.disk import WORKSHOP, Stat
from soulchain.sync.folder.marker import AttachedFolder
from soulchain.sync.folder.paths import directory_of
from soulchain.sync.replica.handle import Version
from soulchain.sync.store.local_state import LocalState

WIPE_BYTES_MIN = 100
ARRIVALS_KEPT_S = 300.0
FINE_TICK_NS = 20_000_000
COARSE_TICK_NS = 2_000_000_000


class FileEntry(Struct, frozen=True, array_like=True, gc=False):
    name: str  # its path, or its name in the workshop once it has been replaced
    path: str
    digest: bytes
    is_executable: bool  # in the soul; a disk without modes may say otherwise
    version: Version | None  # None if the bytes are in the soul but equal no version of it
    stat: Stat
    is_racy: bool  # whether it could change again and keep this stat
    is_held: bool = False  # whether it was lost in a wipe that awaits the user's decision
    old_copy: bytes = b""  # the bytes, if they equal no version: a user may edit them before they are replaced
    is_saved_here: bool = False  # whether a program wrote it, rather than the mirror

    @property
    def is_displaced(self) -> bool:
        return self.name.startswith(WORKSHOP)


class Wipe(Struct, frozen=True, array_like=True):
    """A file that lost most of its content in one save."""

    path: str
    version: Version  # from before
    size: int
    time_ms: int


def is_racy(stat: Stat, now_ns: int) -> bool:
    return abs(now_ns - stat.mtime_ns) < tick_ns(stat)


def tick_ns(stat: Stat) -> int:
    """How long the disk's clock can stand still."""
    return FINE_TICK_NS if stat.mtime_ns % 10**7 else COARSE_TICK_NS


class FileIndex:
    def __init__(self, local_state: LocalState, attachment: AttachedFolder) -> None:
        self._table = attachment.table(local_state, "files", FileEntry)
        self._old_moves = attachment.table(
            local_state, "moves", object
        )  # stores of format 1 noted here where files went
        self.wipes = attachment.table(local_state, "wipes", Wipe)
        self._world = local_state.world
        self.files: dict[str, FileEntry] = {}
        self.displaced: dict[str, FileEntry] = {}
        self.arrivals_s: OrderedDict[str, float] = OrderedDict()
        """When each of the latest files was first seen."""
        self._by_folder = defaultdict[str, set[str]](set)
        self._latest_version: Version | None = None

    def load(self) -> None:
        self.files, self.displaced, self._by_folder = {}, {}, defaultdict(set)
        for entry in self._table:
            self._enter(entry)

    def under(self, top: str) -> set[str]:
        inside = (paths for folder, paths in self._by_folder.items() if is_under(folder, top))
        return (self.files.keys() & {top}).union(*inside)

    def get(self, name: str) -> FileEntry | None:
        return self.files.get(name) or self.displaced.get(name)

    def put(self, entry: FileEntry) -> None:
        old = self.files.get(entry.name)
        is_cut = old and old.stat.size >= WIPE_BYTES_MIN and entry.stat.size < old.stat.size / 2
        if old and old.version and is_cut and (entry.is_saved_here or not layout.is_tended(inner_of(entry.path))):
            self.wipes.put(entry.path, Wipe(entry.path, old.version, old.stat.size, self._world.clock_ms()))
        if not old and not entry.is_displaced:
            self._note_arrival(entry.path)
        self._table.put(entry.name, entry)
        self._enter(entry)

    def forget(self, paths: set[str]) -> None:
        """Erase what is recorded of these files' past."""
        for path in paths:
            self.wipes.remove(path)
        self._old_moves.clear()

    def remove(self, name: str) -> None:
        if self.files.pop(name, None) or self.displaced.pop(name, None):
            self._table.remove(name)
            self._by_folder[directory_of(name)].discard(name)

    def _note_arrival(self, path: str) -> None:
        self.arrivals_s[path] = now_s = self._world.steady_s()
        self.arrivals_s.move_to_end(path)
        while next(iter(self.arrivals_s.values())) < now_s - ARRIVALS_KEPT_S:
            self.arrivals_s.popitem(last=False)

    def _enter(self, entry: FileEntry) -> None:
        if entry.is_displaced:
            self.displaced[entry.name] = entry
            return
        # To save memory, one string serves as both name and path, and files that were saved together share a version.
        if entry.version != self._latest_version:
            self._latest_version = None if entry.version is None else dict(entry.version)
        self.files[entry.name] = replace(entry, path=entry.name, version=self._latest_version)
        self._by_folder[directory_of(entry.name)].add(entry.name)
