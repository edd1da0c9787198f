"""A record as anyone may see it: a clear envelope, a sealed body and a signature (SPEC.md, "Records").

The envelope's layout is the same in every format, so that any node can verify, store and pass on any record.
"""

import struct
from collections.abc import Mapping
from hashlib import sha256

from msgspec import Struct

from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import SEAL_OVERHEAD_BYTES, SIGNATURE_BYTES, Signer, is_signed

FORMAT = 2
"""Of the records that are written here. Those of every earlier format are read too."""

WRITER_BYTES = 8
HASH_BYTES = 32
RECORD_BYTES_MAX = 1 << 20
PART_BYTES_MAX = 1 << 20

_HEAD = struct.Struct(">B16s32s8sIII")
_POSITION = struct.Struct(">8sI")

Position = tuple[bytes, int]
"""A writer, and which of its records for one document, counted from 1."""

Vector = Mapping[bytes, int]
"""For each writer, the counter up to which all of its records for one document are meant."""


class Envelope(Struct, frozen=True, gc=False):
    tag: bytes
    author: bytes
    writer: bytes
    counter: int
    parts: tuple[bytes, ...] = ()
    covers: Vector = {}
    format: int = FORMAT

    @property
    def position(self) -> Position:
        return self.writer, self.counter

    @property
    def is_checkpoint(self) -> bool:
        return bool(self.covers)

    def is_within(self, vector: Vector) -> bool:
        return self.counter <= vector.get(self.writer, 0)

    def encode(self) -> bytes:
        counts = len(self.parts), len(self.covers)
        head = _HEAD.pack(self.format, self.tag, self.author, self.writer, self.counter, *counts)
        return b"".join([head, *self.parts, *(_POSITION.pack(*position) for position in sorted(self.covers.items()))])


class Record(Struct, frozen=True, gc=False):
    id: bytes
    envelope: Envelope
    data: bytes
    body_offset: int

    @property
    def envelope_bytes(self) -> bytes:
        return self.data[: self.body_offset]

    @property
    def sealed_body(self) -> bytes:
        return self.data[self.body_offset : -SIGNATURE_BYTES]

    @classmethod
    def sign(cls, envelope_and_body: bytes, author: Signer, soul_key: bytes) -> "Record":
        return cls.parse(envelope_and_body + author.sign(_claim(soul_key, sha256(envelope_and_body).digest())))

    @classmethod
    def parse(cls, data: bytes) -> "Record":
        """Check the layout only. Nothing may be kept before `verify`."""
        if not _HEAD.size <= len(data) <= RECORD_BYTES_MAX:
            raise RecordError(f"it has {len(data)} bytes, outside {_HEAD.size} to {RECORD_BYTES_MAX}")
        version, tag, author, writer, counter, part_count, cover_count = _HEAD.unpack_from(data)
        covers_offset = _HEAD.size + part_count * HASH_BYTES
        body_offset = covers_offset + cover_count * _POSITION.size
        if body_offset + SEAL_OVERHEAD_BYTES + SIGNATURE_BYTES > len(data):
            raise RecordError("it is cut short")
        parts = tuple([data[at : at + HASH_BYTES] for at in range(_HEAD.size, covers_offset, HASH_BYTES)])
        covers: dict[bytes, int] = dict(_POSITION.iter_unpack(data[covers_offset:body_offset])) if cover_count else {}
        if version == 0 or counter == 0:
            raise RecordError("its format or counter is 0")
        if covers and (counter != 1 or writer in covers or len(covers) != cover_count):
            raise RecordError("it is a checkpoint without a writer of its own, or names a writer twice")
        envelope = Envelope(tag, author, writer, counter, parts, covers, version)
        return cls(sha256(data[:-SIGNATURE_BYTES]).digest(), envelope, data, body_offset)

    def verify(self, soul_key: bytes) -> None:
        if not is_signed(self.envelope.author, _claim(soul_key, self.id), self.data[-SIGNATURE_BYTES:]):
            raise RecordError("its signature is wrong")


def part_hash(sealed_part: bytes) -> bytes:
    return sha256(sealed_part).digest()


def _claim(soul_key: bytes, record_id: bytes) -> bytes:
    # The soul's key is signed too, so that a record cannot be replayed into another soul that knows its author.
    return b"soulchain record" + soul_key + record_id
