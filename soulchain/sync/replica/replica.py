"""This device's copy of the soul: documents out of records, and records out of edits.

An edit is recorded against the version that it was made from, never against a newer one. No position is used twice:
the writer is new in each run, after any failure, and for an edit that has not seen the writer's latest record.
"""

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.world import World
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, OpenedRecord, PartLostError, Version
from soulchain.sync.replica.parts import Parts
from soulchain.sync.store.database import Database
from soulchain.sync.store.records import RecordStore
from soulchain_crdt import Blob, File, Stamp, is_blob
from soulchain_protocol import bodies
from soulchain_protocol.bodies import Attachment, Body, Destination
from soulchain_protocol.errors import NewerFormatError, RecordError
from soulchain_protocol.keys import Signer, SoulKeys
from soulchain_protocol.records import WRITER_BYTES, Envelope, Record

CACHED_DOCUMENTS_MAX = 256
CACHED_BYTES_MAX = 16 << 20
CACHED_DOCUMENTS_MIN = 4
TRIM_EVERY_BYTES = 256 << 10  # since adding up the cache takes as long as a small edit
CLIENT_ID_BITS = 53
HEAD_BYTES = 8192  # how much of a file tells whether it is a blob

PartsByDigest = Mapping[bytes, tuple[bytes, ...]]


class TooLargeError(UserError):
    """One change is more than any peer would accept."""


class _Draft(Struct, frozen=True, gc=False):
    """A record before its update and its parts are packed into it."""

    envelope: Envelope
    body: Body
    update: bytes
    attached: PartsByDigest


def device_id(device_key: bytes) -> str:
    return device_key[:8].hex()


