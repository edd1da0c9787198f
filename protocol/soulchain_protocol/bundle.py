"""The sealed soul as one file (SPEC.md, "Bundle"). Neither side holds more than one entry in memory.

Each entry's header has a checksum of its own, so a damaged length is never mistaken for a file that was cut short.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

from soulchain_protocol.errors import BundleError
from soulchain_protocol.records import PART_BYTES_MAX, RECORD_BYTES_MAX

MAGIC = b"soulchain bundle\n"
VERSION = 2
ENTRY_BYTES_MAX = max(RECORD_BYTES_MAX, PART_BYTES_MAX)

_HEAD = struct.Struct(">BI")
_CHECK_BYTES = 4


class Kind(IntEnum):
    END = 0
    SOUL = 1
    CERTIFICATE = 2
    PART = 3
    RECORD = 4


class Entry(NamedTuple):
    kind: int
    data: bytes
    offset: int = 0  # of the data, in the file


def encode(entries: Iterable[Entry]) -> Iterator[bytes]:
    """The whole file, in pieces."""
    yield (start := MAGIC + bytes([VERSION]))
    hashed = sha256(start)
    for entry in entries:
        yield (framed := _frame(entry.kind, entry.data))
        hashed.update(framed)
    yield _frame(Kind.END, hashed.digest())


def decode(read: Callable[[int], bytes]) -> Iterator[Entry]:
    """Damage may show only at the end, so act on no entry before all have been read."""
    start = read(len(MAGIC) + 1)
    if not start or not MAGIC.startswith(start[: len(MAGIC)]):
        raise BundleError("is not a soulchain bundle")
    if len(start) <= len(MAGIC):
        raise BundleError("is cut short")
    if not 1 <= start[-1] <= VERSION:
        raise BundleError(f"has version {start[-1]}, so it is damaged or from a later release")
    hashed, offset = sha256(start), len(start)
    while True:
        head = _exactly(read, _HEAD.size + _CHECK_BYTES)
        kind, length = _HEAD.unpack_from(head)
        if head != _head(kind, length) or length > ENTRY_BYTES_MAX:
            raise BundleError(f"is damaged at byte {offset}")
        data = _exactly(read, length)
        if kind == Kind.END:
            break
        yield Entry(kind, data, offset + len(head))
        hashed.update(head + data)
        offset += len(head) + length
    if data != hashed.digest():
        raise BundleError("is damaged: it does not match its checksum")
    if read(1):
        raise BundleError("is damaged: bytes follow its end")


def _frame(kind: int, data: bytes) -> bytes:
    return _head(kind, len(data)) + data


def _head(kind: int, length: int) -> bytes:
    head = _HEAD.pack(kind, length)
    return head + crc32(head).to_bytes(_CHECK_BYTES)


def _exactly(read: Callable[[int], bytes], count: int) -> bytes:
    if len(data := read(count)) < count:
        raise BundleError("is cut short")
    return data
