"""The changed documents of one folder.

A tag does not tell its folder until the document is opened. So all mirrors take from the tracker's one queue, and each
passes on what it finds to be another's. With one folder, no document is opened twice.
"""

from collections.abc import Callable

from soulchain.base.soul_paths import folder_of
from soulchain.base.work_queue import WorkQueue
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle
from soulchain.sync.replica.tracker import ChangeTracker


class FolderChanges:
    def __init__(
        self, folder: str, tracker: ChangeTracker, changes_of: Callable[[str], "FolderChanges | None"]
    ) -> None:
        self._folder = folder
        self._tracker = tracker
        self._changes_of = changes_of
        self._own: WorkQueue[bytes] = WorkQueue()

    @property
    def next_due_s(self) -> float:
        return min(self._own.next_due_s, self._tracker.queue.next_due_s)

    @property
    def sorted(self) -> int:
        """The backlog that is known to be this folder's."""
        return self._own.backlog

    @property
    def unsorted(self) -> int:
        """The backlog that may be any folder's."""
        return self._tracker.queue.backlog

    def take(self, now_s: float) -> DocumentHandle | None:
        """The next document that is due, unless it is for another mirror or cannot be read."""
        shared = self._tracker.queue
        is_urgent = shared.has_urgent(now_s)
        tag = shared.take(now_s) if is_urgent else self._own.take(now_s) or shared.take(now_s)
        if not (tag and (handle := self._tracker.open(tag))):
            return None
        if not _is_file(handle) or self.is_own(handle) or not (other := self._changes_of(folder_of(handle.path))):
            return handle
        other._own.add(tag, now_s) if is_urgent else other._own.add_to_backlog(tag)
        return None

    def is_own(self, handle: DocumentHandle) -> bool:
        """If not, it is a table, a forgotten file, or a file of a folder that this device does not mirror."""
        return _is_file(handle) and folder_of(handle.path) == self._folder


def _is_file(handle: DocumentHandle) -> bool:
    return bool(handle.path) and not handle.path.startswith(TABLE_PREFIX)
