"""One file through time. History is the signed records themselves, replayed in the order that all devices share."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Literal

from rapidfuzz.distance import Indel

from soulchain.base.jobs import Job
from soulchain.features.history.api import Difference
from soulchain.sync.patches import lines_of, patch
from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord, causal_order
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import File

Step = tuple[OpenedRecord, File | None, File | None]
"""A change, with the file before and after it."""


def change_id(change: OpenedRecord) -> str:
    return change.id[:6].hex()


def clock_ms(change: OpenedRecord) -> int:
    """When its author's clock said that it was made."""
    return change.body.time if change.body.clock is None else change.body.clock


def in_order(handle: DocumentHandle) -> list[OpenedRecord]:
    return sorted(handle.applied, key=causal_order)


def steps(replica: Replica, handle: DocumentHandle, skip: int = 0) -> Iterator[Step]:
    """The first `skip` changes are applied without being shown."""
    changes, past = in_order(handle), replica.empty(handle.path, handle.tag)
    past.feed(changes[:skip])
    before = past.document.render()
    for change in islice(changes, skip, None):
        past.feed([change])
        yield change, before, (after := past.document.render())
        before = after


def earliest_ms(handle: DocumentHandle) -> int | None:
    """Before this the file's past is folded away. None if it is whole."""
    return max((change.body.time for change in handle.applied if change.envelope.is_checkpoint), default=None)


def as_of(replica: Replica, handle: DocumentHandle, at_ms: int) -> DocumentHandle | None:
    """None if the history does not reach back that far."""
    if (earliest := earliest_ms(handle)) is not None and at_ms < earliest:
        return None
    return _with_only(
        replica, handle, [each for each in handle.applied if each.envelope.is_checkpoint or clock_ms(each) <= at_ms]
    )


def just_after(replica: Replica, handle: DocumentHandle, change: OpenedRecord) -> DocumentHandle:
    earlier = list(takewhile(lambda each: each.id != change.id, in_order(handle)))
    return _with_only(replica, handle, [*earlier, change])


def line_counts(before: File | None, after: File | None) -> tuple[int, int]:
    """How many lines were added, and how many removed."""
    old, new = lines_of(before) or [], lines_of(after) or []
    kept = Indel.similarity(old, new) // 2
    return len(new) - kept, len(old) - kept


def authorship(history: Iterator[Step]) -> Job[list[tuple[str, OpenedRecord]]]:
    """Each line of the last version, with the change that brought it."""
    lines, origins = list[str](), list[OpenedRecord]()
    for change, _, file in history:
        new = lines_of(file) or []
        brought = [change] * len(new)
        for old_at, new_at, size in Indel.opcodes(lines, new).as_matching_blocks():
            brought[new_at : new_at + size] = origins[old_at : old_at + size]
        lines, origins = new, brought
        yield None
    return list(zip(lines, origins, strict=True))


def difference(path: str, before: File | None, after: File | None) -> Difference | None:
    if before == after:
        return None
    action: Literal["created", "edited", "deleted"] = (
        "edited" if before and after else "created" if after else "deleted"
    )
    return Difference(path, action, patch(path, before, after))


def _with_only(replica: Replica, handle: DocumentHandle, changes: Sequence[OpenedRecord]) -> DocumentHandle:
    if len(changes) == len(handle.applied):
        return handle
    past = replica.empty(handle.path, handle.tag)
    past.feed(changes)
    return past
