"""What happens to a document after it changes: note what needs the user's attention, and keep its history short.

The store marks a document in the same transaction as any new record, so a crash cannot make us skip one.
"""

from collections.abc import Callable, Iterator

from soulchain.agenda import Agenda
from soulchain.events import Emit, Event
from soulchain.replica import retention
from soulchain.replica.replay import Replay
from soulchain.replica.replica import Replica
from soulchain.store.records import CHANGED
from soulchain_crdt import Document

URGENT_DOCUMENTS_MAX = 16
CONFLICTED = "conflicted"
FAULTY = "faulty"
PROPOSED = "proposed/"
"""A file under this folder proposes the same file without it. It is the name of their mark too."""


class Review:
    def __init__(self, replica: Replica, emit: Emit) -> None:
        self._replica = replica
        self._store = replica.store
        self._emit = emit
        self.agenda: Agenda[bytes] = Agenda()
        """Changed documents. The mirror takes them if there is one, and calls `finish` once it has caught up."""
        self.vet: Callable[[Replay], Replay] = lambda replay: replay
        """Gets to erase a document before anything else is done with it."""
        self._marked: dict[str, set[bytes]] = {}
        self.reload()

    def reload(self) -> None:
        self._marked = {name: set(self._store.marked(name)) for name in (CONFLICTED, FAULTY, PROPOSED)}
        for tag in self._store.marked(CHANGED):
            self.agenda.add_to_backlog(tag)

    def notice(self, tags: list[bytes]) -> None:
        for tag in tags:
            if len(tags) <= URGENT_DOCUMENTS_MAX:
                self.agenda.add(tag, self._replica.world.steady_s())
            else:
                self.agenda.add_to_backlog(tag)

    def open(self, tag: bytes) -> Replay | None:
        if (replay := self._replica.open_tag(tag)) is None:
            # Unless its records were all dropped, it stays marked as changed for a release that can read them.
            has_records = bool(self._store.of_document(tag))
            self._mark(FAULTY, tag, has_records)
            self._store.mark(CHANGED, tag, has_records)
            return None
        return self.vet(replay)

    def finish(self, replay: Replay) -> None:
        self._store.mark(CHANGED, replay.tag, bool(replay.fault))
        self._mark(FAULTY, replay.tag, bool(_fault_of(replay)))
        self._mark(PROPOSED, replay.tag, replay.path.startswith(PROPOSED) and bool(replay.document.render()))
        self.list_conflicts(replay)
        retention.fold_if_long(self._replica, replay)

    def list_conflicts(self, replay: Replay) -> None:
        """Part of `finish`, which need not wait for a file that cannot be written."""
        is_conflicted = isinstance(replay.content, Document) and bool(replay.content.conflicts())
        if self._mark(CONFLICTED, replay.tag, is_conflicted) and is_conflicted:
            self._emit(Event("conflict", replay.path))

    def conflicted(self) -> list[Replay]:
        return self._with_mark(CONFLICTED)

    def proposed(self) -> list[Replay]:
        return self._with_mark(PROPOSED)

    def faults(self) -> Iterator[tuple[str, str]]:
        """Paths, each with what is wrong with its document."""
        unreadable = 0
        for tag in self._marked[FAULTY]:
            if (replay := self._replica.open_tag(tag)) is None:
                unreadable += 1
            elif fault := _fault_of(replay):
                yield replay.path, fault
        if unreadable:
            yield "", f"{unreadable} documents cannot be read by this release, and are kept. Upgrade soulchain here."

    def _with_mark(self, name: str) -> list[Replay]:
        return sorted(filter(None, map(self._replica.open_tag, self._marked[name])), key=lambda replay: replay.path)

    def _mark(self, name: str, tag: bytes, is_set: bool) -> bool:
        """Returns whether that is news."""
        if is_set == (tag in self._marked[name]):
            return False
        self._store.mark(name, tag, is_set)
        self._marked[name] ^= {tag}
        return True


def _fault_of(replay: Replay) -> str | None:
    caveat = replay.content.caveat() if isinstance(replay.content, Document) else None
    return replay.fault or (caveat and f"{caveat[0].upper()}{caveat[1:].rstrip('.')}.")
