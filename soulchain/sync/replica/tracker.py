"""What happens to a document after it changes: note what needs the user's attention, and keep its history short.

The store marks a document in the same transaction as any new record, so a crash cannot make us skip one.
"""

from collections.abc import Callable, Iterator

from soulchain.base.events import Emit, Event
from soulchain.base.soul_paths import inner_of
from soulchain.base.work_queue import WorkQueue
from soulchain.layout import PROPOSED
from soulchain.sync.replica import retention
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.lifetimes import drop_own_deleted_content
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.records import CHANGED
from soulchain_crdt import Document

URGENT_DOCUMENTS_MAX = 16
REMARKS_MAX = 20
CONFLICTED = "conflicted"
FAULTY = "faulty"
"""A file under this folder proposes the same file without it. It is the name of their mark too."""
REMARKED = "remarked"


class ChangeTracker:
    def __init__(self, replica: Replica, emit: Emit) -> None:
        self._replica = replica
        self._store = replica.store
        self._emit = emit
        self.queue: WorkQueue[bytes] = WorkQueue()
        """Changed documents. A mirror takes them if there is one, and calls `finish` once it has caught up."""
        self.vet: Callable[[DocumentHandle], DocumentHandle] = lambda handle: handle
        """Gets to erase a document before anything else is done with it."""
        self.remark: Callable[[DocumentHandle], str] = lambda handle: ""
        """What a feature has to say of a document, if anything. It is asked at each change, so it must be quick."""
        self._marked: dict[str, set[bytes]] = {}
        replica.store.on_release.append(self._unmark)
        self.reload()

    def reload(self) -> None:
        self._marked = {name: set(self._store.marked(name)) for name in (CONFLICTED, FAULTY, PROPOSED, REMARKED)}
        for tag in self._store.marked(CHANGED):
            self.queue.add_to_backlog(tag)

    def notice(self, tags: list[bytes]) -> None:
        for tag in tags:
            if len(tags) <= URGENT_DOCUMENTS_MAX:
                self.queue.add(tag, self._replica.world.steady_s())
            else:
                self.queue.add_to_backlog(tag)

    def open(self, tag: bytes) -> DocumentHandle | None:
        if (handle := self._replica.open_tag(tag)) is None:
            # Unless its records were all dropped, it stays marked as changed for a release that can read them.
            has_records = bool(self._store.of_document(tag))
            self._mark(FAULTY, tag, has_records)
            self._store.mark(CHANGED, tag, has_records)
            return None
        return self.vet(handle)

    def finish(self, handle: DocumentHandle) -> None:
        self._store.mark(CHANGED, handle.tag, bool(handle.fault))
        self._mark(FAULTY, handle.tag, bool(_fault_of(handle)))
        self._mark(PROPOSED, handle.tag, inner_of(handle.path).startswith(PROPOSED) and bool(handle.document.render()))
        self._mark(REMARKED, handle.tag, bool(self.remark(handle)))
        self.list_conflicts(handle)
        retention.fold_if_long(self._replica, handle)

    def finish_without_file(self, handle: DocumentHandle) -> None:
        """No mirror here has the document, but this device may have deleted its file through the API."""
        drop_own_deleted_content(self._replica, handle)
        self.finish(handle)

    def list_conflicts(self, handle: DocumentHandle) -> None:
        """Part of `finish`, which need not wait for a file that cannot be written."""
        is_conflicted = isinstance(handle.content, Document) and bool(handle.content.conflicts())
        if self._mark(CONFLICTED, handle.tag, is_conflicted) and is_conflicted:
            self._emit(Event("conflict", handle.path))

    def conflicted(self) -> list[DocumentHandle]:
        return self._with_mark(CONFLICTED)

    def proposed(self) -> list[DocumentHandle]:
        return self._with_mark(PROPOSED)

    def remarks(self) -> Iterator[tuple[str, str]]:
        """A few paths, each with its remark, and then how many more there are."""
        tags = sorted(self._marked[REMARKED])
        for handle in filter(None, map(self._replica.open_tag, tags[:REMARKS_MAX])):
            if remark := self.remark(handle):
                yield handle.path, remark
        if more := len(tags[REMARKS_MAX:]):
            yield "", f"There are such notices for {more:,} more files."

    def faults(self) -> Iterator[tuple[str, str]]:
        """Paths, each with what is wrong with its document."""
        unreadable = 0
        for tag in self._marked[FAULTY]:
            if (handle := self._replica.open_tag(tag)) is None:
                unreadable += 1
            elif fault := _fault_of(handle):
                yield handle.path, fault
        if unreadable:
            yield "", f"{unreadable} documents cannot be read by this release, and are kept. Upgrade soulchain here."

    def _with_mark(self, name: str) -> list[DocumentHandle]:
        return sorted(filter(None, map(self._replica.open_tag, self._marked[name])), key=lambda handle: handle.path)

    def _unmark(self, tag: bytes) -> None:
        for tags in self._marked.values():
            tags.discard(tag)

    def _mark(self, name: str, tag: bytes, is_set: bool) -> bool:
        """Returns whether that is news."""
        if is_set == (tag in self._marked[name]):
            return False
        self._store.mark(name, tag, is_set)
        self._marked[name] ^= {tag}
        return True


def _fault_of(handle: DocumentHandle) -> str | None:
    caveat = handle.content.caveat() if isinstance(handle.content, Document) else None
    return handle.fault or (caveat and f"{caveat[0].upper()}{caveat[1:].rstrip('.')}.")
