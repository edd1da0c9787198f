"""From the folder to the soul: read one file, and record how it differs from the version that it came from."""

from collections.abc import Callable, Generator
from contextlib import closing, nullcontext, suppress
from hashlib import sha256

from msgspec.structs import replace

from soulchain.base.formatting import size_text
from soulchain.base.hashing import Hasher
from soulchain.base.work_queue import Jobs, NotYetError
from soulchain.sync.folder.deletions import Deletions
from soulchain.sync.folder.disk import Disk, Reading, Stat
from soulchain.sync.folder.file_index import FileEntry, FileIndex, is_racy, tick_ns
from soulchain.sync.folder.identity import Identities, is_identity
from soulchain.sync.folder.paths import RefusedError, check_path, check_size
from soulchain.sync.folder.recorder import Recorder
from soulchain.sync.folder.settling import LOOK_AGAIN_S, Settling
from soulchain.sync.folder.unflushed import Unflushed
from soulchain.sync.folder.unmatched import UnmatchedCopies
from soulchain.sync.folder.wipes import was_emptied
from soulchain.sync.replica import copies
from soulchain.sync.replica.folders import as_old_copy
from soulchain.sync.replica.guard import FrozenError, Guard
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import HEAD_BYTES, PartsByDigest, Replica
from soulchain_crdt import Blob, File, is_blob
from soulchain_crdt.copying import have_one_kind
from soulchain_protocol.bodies import PART_CONTENT_BYTES

OLD_COPY_BYTES_MAX = 256 << 10


class NoRoomError(RefusedError):
    """The store cannot take a large file now. To try would fill its disk, and so stop all other files too."""


