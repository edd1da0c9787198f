"""One document, rebuilt from its records.

A record is applied only after all that it follows, because Yjs can stall for good on updates out of order. An update
that makes no sense counts as an empty change on every device alike, so that the records after it still apply.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain_crdt import BadUpdateError, Blob, Document, File, Table
from soulchain_protocol.bodies import Body
from soulchain_protocol.errors import RecordError
from soulchain_protocol.records import Envelope, Position

Version = dict[bytes, int]
"""A state of one document: for each writer, how many of its records are in it."""

PENDING_MAX = 4096
TABLE_PREFIX = "/"  # no file's path can start with it


class PartLostError(Exception):
    """A part was damaged. The store has dropped the records that list it, so that a peer sends them again."""


class OpenedRecord(Struct, frozen=True, gc=False):
    """A record, opened."""

    id: bytes
    envelope: Envelope
    body: Body

    @property
    def author(self) -> bytes:
        return self.body.author or self.envelope.author

    def is_part_of(self, version: Version) -> bool:
        """Whether that version includes the record, or all that it stands in for."""
        envelope = self.envelope
        return envelope.is_within(version) or (envelope.is_checkpoint and includes(version, dict(self.body.follows)))


def includes(version: Version, other: Version) -> bool:
    return all(version.get(writer, 0) >= counter for writer, counter in other.items())


class DocumentHandle:
    def __init__(self, path: str, tag: bytes, client_id: int, update_of: Callable[[OpenedRecord], bytes]) -> None:
        self.path = path
        self.tag = tag
        self.content = Table(client_id) if path.startswith(TABLE_PREFIX) else Document(path, client_id)
        self.version: Version = {}
        self.time_ms = 0
        self.applied: list[OpenedRecord] = []
        self.pending: list[OpenedRecord] = []
        self.has_overflowed = False
        """Whether more records wait than `pending` holds, so that further ones must be read from the store."""
        self.parts_of: dict[bytes, tuple[bytes, ...]] = {}
        self.fault = ""
        self.size_bytes = 0
        self._heads: Version = {}
        self._update_of = update_of

    @property
    def document(self) -> Document:
        assert isinstance(self.content, Document), "callers tell files from tables by their path"
        return self.content

    @property
    def table(self) -> Table:
        assert isinstance(self.content, Table), "callers tell files from tables by their path"
        return self.content

    @property
    def heads(self) -> tuple[Position, ...]:
        """The records that no other follows. Everything applied is one of them, or behind one."""
        return tuple(sorted(self._heads.items()))

    @property
    def is_deleted(self) -> bool:
        return isinstance(self.content, Document) and not self.content.saves()

    @property
    def moved_from(self) -> tuple[str, ...]:
        """The paths from which a file was moved here."""
        return tuple(sorted({path for change in self.applied for path in change.body.moved_from}))

    def feed(self, changes: Iterable[OpenedRecord]) -> None:
        for _ in self.steps(changes):
            pass

    def steps(self, changes: Iterable[OpenedRecord]) -> Iterator[OpenedRecord]:
        """Apply all that can be applied, pausing after each."""
        queue = sorted([*self.pending, *changes], key=causal_order)
        while True:
            self.pending = []
            for change in queue:
                if change.envelope.is_within(self.version):
                    continue
                if not self._is_ready(change):
                    self.pending.append(change)
                    continue
                self._apply(change)
                yield change
            if len(self.pending) in (0, len(queue)):
                self.has_overflowed |= len(self.pending) > PENDING_MAX
                del self.pending[PENDING_MAX:]
                return
            queue = self.pending

    def note(self, change: OpenedRecord, update_bytes: int) -> None:
        """Count a change that `content` already holds."""
        envelope, follows = change.envelope, dict(change.body.follows)
        if envelope.is_checkpoint:
            # A checkpoint only stands in for what it covers: later records follow those, and never the checkpoint.
            covers = envelope.covers
            new_heads = {w: n for w, n in follows.items() if self.version.get(w, 0) < n <= covers.get(w, 0)}
            behind = {writer: n - (follows.get(writer) == n) for writer, n in envelope.covers.items()}
        else:
            new_heads, behind = dict([envelope.position]), follows
        self._heads = {writer: n for writer, n in self._heads.items() if n > behind.get(writer, 0)} | new_heads
        for writer, counter in (*envelope.covers.items(), envelope.position):
            self.version[writer] = max(counter, self.version.get(writer, 0))
        self.time_ms = max(self.time_ms, change.body.time)
        self.parts_of |= change.body.attached_parts(envelope)
        self.applied.append(change)
        self.size_bytes += update_bytes

    def needed_parts(self) -> dict[bytes, tuple[bytes, ...]]:
        """The attachments that the state refers to. A table does so by a digest in hex, anywhere in a value."""
        if isinstance(self.content, Document):
            digests = {blob.digest for blob in self.content.blobs()}
        else:
            digests = set(map(bytes.fromhex, re.findall("[0-9a-f]{64}", " ".join(self.content.items().values()))))
        return {digest: self.parts_of[digest] for digest in sorted(digests & self.parts_of.keys())}

    def parts_for(self, file: File | None) -> dict[bytes, tuple[bytes, ...]]:
        """What a record must list in order to bring one of this document's files into another."""
        digest = file.content.digest if file and isinstance(file.content, Blob) else b""
        return {digest: self.parts_of[digest]} if digest in self.parts_of else {}

    def latest_author(self, other_than: bytes) -> bytes:
        authors = (change.author for change in reversed(self.applied))
        return next((author for author in authors if author != other_than), other_than)

    def _is_ready(self, change: OpenedRecord) -> bool:
        envelope = change.envelope
        needs = (*change.body.follows, (envelope.writer, envelope.counter - 1))
        return envelope.is_checkpoint or all(self.version.get(writer, 0) >= counter for writer, counter in needs)

    def _apply(self, change: OpenedRecord) -> None:
        update = b""
        try:
            self.content.apply(update := self._update_of(change))
        except (RecordError, BadUpdateError) as error:
            self.fault = f"A change from device {change.envelope.author[:8].hex()} is malformed and left out: {error}."
        self.note(change, len(update))


def causal_order(change: OpenedRecord) -> tuple[bool, int, Position]:
    """A record's time is above that of all it follows, so one pass in this order is enough for honest authors."""
    return not change.envelope.is_checkpoint, change.body.time, change.envelope.position


@contextmanager
def readable() -> Iterator[None]:
    """For a reading of the past that a user has asked for."""
    try:
        yield
    except (PartLostError, RecordError):
        raise UserError(
            'Part of that past is damaged here. Sync with another device, or run "soulchain verify".'
        ) from None
