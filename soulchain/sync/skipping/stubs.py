"""The documents that this device knows of and does not hold.

Stubs follow the rules of the live set, so that the ids here agree with those of a peer that holds the records. Losing
them is harmless: the next reconciliation brings them back.
"""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_protocol.messages import Facts, Skipped, Stub
from soulchain_protocol.reconcile import IdSet

STUBS_TABLE = "skipped documents"


class SkippedDocument(Struct, frozen=True, array_like=True, gc=False):
    facts: Facts
    stubs: tuple[Stub, ...]
    is_wanted: bool = False
    """Whether it has been asked for, and has yet to arrive whole. Peers then see that it is missing."""

    @property
    def is_file(self) -> bool:
        return self.facts.size is not None

    def has_replaced(self, stub: Stub) -> bool:
        return any(_beats(held, stub) for held in self.stubs)


def live_stubs(held: Iterable[Stub], added: Iterable[Stub]) -> tuple[Stub, ...]:
    live = list(held)
    for stub in added:
        if not any(_beats(each, stub) for each in live):
            live = [*(each for each in live if not _beats(stub, each)), stub]
    return tuple(live)


def _beats(one: Stub, other: Stub) -> bool:
    if one.position == other.position:
        return one.id <= other.id
    return any(writer == other.position[0] and counter >= other.position[1] for writer, counter in one.covers)


class Stubs:
    def __init__(self, local_state: LocalState) -> None:
        self._table = LocalTable(local_state, STUBS_TABLE, SkippedDocument)
        self._by_tag: dict[bytes, SkippedDocument] | None = None
        self._ids = IdSet()
        self._tally = Skipped(0, 0)
        local_state.database.on_rollback.append(self._doubt_memory)

    @property
    def by_tag(self) -> Mapping[bytes, SkippedDocument]:
        return self._loaded()

    @property
    def ids(self) -> IdSet:
        """Of the documents that are not wanted, as is the tally."""
        self._loaded()
        return self._ids

    @property
    def tally(self) -> Skipped:
        self._loaded()
        return self._tally

    def put(self, tag: bytes, document: SkippedDocument) -> None:
        old = self._loaded().get(tag)
        self._table.put(tag.hex(), document)
        if old:
            self._count(old, -1)
        self._loaded()[tag] = document
        self._count(document, 1)

    def remove(self, tag: bytes) -> None:
        old = self._loaded()[tag]
        self._table.remove(tag.hex())
        del self._loaded()[tag]
        self._count(old, -1)

    def _loaded(self) -> dict[bytes, SkippedDocument]:
        if self._by_tag is None:
            self._by_tag = {bytes.fromhex(name): document for name, document in self._table.items()}
            self._ids, self._tally = IdSet(), Skipped(0, 0)
            for document in self._by_tag.values():
                self._count(document, 1)
        return self._by_tag

    def _count(self, document: SkippedDocument, sign: int) -> None:
        if document.is_wanted:
            return
        for stub in document.stubs:
            (self._ids.add if sign > 0 else self._ids.discard)(stub.id)
        self._tally = Skipped(self._tally.documents + sign, self._tally.files + sign * document.is_file)

    def _doubt_memory(self) -> None:
        self._by_tag = None
