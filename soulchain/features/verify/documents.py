"""Checks of each document as a whole: its seals, which records are live, and that each follows what is there."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

from soulchain.features.verify.records import path_of, refile
from soulchain.features.verify.subject import Check, Defect, Subject, finding
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord, PartLostError
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.tracker import CONFLICTED
from soulchain.sync.store.part_table import stored_part
from soulchain.sync.store.records import CHANGED
from soulchain_crdt import Document
from soulchain_protocol import bodies
from soulchain_protocol.errors import NewerFormatError, RecordError
from soulchain_protocol.records import Record

STRANDED = "stranded"
"""Marks the id of a record whose predecessor a repair has found missing. It is kept, in case that ever turns up."""

_READER_CLIENT_ID = 0  # nothing is written under it


@dataclass(frozen=True)
class Stored:
    seq: int
    record: Record
    is_live: bool


@dataclass(frozen=True)
class DocumentState:
    """All that the store says about one document, read in one step."""

    tag: bytes
    path: str  # empty if no record opens, or if the document is forgotten
    stored: list[Stored]
    is_changed: bool
    is_conflicted: bool
    is_awaited: bool

    @classmethod
    def take(cls, subject: Subject, tag: bytes) -> "DocumentState":
        stored = []
        for seq, is_live, data in subject.database.run("SELECT seq, is_live, data FROM records WHERE tag = ?", tag):
            if seq not in subject.unsound_seqs and (record := Record.parse(data)).envelope.tag == tag:
                stored.append(Stored(seq, record, is_live))
        path = next(filter(None, (path_of(each.record, subject.keys) for each in stored)), "")
        return cls(tag, path, stored, *(subject.is_marked(name, tag) for name in (CHANGED, CONFLICTED, AWAITED)))


def check_document(subject: Subject, snapshot: DocumentState) -> Generator[Defect | None, None, DocumentHandle | None]:
    """Returns the document, if any record of it opens. Raises `PartLostError` if a node has replaced it meanwhile."""
    envelopes = [each.record.envelope for each in snapshot.stored]
    covers = [envelope.covers for envelope in envelopes if envelope.is_checkpoint]
    live = []
    for each in snapshot.stored:
        is_live = not any(each.record.envelope.is_within(vector) for vector in covers)
        if each.is_live != is_live:
            message = f"Record {each.seq} is wrongly filed as {'covered' if is_live else 'live'}."
            yield finding("record", path_of(each.record, subject.keys), message, partial(refile, each.seq, each.record))
        if is_live:
            live.append(each.record)
    changes = []
    for record in live:
        try:
            changes.append(OpenedRecord(record.id, record.envelope, bodies.open_body(record, subject.keys)))
        except NewerFormatError:
            subject.notice("Some records come from a later release, so only their signatures were checked.")
        except RecordError as error:
            author = device_id(record.envelope.author)
            yield finding("record", "", f"Record {record.id[:8].hex()} is as device {author} signed it, but {error}.")
        yield None
    if not changes:
        return None
    handle = DocumentHandle(snapshot.path, snapshot.tag, _READER_CLIENT_ID, partial(_update_of, subject))
    for _ in handle.steps(changes):
        yield None
    if len(changes) == len(live):
        yield from _check_handle(subject, snapshot, handle)
    return handle


def mark_changed(tag: bytes, core: SyncCore) -> None:
    core.store.mark(CHANGED, tag)


def _check_handle(subject: Subject, snapshot: DocumentState, handle: DocumentHandle) -> Check:
    if handle.fault:
        yield finding("document", handle.path, handle.fault)
    waiting = [change.id for change in handle.pending]
    if waiting and (snapshot.is_awaited or not all(subject.is_marked(STRANDED, each) for each in waiting)):
        message = "Some of its records follow one that is missing."
        yield finding("document", handle.path, message, partial(_await_predecessors, handle.tag, waiting))
    is_tracked = isinstance(handle.content, Document) and not snapshot.is_changed
    if is_tracked and bool(handle.document.conflicts()) != snapshot.is_conflicted:
        message = "The list of conflicts is wrong about it."
        yield finding("document", handle.path, message, partial(mark_changed, handle.tag))


def _await_predecessors(tag: bytes, waiting: list[bytes], core: SyncCore) -> None:
    core.store.mark(AWAITED, tag)
    for record_id in waiting:
        core.store.mark(STRANDED, record_id)


def _update_of(subject: Subject, change: OpenedRecord) -> bytes:
    pieces = []
    for name in change.envelope.parts[: change.body.update_parts]:
        if (sealed := stored_part(subject.database, name)) is None:
            raise PartLostError
        pieces.append(bodies.open_part(sealed, subject.keys))
    return bodies.open_update(b"".join(pieces) or change.body.update, change.envelope, subject.keys)
