"""Records and parts at rest. This needs no key: all that it decides follows from envelopes.

The live set is every record that no checkpoint covers, and a record is stored only once all of its parts are. A record
or part that reads back wrong is dropped, so that reconciliation fetches it again.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from zlib import crc32

from soulchain.base.world import World
from soulchain.sync.store.database import Database, Row
from soulchain.sync.store.part_table import PartTable
from soulchain_protocol.errors import PeerError, RecordError
from soulchain_protocol.keys import KEY_BYTES, SEAL_OVERHEAD_BYTES
from soulchain_protocol.reconcile import IdSet
from soulchain_protocol.records import Position, Record, Vector
from soulchain_protocol.records import part_hash as hash_of_part

UNLISTED_PART_KEPT_MS = 24 * 3600 * 1000  # long enough to resume a transfer after a night offline
CHANGED = "changed"
"""The mark of a document with records that the folder has not caught up with."""
WITHDRAWN = "withdrawn"
"""The mark of a document that is about to be skipped. Its file leaves the folder, and is not deleted from the soul."""

_ROW = "seq, id, crc, data"
_UNLISTED = "hash IN (SELECT hash FROM parts EXCEPT SELECT hash FROM listed_parts)"
_IDS_PER_QUERY = 500


class RecordStore:
    """The `Archive` that sessions sync, and the source from which documents are rebuilt."""

    def __init__(self, database: Database, world: World) -> None:
        self._database = database
        self._world = world
        self.parts = PartTable(database, world)
        self._ids: IdSet | None = None
        self._checkpointed: set[bytes] | None = None  # all documents that have a checkpoint, and perhaps more
        self.first_tags: Collection[bytes] = ()
        self.on_loss: list[Callable[[bytes], None]] = []
        """Called with a document's tag when one of its records is dropped as damaged, or loses its position."""
        self.on_insert: list[Callable[[Record], None]] = []
        """Called with each new live record, inside the transaction that stores it."""
        self.on_release: list[Callable[[bytes], None]] = []
        """Called with a document's tag when all its records are given up on purpose."""
        self.on_received: Callable[[list[Record]], None] = lambda records: None
        """Called with new records from elsewhere, in the transaction that adds them."""
        database.on_rollback.append(self._doubt_checkpoints)

    @property
    def ids(self) -> IdSet:
        if self._ids is None:
            live = "SELECT id FROM records EXCEPT SELECT id FROM records WHERE NOT is_live"
            self._ids = IdSet(found for found in self._database.column(live) if _is_hash(found))
        return self._ids

    @property
    def last_seq(self) -> int:
        return int(self._database.one("SELECT max(seq) FROM records") or 0)

    @property
    def document_count(self) -> int:
        return int(self._database.one("SELECT count(DISTINCT tag) FROM records"))

    def count_since(self, seq: int, except_author: bytes) -> int:
        query = "SELECT count(*) FROM records WHERE seq > ? AND is_live AND substr(data, 18, 32) != ?"
        return int(self._database.one(query, seq, except_author))

    def authors_since(self, seq: int, except_tags: Sequence[bytes]) -> dict[bytes, int]:
        """How many of the live records that arrived later are by each author."""
        chosen = f"seq > ? AND is_live AND tag NOT IN ({', '.join('?' * len(except_tags))})"
        query = f"SELECT substr(data, 18, 32), count(*) FROM records WHERE {chosen} GROUP BY 1"
        return dict(self._database.run(query, seq, *except_tags))

    def tags(self) -> list[bytes]:
        return self._database.column("SELECT DISTINCT tag FROM records")

    def tags_after(self, tag: bytes, limit: int) -> list[bytes]:
        return self._database.column("SELECT DISTINCT tag FROM records WHERE tag > ? ORDER BY tag LIMIT ?", tag, limit)

    def tags_since(self, seq: int) -> list[bytes]:
        return self._database.column("SELECT DISTINCT +tag FROM records WHERE seq > ?", seq)

    def has_document(self, tag: bytes) -> bool:
        return bool(self._database.one("SELECT 1 FROM records WHERE tag = ? LIMIT 1", tag))

    def has_position(self, tag: bytes, position: Position) -> bool:
        """Whether a record is there, or a checkpoint covers it."""
        query = "SELECT 1 FROM records WHERE (tag, writer, counter) = (?, ?, ?)"
        return bool(self._database.one(query, tag, *position)) or self.is_covered(tag, position)

    def lists_parts(self, tag: bytes) -> bool:
        return bool(self._database.one("SELECT 1 FROM records WHERE tag = ? AND has_parts AND is_live LIMIT 1", tag))

    def record(self, record_id: bytes) -> Record | None:
        return next(iter(self._select("id = ? AND is_live", record_id)), None)

    def notice_for(self, old_format: int, preferred_tag: bytes = b"") -> bytes | None:
        """The id of a record that a reader of this format would report, and that would replace nothing there."""
        query = (
            "SELECT id FROM records WHERE is_live AND NOT is_checkpoint AND NOT has_parts AND substr(data, 1, 1) > ? "
            "ORDER BY tag = ? DESC, seq DESC LIMIT 1"
        )
        found: bytes | None = self._database.one(query, bytes([old_format]), preferred_tag)
        return found

    def of_document(self, tag: bytes, *, with_covered: bool = False) -> list[Record]:
        return self._select("tag = ? AND (is_live OR ?)", tag, with_covered)

    def arrivals(self, tag: bytes) -> dict[bytes, int]:
        """When each live record of a document was received, in milliseconds, by id."""
        return dict(self._database.run("SELECT id, received_ms FROM records WHERE tag = ? AND is_live", tag))

    def tags_with_history(self, before_ms: int) -> list[bytes]:
        """Documents where a checkpoint of what arrived before then would replace something."""
        return self._database.column(
            "SELECT tag FROM records WHERE is_live AND (is_checkpoint OR received_ms < ?) "
            "GROUP BY tag HAVING count(*) > 1 AND NOT min(is_checkpoint)",
            before_ms,
        )

    def in_sending_order(self, ids: Collection[bytes]) -> list[tuple[bytes, bool]]:
        """Checkpoints, then the first documents, then the rest. Each document's records go together, oldest first."""
        wanted, rows = list(ids), []
        for at in range(0, len(wanted), _IDS_PER_QUERY):
            some = wanted[at : at + _IDS_PER_QUERY]
            rows += self._database.run(
                "SELECT NOT is_checkpoint, tag, seq, id, has_parts FROM records "
                f"WHERE is_live AND id IN ({','.join('?' * len(some))})",
                *some,
            )
        rows.sort(key=lambda row: (row[0], row[1] not in self.first_tags, row[1], row[2]))
        return [(record_id, bool(has_parts)) for *_, record_id, has_parts in rows]

    def certificate(self, author: bytes) -> bytes | None:
        found: bytes | None = self._database.one("SELECT data FROM certificates WHERE author = ?", author)
        return found

    def certificates(self) -> dict[bytes, bytes]:
        rows = self._database.run("SELECT author, data FROM certificates")
        return {author: data for author, data in rows if _is_hash(author)}

    def is_covered(self, tag: bytes, position: Position) -> bool:
        writer, counter = position
        return any(counter <= checkpoint.envelope.covers.get(writer, 0) for checkpoint in self._checkpoints(tag))

    def needs_covered(self, tag: bytes, version: Vector) -> bool:
        """Whether rebuilding this version takes records that a checkpoint has replaced."""
        return not all(checkpoint.envelope.is_within(version) for checkpoint in self._checkpoints(tag))

    def has_part(self, part_hash: bytes) -> bool:
        return part_hash in self.parts

    def content_bytes(self, part_hashes: Collection[bytes]) -> int:
        """How much these parts hold once they are opened."""
        return sum(max(0, self.parts.size(each) - SEAL_OVERHEAD_BYTES) for each in part_hashes)

    def part(self, part_hash: bytes) -> bytes | None:
        if (sealed := self.parts.read(part_hash)) is not None and hash_of_part(sealed) == part_hash:
            return sealed
        with self._database.transaction():
            self.parts.delete("hash = ?", part_hash)
            for seq in self._database.column("SELECT seq FROM listed_parts WHERE hash = ?", part_hash):
                self.drop(seq)
        return None

    def add_part(self, part_hash: bytes, sealed: bytes) -> None:
        self.parts.add(part_hash, sealed)

    def discard_parts(self, part_hashes: Collection[bytes]) -> None:
        """Of which the caller knows that no record lists them."""
        with self._database.transaction():
            for each in part_hashes:
                self.parts.delete("hash = ?", each)

    def add(self, records: Sequence[Record], certificates: Collection[bytes]) -> list[Record]:
        """Records from elsewhere. Returns the new ones."""
        with self._database.transaction():
            self.on_received(added := self.add_own(records, certificates))
        return added

    def add_own(self, records: Sequence[Record], certificates: Collection[bytes]) -> list[Record]:
        """The same for records that this store has made, or had before."""
        if not all(self.has_part(part) for record in records for part in record.envelope.parts):
            raise PeerError("a part was swept away before its record was complete")
        with self._database.transaction():
            for certificate in certificates:
                upsert = "INSERT INTO certificates VALUES (?, ?) ON CONFLICT DO UPDATE SET data = ?2 WHERE data != ?2"
                self._database.run(upsert, certificate[:KEY_BYTES], certificate)
            checkpoints_first = sorted(records, key=lambda record: not record.envelope.is_checkpoint)
            return [record for record in checkpoints_first if self._insert(record)]

    def mark(self, name: str, tag: bytes, is_set: bool = True) -> None:
        change = (
            "INSERT OR IGNORE INTO marks VALUES (?, ?)" if is_set else "DELETE FROM marks WHERE (name, tag) = (?, ?)"
        )
        self._database.write(change, name, tag)

    def marked(self, name: str) -> list[bytes]:
        return self._database.column("SELECT tag FROM marks WHERE name = ?", name)

    def is_marked(self, name: str, tag: bytes) -> bool:
        return bool(self._database.one("SELECT 1 FROM marks WHERE (name, tag) = (?, ?)", name, tag))

    def sweep(self, keep: Collection[bytes]) -> None:
        """Erase covered records, except of these documents and of changed ones, and then parts that nothing lists."""
        kept = {*keep, *self.marked(CHANGED)}
        with self._database.transaction():
            for seq, tag in self._database.run("SELECT seq, tag FROM records WHERE NOT is_live"):
                if tag not in kept:
                    self._erase(seq)
            self.parts.delete(f"{_UNLISTED} AND received_ms < ?", self._world.clock_ms() - UNLISTED_PART_KEPT_MS)
            self.parts.erase_strays()

    def covered_ids(self, tag: bytes) -> frozenset[bytes]:
        """A document's records that a checkpoint has replaced, and that are not erased yet."""
        query = "SELECT id FROM records INDEXED BY covered WHERE tag = ? AND NOT is_live"
        return frozenset(self._database.column(query, tag))

    def erase_covered(self, tags: Collection[bytes]) -> None:
        """Erase these documents' covered records now, and every part that nothing lists, however new."""
        with self._database.transaction():
            for tag in tags:
                for seq in self._database.column("SELECT seq FROM records WHERE tag = ? AND NOT is_live", tag):
                    self._erase(seq)
            self.parts.delete(_UNLISTED)
            self.parts.erase_strays()

    def drop(self, seq: int) -> None:
        """Give up a record that no checkpoint has replaced."""
        with self._database.transaction():
            for record_id, tag in self._database.run("SELECT id, tag FROM records WHERE seq = ?", seq):
                self._database.run("DELETE FROM listed_parts WHERE seq = ?", seq)
                self._database.run("DELETE FROM records WHERE seq = ?", seq)
                self.mark(CHANGED, tag)
                self._set_live(record_id, is_live=False)
                for tell in self.on_loss:
                    tell(tag)

    def release(self, tag: bytes) -> None:
        """Give up a whole document, with its marks and the parts that no other lists."""
        with self._database.transaction():
            for seq, record_id in self._database.run("SELECT seq, id FROM records WHERE tag = ?", tag):
                self._erase(seq)
                self._set_live(record_id, is_live=False)
            self._database.run("DELETE FROM marks WHERE tag = ?", tag)
            for tell in self.on_release:
                tell(tag)

    def _insert(self, record: Record) -> bool:
        envelope, run = record.envelope, self._database.run
        if self.is_covered(envelope.tag, envelope.position):
            return False
        place = (envelope.tag, *envelope.position)
        at_place = "(tag, writer, counter) = (?, ?, ?)"
        for seq, rival_id, is_live in run(f"SELECT seq, id, is_live FROM records WHERE {at_place}", *place):
            if is_live and rival_id <= record.id:
                return False
            self.drop(seq)
        facts = (envelope.is_checkpoint, bool(envelope.parts), self._world.clock_ms(), crc32(record.data), record.data)
        run("INSERT OR REPLACE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, 1, ?, ?, ?)", record.id, *place, *facts)
        if envelope.is_checkpoint:
            self._tags_with_checkpoints().add(envelope.tag)
        if envelope.parts:
            listing = "INSERT OR IGNORE INTO listed_parts VALUES (?, last_insert_rowid())"
            self._database.run_many(listing, [(part,) for part in envelope.parts])
            self.parts.keep()
        run("INSERT OR IGNORE INTO marks VALUES (?, ?)", CHANGED, envelope.tag)
        self._set_live(record.id, is_live=True)
        for position in envelope.covers.items():
            covered = "tag = ? AND writer = ? AND counter <= ? AND is_live"
            for (covered_id,) in run(f"SELECT id FROM records WHERE {covered}", envelope.tag, *position):
                self._set_live(covered_id, is_live=False)
            run(f"UPDATE records SET is_live = 0 WHERE {covered}", envelope.tag, *position)
        for tell in self.on_insert:
            tell(record)
        return True

    def _erase(self, seq: int) -> None:
        self.parts.delete(
            "hash IN (SELECT hash FROM listed_parts AS ours WHERE seq = ?1 AND NOT EXISTS "
            "(SELECT 1 FROM listed_parts WHERE hash = ours.hash AND seq != ?1))",
            seq,
        )
        self._database.run("DELETE FROM listed_parts WHERE seq = ?", seq)
        self._database.run("DELETE FROM records WHERE seq = ?", seq)

    def _set_live(self, record_id: bytes, *, is_live: bool) -> None:
        # Only after the commit, because a session may send whatever is in the set.
        if self._ids is not None and _is_hash(record_id):
            self._database.after_commit(partial(self._ids.add if is_live else self._ids.discard, record_id))

    def _checkpoints(self, tag: bytes) -> list[Record]:
        if tag not in self._tags_with_checkpoints():
            return []
        return self._select("tag = ? AND is_checkpoint AND is_live", tag, index="checkpoints")

    def _tags_with_checkpoints(self) -> set[bytes]:
        if self._checkpointed is None:
            query = "SELECT tag FROM records INDEXED BY checkpoints WHERE is_checkpoint AND is_live"
            self._checkpointed = set(self._database.column(query))
        return self._checkpointed

    def _doubt_checkpoints(self) -> None:
        self._checkpointed = None

    def _select(self, where: str, *values: object, index: str = "") -> list[Record]:
        table = f"records INDEXED BY {index}" if index else "records"
        rows = self._database.run(f"SELECT {_ROW} FROM {table} WHERE {where}", *values)
        return [record for row in rows if (record := self._intact(row))]

    def _intact(self, row: Row) -> Record | None:
        seq, record_id, crc, data = row
        try:
            if isinstance(data, bytes) and crc32(data) == crc and (record := Record.parse(data)).id == record_id:
                return record
        except RecordError:
            pass
        self.drop(seq)
        return None


def _is_hash(value: object) -> bool:
    return isinstance(value, bytes) and len(value) == 32
