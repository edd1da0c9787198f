"""Copying records from a soul into its successor (SPEC.md, "Rotation").

A copy keeps its position, its covers and every field of its body, so versions and histories mean the same in both.
"""

from msgspec.structs import replace

from soulchain.sync.replica.handle import OpenedRecord, PartLostError
from soulchain.sync.replica.replica import Replica
from soulchain_protocol.bodies import open_body, open_part, seal_part, seal_record
from soulchain_protocol.errors import RecordError
from soulchain_protocol.records import Record, part_hash


def opened(replica: Replica, record: Record) -> OpenedRecord | None:
    try:
        return OpenedRecord(record.id, record.envelope, open_body(record, replica.keys))
    except RecordError:
        return None


class Resealer:
    def __init__(self, old: Replica, new: Replica) -> None:
        self._old = old
        self._new = new
        self._parts: dict[bytes, bytes] = {}  # so that records which shared a part still do

    def copy(self, change: OpenedRecord, path: str) -> list[Record]:
        """Store the copy, and return it if it is live. Raises `RecordError` if one of its parts does not open."""
        new, signer = self._new, self._new.device.public_key
        parts = self.parts(change.envelope.parts)
        envelope = replace(change.envelope, tag=new.keys.tag(path), author=signer, parts=parts)
        body = replace(change.body, author=None if change.author == signer else change.author)
        record = seal_record(envelope, body, new.keys, new.device, new.world.entropy)
        return new.store.add_own([record], [new.certificate])

    def parts(self, hashes: tuple[bytes, ...]) -> tuple[bytes, ...]:
        return tuple(map(self._part, hashes))

    def _part(self, old_hash: bytes) -> bytes:
        if old_hash not in self._parts:
            if (sealed := self._old.store.part(old_hash)) is None:
                raise PartLostError
            sealed = seal_part(open_part(sealed, self._old.keys), self._new.keys, self._new.world.entropy)
            self._parts[old_hash] = part_hash(sealed)
            self._new.store.add_part(self._parts[old_hash], sealed)
        return self._parts[old_hash]
