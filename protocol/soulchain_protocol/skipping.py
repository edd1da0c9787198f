"""What a session needs of a device that skips some documents (SPEC.md, "Skipping").

Of a skipped record a device keeps only a stub. Stubs are reconciled like records, so that no peer sends the record
again, but they are never sent, and the peer is told that they are no copy.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from soulchain_protocol.messages import Facts, Outline, Skipped, Stub
from soulchain_protocol.reconcile import IdSet, Ranges
from soulchain_protocol.records import Record

NOTHING, ATTACHMENTS, ANYTHING = range(3)
"""What a Hello says that its sender may skip."""

Describe = Callable[[bytes], Facts | None]
"""By a document's tag. None for one whose records are sent as they are."""


def stub_of(record: Record) -> Stub:
    return Stub(record.id, record.envelope.position, tuple(sorted(record.envelope.covers.items())))


class Selector(Protocol):
    @property
    def ids(self) -> IdSet:
        """Those of the stubs."""

    @property
    def tally(self) -> Skipped: ...

    def take_outlines(self, outlines: Sequence[Outline]) -> list[bytes]:
        """Keep stubs of what is skipped. Returns the ids of the other records, where they are not held."""

    def sift(self, records: Sequence[Record], *, is_from_keeper: bool) -> list[Record]:
        """Those of these verified records that are to be stored."""


class Known:
    """The ids of the records that a node holds, and of those that it has skipped."""

    def __init__(self, held: IdSet, selector: Selector | None) -> None:
        self._held = held
        self._selector = selector

    def __contains__(self, record_id: bytes) -> bool:
        return record_id in self._held or (self._selector is not None and record_id in self._selector.ids)

    def snapshot(self) -> Ranges:
        held = self._held.snapshot()
        return Ranges(sorted(held.ordered + self._selector.ids.snapshot().ordered)) if self._selector else held