class Reader:
    def __init__(
        self,
        disk: Disk,
        replica: Replica,
        guard: Guard,
        file_index: FileIndex,
        deletions: Deletions,
        recorder: Recorder,
        unmatched: UnmatchedCopies,
        unflushed: Unflushed,
    ) -> None:
        self._disk = disk
        self._replica = replica
        self._world = replica.world
        self._guard = guard
        self._file_index = file_index
        self._deletions = deletions
        self._recorder = recorder
        self._unmatched = unmatched
        self._unflushed = unflushed
        self._identities = Identities(disk, replica)
        self._settling = Settling(replica.world)
        self._jobs: Jobs[tuple[Blob, PartsByDigest]] = Jobs()
        self._unfinished: dict[str, list[bytes]] = {}  # by name, or a file that keeps changing would fill the store
        self.is_adopting = self.is_first_scan = False
        """Whether files that are new to us may be old copies, as when a device joins."""
        self.newcomers: Callable[[], list[str]] = list
        """Gives the names of the newest files, read or not."""

    def look(self, name: str, *, is_urgent: bool = False) -> FileEntry | None:
        """Bring the soul up to date with a file, and return its entry. Raises `NotYetError` until it is settled."""
        entry = self._file_index.get(name)
        if (stat := self._disk.stat(name)) is None:
            self._settling.forget(name)
            self._discard_unfinished(name)
            self._unmatched.discard(name)
            if entry and not entry.is_displaced:
                self._deletions.notice(entry)
            return None
        if (emptied := self._deletions.emptied.get(name)) and emptied.stat == stat:
            return None
        self._deletions.cancel(name)
        if entry and entry.stat == stat and not entry.is_racy and not entry.is_held:
            return entry
        if entry is None:
            check_path(name)
            if self._adopts(name):
                self._unmatched.require_history(name)
        check_size(stat.size)
        try:
            return self._read(name, entry, stat, is_urgent)
        except (FileNotFoundError, IsADirectoryError):
            raise NotYetError(0.01) from None  # it went just now

    def is_simply_new(self, path: str) -> bool:
        """Whether a file here could be nothing but the start of a document: no copy, no move and no proposal."""
        if self._file_index.get(path) or self._deletions.missing or self._adopts(path) or is_identity(path):
            return False
        return not (self._guard.is_frozen or self._guard.guards(path) or self._replica.open(path).applied)

    def abandon(self) -> None:
        """Give back the room of all files that were half read. No later reading could use their parts."""
        for name in list(self._unfinished):
            self._discard_unfinished(name)

    def is_present(self, path: str) -> None:
        """A scan has found the file unchanged."""
        self._deletions.cancel(path)
        if (entry := self._file_index.files.get(path)) and entry.is_held:
            self._file_index.put(replace(entry, is_held=False))

    def _read(self, name: str, entry: FileEntry | None, stat: Stat, is_urgent: bool) -> FileEntry | None:
        path, began_ns = entry.path if entry else name, self._world.clock_ns()
        reading = self._disk.read(name, HEAD_BYTES)
        is_raw = is_blob(reading.stat.size, reading.content)
        if not is_raw and reading.stat.size > HEAD_BYTES:
            reading = self._disk.read(name, reading.stat.size)
        if reading.stat != stat and (is_raw or len(reading.content) != reading.stat.size):
            raise NotYetError(0.01)
        stat = reading.stat
        self._settling.wait_for(name, path, entry, reading, is_urgent=is_urgent)
        content: bytes | Blob = reading.content
        parts: PartsByDigest = {}
        if is_raw:
            if is_racy(stat, began_ns):
                raise NotYetError(tick_ns(stat) / 1e9)  # rather than read a large file twice
            if entry is None:
                self._deletions.wait_for_source(stat)
            content, parts = self._jobs.result(
                name, stat, lambda: self._seal(name, entry, stat), self._world.steady_s()
            )
        digest = content.digest if isinstance(content, Blob) else sha256(content).digest()
        is_mode_changed = entry is None or entry.stat.is_executable != stat.is_executable
        file = File(content, stat.is_executable if is_mode_changed or not entry else entry.is_executable)
        if entry and (entry.digest, entry.is_executable) == (digest, file.executable):
            version = entry.version
        else:
            found = FileEntry(name, path, digest, file.executable, None, stat, is_racy=False)
            if entry and entry.stat.inode != stat.inode and self._read_departure(entry, file):
                entry = None
            if entry and was_emptied(entry, found, reading.content):
                if self._deletions.notice_emptied(found):
                    return None
            elif entry and entry.is_held:
                entry = replace(entry, version=None, old_copy=b"")  # its writer found nothing, and so removed nothing
            self._unflushed.add(name, stat)
            version = self._record(entry, found, reading, file, parts)
        is_saved_here = entry is None or entry.is_saved_here or entry.digest != digest
        entry = FileEntry(
            name, path, digest, file.executable, version, stat, is_racy(stat, began_ns), is_saved_here=is_saved_here
        )
        if version is None and isinstance(content, bytes) and len(content) <= OLD_COPY_BYTES_MAX:
            entry = replace(entry, old_copy=content)
        self._file_index.put(entry)
        self._unmatched.discard(name)
        return entry

    def _read_departure(self, old: FileEntry, successor: File) -> bool:
        """Record that a file was moved just before an unrelated one took its name. Returns whether it was.

        As an edit and a copy, the edit would follow another device's same move, and replace what was moved.
        """
        if old.is_displaced or old.is_held or self.is_adopting or self._guard.guards(old.path):
            return False
        for name in self.newcomers():
            with suppress(OSError, RefusedError):
                is_candidate = self._may_have_become(old, name) and self._deletions.is_unrelated(old, successor)
                if is_candidate and self._deletions.make_way(old, name, self.look):
                    return True
        return False

    def _may_have_become(self, old: FileEntry, name: str) -> bool:
        if known := self._file_index.get(name):
            has_its_bytes = known.digest == old.digest and known.is_saved_here and name != old.name
        else:
            has_its_bytes = (stat := self._disk.stat(name)) is not None and stat.size == old.stat.size
        return has_its_bytes and have_one_kind(old.path, name)

    def _adopts(self, path: str) -> bool:
        return self.is_adopting or path in self._unmatched

    def _record(
        self, entry: FileEntry | None, found: FileEntry, reading: Reading, file: File, parts: PartsByDigest
    ) -> Version | None:
        path = found.path
        if self._is_set_apart(path, entry, file):
            return None
        file = self._admit(path, entry, file)
        # An old copy of a file knows of no forget, whatever this device does.
        is_old_copy = self._adopts(path) or (entry and (entry.is_displaced or entry.version is None))
        with as_old_copy(self._replica, path) if is_old_copy else nullcontext():
            if entry:
                return self._recorder.edit(entry, file, parts, found.stat)
            if self._adopts(path) and self._replica.open(path).applied:
                return self._recorder.adopt(path, file, parts)
            if old := self._deletions.moved_file(path, found.digest, reading, file):
                return self._deletions.move(old, found, file, parts)
            return self._recorder.create(path, file, parts)

    def _is_set_apart(self, path: str, entry: FileEntry | None, file: File) -> bool:
        """A blank template, or another agent's identity, is offered to the owner and not merged."""
        if self._guard.is_frozen or (entry and entry.version is not None):
            return False
        if self._guard.guards(path) and self._guard.held.get(path):
            return False  # this rewords the proposal that the owner already has
        return self._identities.set_apart(path, file, is_adopting=self._adopts(path))

    def _admit(self, path: str, entry: FileEntry | None, file: File) -> File:
        if self._guard.is_frozen and not (self._adopts(path) and self._is_in_history(path, file)):
            self._guard.has_refused = True
            raise FrozenError
        if not self._guard.guards(path):
            return file
        base = entry and entry.version and self._replica.open_at(path, entry.version)
        if not base:
            base = self._replica.open(path)
            base = copies.closest_version(self._replica, base, file) if entry or self._adopts(path) else base
        is_from_folder, is_given = not (entry and entry.is_displaced), self.is_first_scan or self._adopts(path)
        return self._guard.admit(base, file, is_from_folder=is_from_folder, is_given=is_given) or file

    def _is_in_history(self, path: str, file: File) -> bool:
        return copies.closest_version(self._replica, self._replica.open(path), file).document.render() == file

    def _seal(
        self, name: str, entry: FileEntry | None, stat: Stat
    ) -> Generator[None, None, tuple[Blob, PartsByDigest]]:
        """A file that was only touched, moved or copied here has its parts in the store already."""
        path, store = entry.path if entry else name, self._replica.store
        self._discard_unfinished(name)
        if self._may_be_stored(path, entry, stat):
            digest = yield from self._hash(name, stat)
            if entry and entry.digest == digest and entry.stat.is_executable == stat.is_executable:
                return Blob(digest, stat.size), {}
            holders = filter(None, [path, self._deletions.holder_of(digest)])
            known = next(filter(None, (self._replica.open(each).parts_of.get(digest) for each in holders)), ())
            if known and all(map(store.has_part, known)):
                return Blob(digest, stat.size), {digest: known}
        self._require_room(name, stat, sealed_bytes=0)
        hasher, parts = Hasher(), self._unfinished.setdefault(name, [])
        with closing(self._disk.pieces(name, PART_CONTENT_BYTES)) as pieces:
            for part in self._replica.parts.put_each(hasher.passing(pieces)):
                parts.append(part)
                yield
                self._require_room(name, stat, len(parts) * PART_CONTENT_BYTES)  # others take room meanwhile
        if self._disk.stat(name) != stat or not all(map(store.has_part, parts)):  # a forget sweeps unlisted parts
            raise NotYetError(LOOK_AGAIN_S)
        del self._unfinished[name]
        return Blob(digest := hasher.digest(), stat.size), {digest: tuple(parts)}

    def _require_room(self, name: str, stat: Stat, sealed_bytes: int) -> None:
        if not self._replica.store.parts.has_room(stat.size - sealed_bytes):
            self._discard_unfinished(name)
            raise NoRoomError(
                f"The store's disk has no room for its {size_text(stat.size)}. Free some space there, or list the "
                "file in .soulignore."
            )

    def _discard_unfinished(self, name: str) -> None:
        if name in self._unfinished:
            self._jobs.cancel(name)
            self._replica.store.discard_parts(self._unfinished[name])
            del self._unfinished[name]

    def _may_be_stored(self, path: str, entry: FileEntry | None, stat: Stat) -> bool:
        if self._deletions.missing or (entry and entry.stat.size == stat.size):
            return True
        return stat.size in map(self._replica.store.content_bytes, self._replica.open(path).parts_of.values())

    def _hash(self, name: str, stat: Stat) -> Generator[None, None, bytes]:
        hasher = Hasher()
        with closing(self._disk.pieces(name, PART_CONTENT_BYTES)) as pieces:
            for _ in hasher.passing(pieces):
                yield
        if self._disk.stat(name) != stat:
            raise NotYetError(LOOK_AGAIN_S)
        return hasher.digest()
