"""Recording what a file now holds, against the version that it came from."""

from soulchain.base.events import Emit, Event
from soulchain.sync.folder.disk import Stat
from soulchain.sync.folder.file_index import FileEntry
from soulchain.sync.replica import ancestry, copies
from soulchain.sync.replica.handle import DocumentHandle, Version, includes
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain.sync.replica.saves import Saves, merged_cleanly
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.store.records import CHANGED
from soulchain_crdt import File


class Recorder:
    """Each method returns the version that the file now equals, if there is one."""

    def __init__(self, replica: Replica, tracker: ChangeTracker, saves: Saves, emit: Emit) -> None:
        self._replica = replica
        self._tracker = tracker
        self._saves = saves
        self._emit = emit

    def edit(self, entry: FileEntry, file: File, parts: PartsByDigest, stat: Stat) -> Version | None:
        origin = entry.version
        self._emit(Event("saved", entry.path))
        if origin is not None and (base := self._replica.open_at(entry.path, origin)):
            is_open_log = entry.is_displaced and _only_grew(base.document.render(), file)
            return self._save(base, file, parts, is_base_known=is_open_log)
        if origin is not None and not includes((current := self._replica.open(entry.path)).version, origin):
            base = ancestry.surviving_base(self._replica, current, origin, file, stat.mtime_ns // 10**6)
            self._replica.save(base, file, parts)
            return dict(base.version)
        current = self._replica.open(entry.path)
        if origin is None and (merged := merged_cleanly(current, entry.old_copy, file)):
            version = self._save(current, merged, parts)
            return version if merged == file else None
        return self.adopt(entry.path, file, parts)

    def create(self, path: str, file: File, parts: PartsByDigest) -> Version | None:
        current = self._replica.open(path)
        self._emit(Event("saved", path))
        if current.applied and current.document.render():  # a peer made it too, and we have yet to write theirs
            if current.document.render() == file:
                return dict(current.version)
            current = copies.latest_without_file(self._replica, current)
        return self._save(current, file, parts)

    def delete(self, base: DocumentHandle) -> None:
        self._saves.delete(base)

    def adopt(self, path: str, file: File, parts: PartsByDigest) -> Version | None:
        return self._saves.adopt(path, file, parts)

    def _save(
        self, base: DocumentHandle, file: File, parts: PartsByDigest, *, is_base_known: bool = False
    ) -> Version | None:
        version = self._saves.save(base, file, parts, "folder", is_base_known=is_base_known)
        if version != self._replica.open(base.path).version:  # the file is behind, even if no record was made
            self._replica.store.mark(CHANGED, base.tag)
            self._tracker.notice([base.tag])
        return version


def _only_grew(old: File | None, new: File) -> bool:
    before = old.content if old else None
    return isinstance(before, bytes) and isinstance(new.content, bytes) and new.content.startswith(before)