class Replica:
    def __init__(self, database: Database, store: RecordStore, keys: SoulKeys, device: Signer, world: World) -> None:
        self.database = database
        self.store = store
        self.keys = keys
        self.device = device
        self.certificate = keys.certify(device.public_key)
        self.parts = Parts(store, keys, world)
        self.world = world
        self.on_written: Callable[[Record], None] = lambda record: None
        """Called with each record made here, once it is durable."""
        self.knows: tuple[bytes, ...] = ()
        """The latest of the forget rules that this device has applied."""
        self.knows_all: tuple[bytes, ...] = ()
        """The latest of those that it has heard of."""
        self._earliest_ms = 0
        self._is_certified = False  # whether the store is known to hold our certificate
        self._writer = world.entropy(WRITER_BYTES)
        self._cache: OrderedDict[bytes, DocumentHandle] = OrderedDict()
        self._taken_in_bytes = 0  # of updates, since the cache was last trimmed
        self._branch: DocumentHandle | None = None
        database.on_rollback.append(self._start_afresh)
        store.on_loss.append(lambda tag: self._start_afresh())
        store.on_release.append(lambda tag: self._start_afresh())  # or the writer would count from 1 there again

    def open(self, path: str) -> DocumentHandle:
        """The document as it is now. One without records is empty."""
        tag = self.keys.tag(path)
        if (cached := self._cache.get(tag)) and not cached.path:
            del self._cache[tag]
        return self.open_tag(tag, path) or self._remember(self.empty(path, tag))

    def open_tag(self, tag: bytes, path: str = "", *, is_file_only: bool = False) -> DocumentHandle | None:
        """None if no record of the document can be read here. A forgotten document has an empty path."""
        handle = self._cache.get(tag)
        # One that was opened by a forgotten name must not tell that name to somebody who asks by tag.
        if handle and (path or not (handle.path and handle.applied) or _path_in(handle.applied)):
            self._cache.move_to_end(tag)
            return handle
        changes, fault = self._open_records(self.store.of_document(tag))
        if not changes:
            return None
        # Covered records still tell a forgotten file's name, for as long as the mirror needs it to delete the file.
        path = (
            path or _path_in(changes) or _path_in(self._open_records(self.store.of_document(tag, with_covered=True))[0])
        )
        if is_file_only and path.startswith(TABLE_PREFIX):
            return None
        handle = self.empty(path, tag)
        handle.fault = fault
        try:
            handle.feed(changes)
        except PartLostError:
            return self.open_tag(tag, path)  # now without the records that listed the part
        return self._remember(handle)

    def open_file(self, tag: bytes) -> DocumentHandle | None:
        """None for a forgotten file, and for a table, which may be large and is left unread."""
        handle = self.open_tag(tag, is_file_only=True)
        return handle if handle and handle.path and not handle.path.startswith(TABLE_PREFIX) else None

    def open_at(self, path: str, version: Version) -> DocumentHandle | None:
        """The document as it once was, or None if the records for that are gone."""
        for known in (current := self.open(path), self._branch):
            if known and known.tag == current.tag and known.version == version:
                return known
        handle = self.empty(path, current.tag)
        records = self.store.of_document(current.tag, with_covered=True)
        with suppress(PartLostError):
            handle.feed(self._open_records(each for each in records if each.envelope.is_within(version))[0])
        self._branch = handle  # a program that keeps a replaced file open edits the same branch again and again
        return handle if handle.version == version else None

    def replaced(self, tag: bytes) -> list[OpenedRecord]:
        """A document's changes that a checkpoint has replaced, as far as the store still has them."""
        covered, records = self.store.covered_ids(tag), self.store.of_document(tag, with_covered=True)
        return self._open_records(record for record in records if record.id in covered)[0]

    def empty(self, path: str, tag: bytes) -> DocumentHandle:
        return DocumentHandle(path, tag, self.new_client_id(), self.update_of)

    def new_client_id(self) -> int:
        return int.from_bytes(self.world.entropy(8)) >> (64 - CLIENT_ID_BITS)

    def documents(self) -> Iterator[DocumentHandle]:
        return (handle for tag in self.store.tags() if (handle := self.open_tag(tag)))

    def take(self, records: Iterable[Record]) -> None:
        """Follow the store, which has just added these records from a peer."""
        by_tag: dict[bytes, list[Record]] = {}
        for record in records:
            if record.envelope.is_checkpoint:
                self._cache.pop(record.envelope.tag, None)
            by_tag.setdefault(record.envelope.tag, []).append(record)
        for tag, added in by_tag.items():
            if (handle := self._cache.get(tag)) and (handle.has_overflowed or not handle.path):
                del self._cache[tag]
            elif handle:
                changes, fault = self._open_records(added)
                handle.fault = fault or handle.fault
                with suppress(PartLostError):  # which has emptied the cache
                    handle.feed(changes)

    def save(self, base: DocumentHandle, file: File | None, parts: PartsByDigest | None = None) -> bool:
        """Record that `base` was edited into `file`, or deleted. Returns whether that changed anything."""
        return self.edit(base, lambda stamp: base.document.save(file, stamp), parts)

    def file_of(self, content: bytes, *, is_executable: bool) -> tuple[File, PartsByDigest]:
        """Content as `save` takes it."""
        if not is_blob(len(content), content[:HEAD_BYTES]):
            return File(content, is_executable), {}
        blob = Blob(sha256(content).digest(), len(content))
        return File(blob, is_executable), {blob.digest: self.parts.put(content)}

    def put(self, path: str, changes: Mapping[str, str | None]) -> None:
        """Set keys of a table."""
        handle = self.open(path)
        self.edit(handle, lambda stamp: handle.table.put(changes))

    def edit(
        self,
        base: DocumentHandle,
        make: Callable[[Stamp], bytes | None],
        parts: PartsByDigest | None = None,
        *,
        moved_from: tuple[str, ...] = (),
        moved_to: Destination | None = None,
    ) -> bool:
        """Record the update that `make` applies to `base`. `parts` holds the blobs that it brings."""
        with self.database.transaction():
            current = self.open(base.path)
            if (draft := self._draft(base, current, make)) is None:
                return False
            body = replace(draft.body, moved_from=moved_from, moved_to=moved_to)
            attached = {**self._parts_named(base, draft.update), **(parts or {})}
            (change,) = self._write([_Draft(draft.envelope, body, draft.update, attached)])
            base.note(change, len(draft.update))
            if current is not base:
                current.feed([change])
        return True

    def create(self, files: Mapping[str, File]) -> list[DocumentHandle]:
        """Save the first version of each of these files, none of which is a blob."""
        handles = [self.open(path) for path in files]
        drafts = [self._draft(each, each, partial(each.document.save, files[each.path])) for each in handles]
        made = [(handle, draft) for handle, draft in zip(handles, drafts, strict=True) if draft]
        with self.database.transaction():
            for (handle, draft), change in zip(made, self._write([draft for _, draft in made]), strict=True):
                handle.note(change, len(draft.update))
        return handles

    def _draft(
        self, base: DocumentHandle, current: DocumentHandle, make: Callable[[Stamp], bytes | None]
    ) -> _Draft | None:
        clock_ms = min(max(self.world.clock_ms(), self._earliest_ms), bodies.TIME_MS_MAX)
        time_ms = min(self._unused_time_ms(current, max(clock_ms, base.time_ms + 1)), bodies.TIME_MS_MAX)
        if (update := make(Stamp(time_ms, device_id(self.device.public_key)))) is None:
            return None
        if len(update) > bodies.UPDATE_BYTES_MAX:
            self._start_afresh()
            raise TooLargeError(f"One change to {base.path} exceeds {bodies.UPDATE_BYTES_MAX} bytes. Split the file.")
        self._taken_in_bytes += len(update)
        writer = self._writer
        counter = base.version.get(writer, 0)
        is_usable = counter == current.version.get(writer, 0) and counter < bodies.COUNTER_MAX
        if not is_usable or self.store.is_covered(base.tag, (writer, counter + 1)):
            writer = self.world.entropy(WRITER_BYTES)
        envelope = Envelope(base.tag, self.device.public_key, writer, base.version.get(writer, 0) + 1)
        follows = tuple(head for head in base.heads if head[0] != writer)
        clock = None if clock_ms == time_ms else clock_ms
        body = Body(base.path, time_ms, follows, clock=clock, knows=self.knows, deleted=base.is_deleted)
        return _Draft(envelope, body, update, {})

    def _parts_named(self, base: DocumentHandle, update: bytes) -> PartsByDigest:
        """Of the earlier blobs that an update names again. A concurrent checkpoint may have let go of them."""
        needed = base.needed_parts() if base.parts_of and not base.path.startswith(TABLE_PREFIX) else {}
        named = {digest: parts for digest, parts in needed.items() if digest.hex().encode() in update}
        return {digest: parts for digest, parts in named.items() if all(map(self.store.has_part, parts))}

    def _unused_time_ms(self, current: DocumentHandle, time_ms: int) -> int:
        """Two edits of one older version would otherwise share a stamp, and pass for one save."""
        if time_ms <= current.time_ms:
            used = {change.body.time for change in current.applied if change.author == self.device.public_key}
            while time_ms in used:
                time_ms += 1
        return time_ms

    def checkpoint(
        self,
        covered: DocumentHandle,
        *,
        erases: Iterable[bytes] = (),
        is_nameless: bool = False,
        omits: Collection[str] = (),
    ) -> None:
        """Replace all that `covered` has applied by one record that holds its state.

        It says that it knows every forget rule, so the document must have been vetted. It repeats the paths from
        which the file was moved, but for those that it `omits`.
        """
        state = covered.content.state()
        if len(state) > bodies.UPDATE_BYTES_MAX:
            return  # the records stay, which costs room and loses nothing
        writer = self.world.entropy(WRITER_BYTES)
        envelope = Envelope(covered.tag, self.device.public_key, writer, 1, covers=dict(covered.version))
        erases = tuple(sorted({*erases, *(rule for change in covered.applied for rule in change.body.erases)}))
        path = "" if is_nameless else _path_in(covered.applied)
        moved_from = tuple(old for old in covered.moved_from if path and old not in omits)
        is_deleted = covered.is_deleted and any(change.body.deleted for change in covered.applied)
        with self.database.transaction():
            body = Body(
                path, covered.time_ms, covered.heads, knows=self.knows_all, erases=erases, moved_from=moved_from
            )
            self._write([_Draft(envelope, replace(body, deleted=is_deleted), state, covered.needed_parts())])
        self._cache.pop(covered.tag, None)

    @contextmanager
    def knowing(self, rules: tuple[bytes, ...]) -> Iterator[None]:
        """Inside, records say that their author knew these forget rules."""
        usual, self.knows = self.knows, rules
        try:
            yield
        finally:
            self.knows = usual

    @contextmanager
    def after(self, time_ms: int) -> Iterator[None]:
        """Inside, records are dated after this time, even within its millisecond."""
        self._earliest_ms = time_ms + 1
        try:
            yield
        finally:
            self._earliest_ms = 0

    def update_of(self, change: OpenedRecord) -> bytes:
        parts = change.envelope.parts[: change.body.update_parts]
        packed = b"".join(self.parts.get(parts)) if parts else change.body.update
        update = bodies.open_update(packed, change.envelope, self.keys)
        self._taken_in_bytes += len(update)
        return update

    def update_text(self, change: OpenedRecord) -> str:
        """The strings in a record's update, with noise between them."""
        try:
            return self.update_of(change).decode(errors="replace")
        except (RecordError, PartLostError):
            return ""

    def stream(self, handle: DocumentHandle, content: bytes | Blob) -> Iterator[bytes]:
        """A file's bytes, in pieces."""
        if isinstance(content, bytes):
            return iter([content])
        if content.digest not in handle.parts_of:
            raise RecordError("it names content that it does not hold")
        return self.parts.get(handle.parts_of[content.digest])

    def repair_certificates(self) -> None:
        """A damaged certificate would make every peer refuse our records, and any token holder can issue it again."""
        held = self.store.certificates()
        if wrong := [self.keys.certify(author) for author in held if self.keys.certify(author) != held[author]]:
            self.store.add([], wrong)

    def _write(self, drafts: list[_Draft]) -> list[OpenedRecord]:
        filled = [self._filled(draft) for draft in drafts]
        records = [bodies.seal_record(*each, self.keys, self.device, self.world.entropy) for each in filled]
        if len(self.store.add_own(records, [] if self._is_certified else [self.certificate])) < len(records):
            raise self.database.damaged("a new record's position is taken")
        self._is_certified = True
        for record in records:
            self.database.after_commit(partial(self.on_written, record))
        return [OpenedRecord(record.id, *each) for record, each in zip(records, filled, strict=True)]

    def _filled(self, draft: _Draft) -> tuple[Envelope, Body]:
        packed = bodies.compress(draft.update)
        update_parts = self.parts.put(packed) if len(packed) > bodies.INLINE_BYTES_MAX else ()
        parts = update_parts + tuple(part for hashes in draft.attached.values() for part in hashes)
        attachments = tuple(Attachment(digest, len(hashes)) for digest, hashes in draft.attached.items())
        inline = b"" if update_parts else packed
        body = replace(draft.body, update=inline, update_parts=len(update_parts), attachments=attachments)
        return replace(draft.envelope, parts=parts), body

    def _open_records(self, records: Iterable[Record]) -> tuple[list[OpenedRecord], str]:
        changes, fault = [], ""
        for record in records:
            try:
                changes.append(OpenedRecord(record.id, record.envelope, bodies.open_body(record, self.keys)))
            except NewerFormatError:
                fault = "Some changes come from a later release, and wait until you upgrade soulchain here."
            except RecordError as error:
                fault = f"A change from device {device_id(record.envelope.author)} cannot be read: {error}."
        return changes, fault

    def _remember(self, handle: DocumentHandle) -> DocumentHandle:
        cache = self._cache
        cache[handle.tag] = handle
        if len(cache) > CACHED_DOCUMENTS_MAX:
            cache.popitem(last=False)
        return handle

    def trim_cache(self) -> None:
        if self._taken_in_bytes < TRIM_EVERY_BYTES:
            return
        self._taken_in_bytes = 0
        excess_bytes = sum(handle.size_bytes for handle in self._cache.values()) - CACHED_BYTES_MAX
        while excess_bytes > 0 and len(self._cache) > CACHED_DOCUMENTS_MIN:
            excess_bytes -= self._cache.popitem(last=False)[1].size_bytes

    def after_failure(self, error: Exception) -> None:
        """Any error but the disk's may have left a document in memory half changed."""
        if not isinstance(error, OSError):
            self.clear_cache()

    def clear_cache(self) -> None:
        self._cache.clear()
        self._branch = None

    def _start_afresh(self) -> None:
        self.clear_cache()
        self._writer, self._is_certified = self.world.entropy(WRITER_BYTES), False


def _path_in(changes: Iterable[OpenedRecord]) -> str:
    return next((change.body.path for change in changes if change.body.path), "")
