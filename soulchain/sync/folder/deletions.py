"""Files that are missing or emptied, and whether that was meant.

Absence is weak evidence. It counts only after a pause, since editors save by deleting and recreating. A wipe is held
until the user confirms or restores. A file that turns up elsewhere has moved.
"""

from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from soulchain.base.events import Emit, Event
from soulchain.base.work_queue import NotYetError
from soulchain.sync.folder.disk import Reading, Stat
from soulchain.sync.folder.file_index import FileEntry, FileIndex
from soulchain.sync.folder.moves import is_copied, is_renamed, keeps_nothing
from soulchain.sync.folder.recorder import Recorder
from soulchain.sync.folder.wipes import is_wipe
from soulchain.sync.replica import copies, moving
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import DocumentHandle, Version
from soulchain.sync.replica.lifetimes import drop_deleted_content
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain.sync.store.local_state import LocalTable
from soulchain.sync.store.records import CHANGED
from soulchain_crdt import File
from soulchain_crdt.copying import have_one_kind

GRACE_S = 1.0
PATIENCE_S = 30.0
POSTPONE_S = 0.1
COPY_WINDOW_S = 60.0


class Deletions:
    def __init__(
        self,
        replica: Replica,
        guard: Guard,
        file_index: FileIndex,
        recorder: Recorder,
        hold: LocalTable[bool],
        emit: Emit,
    ) -> None:
        self._replica = replica
        self._world = replica.world
        self._guard = guard
        self._file_index = file_index
        self._recorder = recorder
        self._emit = emit
        self._hold = hold
        self._meant: dict[str, Stat] = {}  # emptied files that are to be read as any other save
        self._bystanders: dict[bytes, list[str]] | None = None  # the files that are there, by digest, once asked for
        self._not_before_s = -inf
        self.missing: dict[str, float] = {}  # since when, in the order in which they went; the emptied are among them
        self.emptied: dict[str, FileEntry] = {}  # as found, while the file index keeps them as they were
        self.is_held = bool(self._hold.get("deletions"))
        self._start_batch()

    @property
    def due_s(self) -> float:
        """When to decide: once files have stopped going, so that they are judged together."""
        if not self.missing or (self.is_held and self._file_index.files[next(reversed(self.missing))].is_held):
            return inf
        quiet_s = max(next(reversed(self.missing.values())) + GRACE_S, self._not_before_s)
        return quiet_s if self.is_held else min(quiet_s, self._began_s + PATIENCE_S)

    @property
    def held(self) -> list[str]:
        return sorted(self.missing) if self.is_held else []

    def notice(self, entry: FileEntry) -> None:
        """The file is not there."""
        self.emptied.pop(entry.path, None)
        self.missing.setdefault(entry.path, self._world.steady_s())
        self._by_inode[entry.stat.inode] = entry.path
        self._by_digest.setdefault(entry.digest, set()).add(entry.path)

    def notice_emptied(self, found: FileEntry) -> bool:
        """Returns whether that must wait to be judged."""
        if self._meant.get(found.path) == found.stat:
            return False
        self.missing.setdefault(found.path, self._world.steady_s())
        self.emptied[found.path] = found
        return True

    def cancel(self, path: str) -> None:
        """The file is there after all, or is no longer ours to judge."""
        if self.missing.pop(path, None) is not None:
            self.emptied.pop(path, None)
            if not self.missing:
                self._start_batch()

    def postpone(self) -> bool:
        """A new file is yet to be read, and may be a missing one. Returns False once that has taken too long."""
        self._not_before_s = self._world.steady_s() + POSTPONE_S
        return self._world.steady_s() < self._began_s + PATIENCE_S

    def may_return_as(self, path: str) -> bool:
        """Whether an editor may be about to save a file whose name a disk that ignores case takes for this one."""
        folded = path.casefold()
        return not self.is_held and any(each.casefold() == folded for each in self.missing)

    def holder_of(self, digest: bytes) -> str | None:
        """A missing file that held exactly these bytes."""
        return next(iter(self._by_digest.get(digest, ())), None)

    def wait_for_source(self, stat: Stat) -> None:
        """Raises `NotYetError` if this new file may be a missing one, at whose path an editor may still save."""
        self._wait_for(self._by_inode.get(stat.inode))

    def moved_file(self, path: str, digest: bytes, reading: Reading, file: File) -> FileEntry | None:
        """The missing file that this new one is, if any. Raises `NotYetError` until that is clear."""
        old = self._absent(self._sources.get(path)) or self._source_of(digest, reading)
        if not (old and self._as_seen(old)):
            return None
        self._sources[path] = old.path  # the evidence may not outlast the next save
        self._wait_for(old.path)
        return None if self._replica.open(path).document.render() == file else old  # a peer may have made the same move

    def move(self, old: FileEntry, found: FileEntry, file: File, parts: PartsByDigest) -> Version | None:
        """Returns the version that the file equals. Both halves are one transaction, so peers hear of them together."""
        source = self._as_seen(old)
        is_edited = found.digest != old.digest and have_one_kind(old.path, found.path)
        if is_edited and self._guard.leaves_axioms(source or self._replica.open(old.path), file):
            # It may have been saved from an old copy before it moved. What that copy lacks follows as a late change.
            version = self._recorder.edit(old, file, parts, found.stat)
            source = self._replica.open_at(old.path, version) if version else None
        target = self._replica.open(found.path)
        target = copies.latest_without_file(self._replica, target) if target.document.render() else target
        self._emit(Event("saved", found.path))
        self._move(source or self._replica.open(old.path), target)
        if not source:
            return self._recorder.adopt(found.path, file, parts)
        self._replica.save(target, file, parts)
        return dict(target.version)

    def make_way(self, old: FileEntry, to: str, read: Callable[[str], object]) -> bool:
        """Judge a new file as if this one had long been missing. Returns whether it has moved there."""
        self.missing[old.path] = self._world.steady_s() - 2 * GRACE_S
        self.notice(old)
        try:
            read(to)
            self._bystanders = None
            if old.path in self.missing and (twin := self._recent_twin(old)) and twin.is_saved_here:
                self._delete_original(old, twin)
            return old.path not in self.missing
        finally:
            self.cancel(old.path)

    def is_unrelated(self, old: FileEntry, file: File) -> bool:
        """Whether the file keeps nothing of the old one, as after the rotation of a log."""
        before = (seen := self._as_seen(old)) and seen.document.render()
        return bool(before and keeps_nothing(old.path, before, file))

    def decide(self) -> list[str]:
        """Returns the files to read again. The caller has just seen the marker, and that the rest are still missing."""
        self._bystanders = None
        for old in [old for path in self.missing if (old := self._absent(path)) and not old.is_held]:
            if twin := self._recent_twin(old):
                self._delete_original(old, twin)
        survivors = (
            path for path in self._file_index.files if path not in self.missing and not self._is_newcomer(path)
        )
        if not self.is_held and not is_wipe(self.missing, self.emptied, self._file_index.files, survivors):
            return self._let_through()
        self._set_hold(is_held=True)
        for entry in (self._file_index.files[path] for path in self.missing):
            if not entry.is_held:
                self._file_index.put(replace(entry, is_held=True))
        return []

    def lift_empty_hold(self) -> None:
        """The caller has scanned the whole folder."""
        if self.is_held and not self.held:
            self._set_hold(is_held=False)

    def confirm(self) -> list[str]:
        """Returns the files to read again."""
        self._set_hold(is_held=False)
        return self._let_through()

    def restore(self) -> None:
        for path in self.held:
            if found := self.emptied.get(path):
                self._file_index.put(found)  # it stands for no version, so the mirror writes over it
            else:
                self._file_index.remove(path)
            self._replica.store.mark(CHANGED, self._replica.keys.tag(path))
            self.cancel(path)
        self._set_hold(is_held=False)

    def follow_move(self, handle: DocumentHandle) -> None:
        """Leave in a document only what belongs at its path: not what was moved away, nor what was deleted."""
        moving.carry_late_changes(self._replica, handle)
        drop_deleted_content(self._replica, handle)

    @property
    def _began_s(self) -> float:
        return next(iter(self.missing.values()), inf)

    def _start_batch(self) -> None:
        self._by_inode: dict[int, str] = {}
        self._by_digest: dict[bytes, set[str]] = {}
        self._sources: dict[str, str] = {}  # by the new path
        self._moved_to: set[str] = set()
        self._bystanders = None

    def _absent(self, path: str | None) -> FileEntry | None:
        return self._file_index.files[path] if path in self.missing and path not in self.emptied else None

    def _is_newcomer(self, path: str) -> bool:
        """Whether the file came while the others went, and is not just one of them under a new name."""
        return path not in self._moved_to and self._file_index.arrivals_s.get(path, -inf) >= self._began_s

    def _wait_for(self, path: str | None) -> None:
        if (remaining_s := self.missing.get(path or "", -inf) + GRACE_S - self._world.steady_s()) > 0:
            raise NotYetError(remaining_s)

    def _source_of(self, digest: bytes, reading: Reading) -> FileEntry | None:
        if (old := self._absent(self._by_inode.get(reading.stat.inode))) and is_renamed(old, digest, reading):
            return old
        old = self._absent(self.holder_of(digest))
        if not old or len(self._by_digest[digest]) > 1 or self._files_with(digest):
            return None
        return old if (source := self._as_seen(old)) and is_copied(old, source, reading.stat) else None

    def _files_with(self, digest: bytes) -> list[str]:
        if self._bystanders is None:
            self._bystanders = {}
            for path, entry in self._file_index.files.items():
                if path not in self.missing:
                    self._bystanders.setdefault(entry.digest, []).append(path)
        return self._bystanders.get(digest, [])

    def _recent_twin(self, old: FileEntry) -> FileEntry | None:
        """A file with the same bytes that came after this one did, and no earlier than shortly before it went."""
        twins, arrivals_s = self._files_with(old.digest), self._file_index.arrivals_s
        since_s = max(arrivals_s.get(old.path, -inf) + GRACE_S, self.missing[old.path] - COPY_WINDOW_S)
        if not twins or (came_s := arrivals_s.get(twins[-1], -inf)) < since_s:
            return None
        twin = self._file_index.files[twins[-1]]
        # One that a peer's move brought afterwards was not there when the user deleted this one.
        return twin if twin.is_saved_here or came_s <= self.missing[old.path] else None

    def _delete_original(self, old: FileEntry, twin: FileEntry) -> None:
        """If `twin` is a copy that was made here and read before `old` was missed, this makes it a move."""
        source, target = self._as_seen(old), self._replica.open(twin.path)
        is_only = len(self._files_with(old.digest)) == len(self._by_digest[old.digest]) == 1
        is_untouched = twin.version == target.version and not target.moved_from
        is_ours = is_untouched and target.applied[-1].author == self._replica.device.public_key
        if source and is_only and is_ours and is_copied(old, source, twin.stat):
            self._move(source, target)
            self._file_index.put(replace(twin, version=dict(target.version)))
        else:
            # A peer that has moved the file there must not take this for a deletion of what it moved.
            self._moved_to.add(twin.path)
            self._delete(old.path, source, (target.tag, {}))

    def _let_through(self) -> list[str]:
        self._meant = {path: found.stat for path, found in self.emptied.items()}
        for path in list(self.missing):
            if path in self._meant:
                self._file_index.put(replace(self._file_index.files[path], is_held=False))
                self.cancel(path)
            else:
                self._delete(path, self._as_seen(self._file_index.files[path]))
        return list(self._meant)

    def _as_seen(self, entry: FileEntry) -> DocumentHandle | None:
        """The version that the user saw. Deleting any other could take an edit that they never did."""
        if self._guard.is_frozen or entry.version is None:
            return None
        return self._replica.open_at(entry.path, entry.version)

    def _move(self, source: DocumentHandle, target: DocumentHandle) -> None:
        moving.bring(self._replica, source, target)
        self._moved_to.add(target.path)
        self._delete(source.path, source, (target.tag, target.version))

    def _delete(self, path: str, base: DocumentHandle | None, moved_to: tuple[bytes, Version] | None = None) -> None:
        if base is None:
            self._replica.store.mark(CHANGED, self._replica.keys.tag(path))  # so the file comes back
        elif self._guard.admit(base, None, is_from_folder=True) is None:
            moving.leave(self._replica, base, *moved_to) if moved_to else self._recorder.delete(base)
            self._emit(Event("deleted", path))
        self._file_index.remove(path)
        self.cancel(path)

    def _set_hold(self, *, is_held: bool) -> None:
        self._hold.put("deletions", is_held)
        self.is_held = is_held
