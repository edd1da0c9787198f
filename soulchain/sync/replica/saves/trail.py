"""The versions of a file that this device has shown to its programs, from the first that another device changed.

Only the steps between them are kept, as fingerprints. Any sequence of versions makes a valid trail, so one that a crash
or a deletion has interrupted simply goes on from where it ended.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

from msgspec import Struct, msgpack, structs

from soulchain.sync.replica.handle import DocumentHandle, Version
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_crdt import OVERWRITTEN, File, text_of
from soulchain_crdt.stale import Source, Step, fingerprints_added, step_between

LINKS_MAX = 512
TRAIL_BYTES_MAX = 256 << 10
SPLICE_BYTES = 8
ASIDE_MAX = 1024  # fingerprints
ASIDES_MAX = 64  # saves


@dataclass(frozen=True)
class Shown:
    version: Version
    file: File | None

    @cached_property
    def text(self) -> str | None:
        """None: binary."""
        return text_of(self.file)

    @cached_property
    def checksum(self) -> int:
        return crc32((self.text or "").encode())


class TrailStep(Struct, frozen=True, array_like=True, gc=False):
    step: Step
    uptime_s: int
    back: Version | None  # the counters that were different before it; None: there was no file
    listed: frozenset[str] = frozenset()  # the ids of the conflicts that list what it overwrote


class Aside(Struct, frozen=True, array_like=True):
    """What was saved beside the trail, into a version that it had left."""

    base: Version
    fingerprints: list[bytes]


class Trail(Struct, array_like=True):
    version: Version
    checksum: int
    links: list[TrailStep]
    is_cut: bool = False
    peer: str = ""  # the device whose change was last shown, which a checkpoint does not tell
    asides: list[Aside] = []

    @classmethod
    def at(cls, shown: Shown) -> "Trail":
        return cls(shown.version, shown.checksum, [])

    @classmethod
    def of_new_file(cls, path: str, shown: Shown, source: Source, uptime_s: int, *, is_cut: bool = False) -> "Trail":
        """It `is_cut` if the file only seems new, because the version at which its trail ended is gone."""
        trail = cls(shown.version, shown.checksum, [], is_cut)
        trail.links.append(TrailStep(step_between(path, "", shown.text or "", source), uptime_s, None))
        return trail

    def ends_at(self, shown: Shown) -> bool:
        return self.checksum == shown.checksum

    def extend(self, path: str, text: str | None, shown: Shown, source: Source, uptime_s: int) -> None:
        """The trail ended at `text`."""
        length = self.links[-1].step.length if self.links else 0
        step = step_between(path, text or "", shown.text or "", source, length)
        self.links.append(TrailStep(step, uptime_s, _way_back(self.version, shown.version)))
        self.version, self.checksum = shown.version, shown.checksum
        size_bytes = _size_bytes(self.links)
        while len(self.links) > LINKS_MAX or (size_bytes > TRAIL_BYTES_MAX and len(self.links) > 2):
            size_bytes -= _size_bytes([self.links.pop(0)])
            self.is_cut = True

    def note_listed(self, conflict_ids: frozenset[str]) -> None:
        """These conflicts list what the last step overwrote."""
        self.links[-1] = structs.replace(self.links[-1], listed=conflict_ids)

    def steps(self, handle: DocumentHandle) -> list[Step]:
        """The trail ends at this version, which tells whose conflicts have been closed."""
        still = overwrites_in(handle) if any(link.listed for link in self.links) else frozenset[str]()
        return [structs.replace(link.step, is_upheld=True) if link.listed - still else link.step for link in self.links]

    def note_aside(self, path: str, base: Shown, saved: str | None) -> None:
        """A program may have read that save, so having its lines shows only that it saw their base."""
        if added := fingerprints_added(path, base.text or "", saved or "")[-ASIDE_MAX:]:
            self.asides = [*self.asides, Aside(base.version, added)][-ASIDES_MAX:]
        while sum(len(each.fingerprints) for each in self.asides) > ASIDE_MAX:
            del self.asides[0]

    def saved_aside(self, base: Version | None = None) -> list[bytes]:
        """The fingerprints of all such saves, or of those into this version: no other's reader can have them."""
        asides = (each for each in self.asides if base in (None, each.base))
        return [fingerprint for each in asides for fingerprint in each.fingerprints]

    def rename_end(self, version: Version) -> None:
        """This version has the same text as the one at which the trail ends."""
        if self.links and (earlier := self.version_before(len(self.links) - 1)) is not None:
            self.links[-1] = structs.replace(self.links[-1], back=_way_back(earlier, version))
        self.version = version

    def version_before(self, index: int) -> Version | None:
        """None if there was no file."""
        version = dict(self.version)
        for link in reversed(self.links[index:]):
            if link.back is None:
                return None
            version.update(link.back)
        return {writer: counter for writer, counter in version.items() if counter}


class Trails:
    def __init__(self, local_state: LocalState) -> None:
        # Packed here, since a trail has more lists than local state may.
        self._table = LocalTable(local_state, "trails", bytes)
        self._database = local_state.database
        self._held_back: dict[str, bytes] = {}
        self._is_holding_back = False
        self._database.on_rollback.append(self._held_back.clear)

    def get(self, path: str) -> Trail | None:
        packed = self._held_back.get(path) or self._table.get(path)
        return msgpack.decode(packed, type=Trail) if packed else None

    def put(self, path: str, trail: Trail) -> None:
        if self._is_holding_back:
            self._held_back[path] = msgpack.encode(trail)
        else:
            self._held_back.pop(path, None)
            self._table.put(path, msgpack.encode(trail))

    def remove(self, path: str) -> None:
        self._held_back.pop(path, None)
        self._table.remove(path)

    def restore(self, path: str, trail: Trail | None) -> None:
        """Go back to what `get` gave earlier."""
        self.put(path, trail) if trail else self.remove(path)

    @contextmanager
    def holding_back(self) -> Iterator[None]:
        """What is put meanwhile waits for `store_held_back`, and so costs the open transaction no flush."""
        self._is_holding_back = True
        try:
            yield
        finally:
            self._is_holding_back = False

    def store_held_back(self) -> None:
        """It becomes durable with the next transaction that is."""
        if self._held_back:
            with self._database.transaction(is_durable=False):
                while self._held_back:
                    self._table.put(*self._held_back.popitem())


def shown_by(handle: DocumentHandle) -> Shown:
    return Shown(dict(handle.version), handle.document.render())


def overwrites_in(handle: DocumentHandle) -> frozenset[str]:
    return frozenset(conflict.id for conflict in handle.document.conflicts() if conflict.where == OVERWRITTEN)


def _way_back(earlier: Version, later: Version) -> Version:
    return {writer: earlier.get(writer, 0) for writer in earlier | later if earlier.get(writer) != later.get(writer)}


def _size_bytes(links: list[TrailStep]) -> int:
    return sum([SPLICE_BYTES + len(splice.replaced) for link in links for splice in link.step.splices])
