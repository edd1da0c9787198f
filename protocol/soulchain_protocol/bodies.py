"""The inside of a record, which only token holders see (SPEC.md, "Body").

A body opens only under its own envelope, and only if its path hashes to that envelope's tag.
"""

import struct
from typing import Annotated

import zstandard
from msgspec import Meta, Struct

from soulchain_protocol.errors import NewerFormatError, RecordError
from soulchain_protocol.keys import SEAL_OVERHEAD_BYTES, Entropy, Signer, SoulKeys
from soulchain_protocol.packing import pack, unpack
from soulchain_protocol.records import FORMAT, PART_BYTES_MAX, WRITER_BYTES, Envelope, Record

INLINE_BYTES_MAX = 32 << 10
UPDATE_BYTES_MAX = 256 << 20
EXPANSION_MAX = 16  # of compressed content; ordinary text reaches 3 to 8
PART_CONTENT_BYTES = PART_BYTES_MAX - SEAL_OVERHEAD_BYTES
COUNTER_MAX = 2**32 - 1
TIME_MS_MAX = 1 << 47  # in the year 6429, so that every time is a date and a safe JavaScript integer

UPDATE_PARTS_MAX = UPDATE_BYTES_MAX // PART_CONTENT_BYTES + 1

Count = Annotated[int, Meta(ge=0)]
Time = Annotated[int, Meta(ge=0, le=TIME_MS_MAX)]
Writer = Annotated[bytes, Meta(min_length=WRITER_BYTES, max_length=WRITER_BYTES)]
Counter = Annotated[int, Meta(ge=1, le=COUNTER_MAX)]
RuleIds = tuple[Annotated[bytes, Meta(min_length=8, max_length=8)], ...]

_PADDING = struct.Struct("<II")  # heads a skippable frame: RFC 8878, section 3.1.2
_PADDING_MAGIC = 0x184D2A50

_compressor = zstandard.ZstdCompressor(level=3)
_decompressor = zstandard.ZstdDecompressor()


class Attachment(Struct, frozen=True, array_like=True):
    """Raw content that the document names by its SHA-256, held in the envelope's next `part_count` parts."""

    digest: Annotated[bytes, Meta(min_length=32, max_length=32)]
    part_count: Count


class Destination(Struct, frozen=True, array_like=True):
    """Where a file was moved: a document, and the version of it that took the file over, if the author made that."""

    tag: bytes
    version: tuple[tuple[Writer, Counter], ...]


class Body(Struct, frozen=True, omit_defaults=True):
    path: str
    time: Time
    follows: tuple[tuple[Writer, Counter], ...] = ()
    update: bytes = b""  # compressed; empty where it fills the envelope's first `update_parts` parts
    update_parts: Annotated[int, Meta(ge=0, le=UPDATE_PARTS_MAX)] = 0
    attachments: tuple[Attachment, ...] = ()
    clock: Time | None = None  # the author's clock, where `time` had to run ahead of it
    author: Annotated[bytes, Meta(min_length=32, max_length=32)] | None = None  # who wrote it, if it was sealed anew
    knows: RuleIds = ()  # the latest forget rules that its author had applied
    erases: RuleIds = ()  # on a checkpoint: the forget rules that have erased something from this document
    moved_from: tuple[str, ...] = ()  # the path that the file had before; on a checkpoint, those of all that it covers
    moved_to: Destination | None = None  # on a deletion that is half of a move
    deleted: bool = False  # whether its author's document shows no file after it

    def attached_parts(self, envelope: Envelope) -> dict[bytes, tuple[bytes, ...]]:
        """The hashes of each attachment's parts, by its digest."""
        found, at = {}, self.update_parts
        for attachment in self.attachments:
            found[attachment.digest] = envelope.parts[at : at + attachment.part_count]
            at += attachment.part_count
        return found


def seal_record(envelope: Envelope, body: Body, keys: SoulKeys, author: Signer, entropy: Entropy) -> Record:
    clear = envelope.encode()
    sealed = keys.document(envelope.tag).close(pack(body), clear, entropy)
    return Record.sign(clear + sealed, author, keys.access.soul_key)


def open_body(record: Record, keys: SoulKeys) -> Body:
    envelope = record.envelope
    if envelope.format > FORMAT:
        raise NewerFormatError(f"it has format {envelope.format}, from a later release")
    try:
        body = unpack(keys.document(envelope.tag).open(record.sealed_body, record.envelope_bytes), Body)
    except ValueError as error:
        raise RecordError(f"its body is malformed: {error}") from None
    is_nameless = envelope.is_checkpoint and not body.path  # as the checkpoint of a forgotten path is
    if not is_nameless and keys.tag(body.path) != envelope.tag:
        raise RecordError("its path does not match its tag")
    if body.update_parts + sum(attachment.part_count for attachment in body.attachments) != len(envelope.parts):
        raise RecordError("its body and envelope disagree about its parts")
    if len(set(envelope.parts)) < len(envelope.parts):
        raise RecordError("it lists a part twice")
    return body


def seal_part(content: bytes, keys: SoulKeys, entropy: Entropy) -> bytes:
    return keys.parts.close(content, b"", entropy)


def open_part(sealed: bytes, keys: SoulKeys) -> bytes:
    return keys.parts.open(sealed, b"")


def compress(content: bytes) -> bytes:
    """Padded, if it would otherwise expand further than `decompress` lets it."""
    packed = _compressor.compress(content)
    if len(content) <= EXPANSION_MAX * len(packed):
        return packed
    padding = bytes(len(content) // EXPANSION_MAX - len(packed))
    return packed + _PADDING.pack(_PADDING_MAGIC, len(padding)) + padding


def open_update(packed: bytes, envelope: Envelope, keys: SoulKeys) -> bytes:
    """Any member can write format 1 on a record, so that lifts the bound only where the token allows for it."""
    return decompress(packed, is_unpadded=envelope.format == 1 and keys.may_predate_format_2)


def decompress(packed: bytes, *, is_unpadded: bool = False) -> bytes:
    """What format 1 wrote `is_unpadded`, and may expand by any factor."""
    most = UPDATE_BYTES_MAX if is_unpadded else min(UPDATE_BYTES_MAX, EXPANSION_MAX * len(packed))
    try:
        # The author chose this number, so refuse it before anything is allocated.
        if not 0 <= (size := zstandard.frame_content_size(packed)) <= most:
            raise RecordError(f"its update of {len(packed):,} bytes does not state a size within {most:,} bytes")
        if zstandard.get_frame_parameters(packed).window_size > size:
            raise RecordError("its update asks for a window larger than itself")
        return _decompressor.decompress(packed)
    except zstandard.ZstdError:
        raise RecordError("its update does not decompress") from None
