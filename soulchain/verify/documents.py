"""Checks of each document as a whole: its seals, which records are live, and that each follows what is there."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

from soulchain.folder.recovery import AWAITED
from soulchain.node.engine import Engine
from soulchain.replica.replay import Change, PartLostError, Replay
from soulchain.replica.replica import device_id
from soulchain.replica.review import CONFLICTED
from soulchain.store.records import CHANGED
from soulchain.verify.records import path_of, refile
from soulchain.verify.subject import Check, Finding, Subject, finding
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
class Snapshot:
    """All that the store says about one document, read in one step."""

    tag: bytes
    path: str  # empty if no record opens, or if the document is forgotten
    stored: list[Stored]
    is_changed: bool
    is_conflicted: bool
    is_awaited: bool

    @classmethod
    def take(cls, subject: Subject, tag: bytes) -> "Snapshot":
        stored = []
        for seq, is_live, data in subject.database.run("SELECT seq, is_live, data FROM records WHERE tag = ?", tag):
            if seq not in subject.unsound_seqs and (record := Record.parse(data)).envelope.tag == tag:
                stored.append(Stored(seq, record, is_live))
        path = next(filter(None, (path_of(each.record, subject.keys) for each in stored)), "")
        return cls(tag, path, stored, *(subject.is_marked(name, tag) for name in (CHANGED, CONFLICTED, AWAITED)))


def check_document(subject: Subject, snapshot: Snapshot) -> Generator[Finding | None, None, Replay | None]:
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
            changes.append(Change(record.id, record.envelope, bodies.open_body(record, subject.keys)))
        except NewerFormatError:
            subject.notice("Some records come from a later release, so only their signatures were checked.")
        except RecordError as error:
            author = device_id(record.envelope.author)
            yield finding("record", "", f"Record {record.id[:8].hex()} is as device {author} signed it, but {error}.")
        yield None
    if not changes:
        return None
    replay = Replay(snapshot.path, snapshot.tag, _READER_CLIENT_ID, partial(_update_of, subject))
    for _ in replay.steps(changes):
        yield None
    if len(changes) == len(live):
        yield from _check_replay(subject, snapshot, replay)
    return replay


def mark_changed(tag: bytes, engine: Engine) -> None:
    engine.store.mark(CHANGED, tag)


def _check_replay(subject: Subject, snapshot: Snapshot, replay: Replay) -> Check:
    if replay.fault:
        yield finding("document", replay.path, replay.fault)
    waiting = [change.id for change in replay.pending]
    if waiting and (snapshot.is_awaited or not all(subject.is_marked(STRANDED, each) for each in waiting)):
        message = "Some of its records follow one that is missing."
        yield finding("document", replay.path, message, partial(_await_predecessors, replay.tag, waiting))
    is_reviewed = isinstance(replay.content, Document) and not snapshot.is_changed
    if is_reviewed and bool(replay.document.conflicts()) != snapshot.is_conflicted:
        message = "The list of conflicts is wrong about it."
        yield finding("document", replay.path, message, partial(mark_changed, replay.tag))


def _await_predecessors(tag: bytes, waiting: list[bytes], engine: Engine) -> None:
    engine.store.mark(AWAITED, tag)
    for record_id in waiting:
        engine.store.mark(STRANDED, record_id)


def _update_of(subject: Subject, change: Change) -> bytes:
    pieces = []
    for name in change.envelope.parts[: change.body.update_parts]:
        if (sealed := subject.database.one("SELECT data FROM parts WHERE hash = ?", name)) is None:
            raise PartLostError
        pieces.append(bodies.open_part(sealed, subject.keys))
    return bodies.decompress(b"".join(pieces) or change.body.update)
