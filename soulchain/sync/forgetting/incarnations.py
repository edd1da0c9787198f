"""The files that one path has held. A file that is made after another was deleted there is a new incarnation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from math import inf
from typing import NamedTuple

from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import Blob
from soulchain_protocol.records import Position


class Step(NamedTuple):
    change: OpenedRecord
    digest: bytes
    """Of the content that it left or deleted. Empty for a blank file, which proves nothing."""

    @property
    def clock_ms(self) -> int:
        return self.change.body.clock or self.change.body.time


@dataclass(eq=False)
class Incarnation:
    path: str
    steps: list[Step] = field(default_factory=list)
    deletions: list[Step] = field(default_factory=list)
    """There are several if a concurrent edit brought the file back."""
    end: tuple[Position, ...] = ()
    """What a record follows if its author knew that the file had gone. Empty while it is there."""


def incarnations(replica: Replica, handle: DocumentHandle) -> list[Incarnation]:
    """Oldest first."""
    found: list[Incarnation] = []
    digest = b""
    for change, past in _steps(replica, handle):
        file = past.document.render()
        if not found or (file and found[-1].end and change.id in following(past.applied, found[-1].end)):
            found.append(Incarnation(handle.path))
        current, is_checkpoint = found[-1], change.envelope.is_checkpoint
        if file or is_checkpoint:
            digest = digest_of(file.content if file else past.document.contents()[0])
        current.steps.append(step := Step(change, digest))
        if file:
            current.end = ()
        elif not current.end:
            current.deletions.append(step)
            current.end = change.body.follows if is_checkpoint else (change.envelope.position,)
    return found


def contents(replica: Replica, handle: DocumentHandle) -> Iterator[tuple[OpenedRecord, bytes | Blob]]:
    """All that the document held after each change."""
    for change, past in _steps(replica, handle):
        yield from ((change, content) for content in held_by(past))


def held_by(handle: DocumentHandle) -> list[bytes | Blob]:
    return [*handle.document.contents(), *handle.document.blobs()]


def following(changes: Iterable[OpenedRecord], positions: tuple[Position, ...]) -> set[bytes]:
    """The ids of the changes whose authors had one of these records. The changes are in causal order."""
    found, first = set(), dict(positions)
    for change in changes:
        envelope = change.envelope
        known = (*change.body.follows, *envelope.covers.items(), (envelope.writer, envelope.counter - 1))
        if any(counter >= first.get(writer, inf) for writer, counter in known):
            found.add(change.id)
            first.setdefault(*envelope.position)
    return found


def digest_of(content: bytes | Blob) -> bytes:
    if isinstance(content, Blob):
        return content.digest
    return sha256(content).digest() if content.strip() else b""


def _steps(replica: Replica, handle: DocumentHandle) -> Iterator[tuple[OpenedRecord, DocumentHandle]]:
    if len(handle.applied) == 1:
        yield handle.applied[0], handle
        return
    past = replica.empty(handle.path, handle.tag)
    for change in list(handle.applied):
        past.feed([change])
        yield change, past
