"""Reading rows straight from the pages of an SQLite file (sqlite.org/fileformat2.html).

SQLite reaches a row only through its header, its schema and every page above the row, so one bad page can hide the
rest. Here each page stands alone. Nothing that comes out is to be believed before its signature, hash or seal holds.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

ROW_BYTES_MAX = 64 << 20

_TABLE_LEAF, _INDEX_LEAF, _INDEX_INTERIOR = 13, 10, 2
_LOG_HEADER_BYTES = 32
_LOG_SALT = slice(16, 24)
_FRAME = struct.Struct(">II8s8x")  # page number, nonzero in a commit's last frame, salt
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}

Value = bytes | str | int | None


class SqlitePages:
    """A database's pages, each as its write-ahead log last committed it."""

    def __init__(self, main: BinaryIO, log: BinaryIO | None, page_bytes: int) -> None:
        self._page_bytes = page_bytes
        count = -(-main.seek(0, 2) // page_bytes)
        self._places = {number + 1: (main, number * page_bytes) for number in range(count)}
        if log:
            self._follow(log)

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._places))

    def rows(self, number: int) -> Iterator[tuple[int, list[Value]]]:
        """What can be read as rows on one page, each with its rowid, or 0 in a table that has none."""
        page = self._read(number)
        if (kind := page[0]) not in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_INTERIOR):
            return
        first = 12 if kind == _INDEX_INTERIOR else 8
        for at in range(first, min(first + 2 * int.from_bytes(page[3:5]), len(page)), 2):
            with suppress(IndexError, ValueError):
                yield self._cell(page, int.from_bytes(page[at : at + 2]), kind)

    def _follow(self, log: BinaryIO) -> None:
        salt, uncommitted = log.read(_LOG_HEADER_BYTES)[_LOG_SALT], {}
        frame_bytes = _FRAME.size + self._page_bytes
        for at in range(_LOG_HEADER_BYTES, log.seek(0, 2) - frame_bytes + 1, frame_bytes):
            log.seek(at)
            number, is_commit, its_salt = _FRAME.unpack(log.read(_FRAME.size))
            if its_salt == salt:  # or else it is left over from before the log was last begun anew
                uncommitted[number] = log, at + _FRAME.size
                if is_commit:
                    self._places |= uncommitted
                    uncommitted = {}

    def _read(self, number: int) -> bytes:
        """What is missing or cannot be read counts as zeros."""
        page = b""
        with suppress(KeyError, OSError):
            file, at = self._places[number]
            file.seek(at)
            page = file.read(self._page_bytes)
        return page.ljust(self._page_bytes, b"\0")

    def _cell(self, page: bytes, at: int, kind: int) -> tuple[int, list[Value]]:
        size, at = _varint(page, at + 4 if kind == _INDEX_INTERIOR else at)
        rowid, at = _varint(page, at) if kind == _TABLE_LEAF else (0, at)
        if size > ROW_BYTES_MAX:
            raise ValueError
        local = self._local_bytes(size, kind)
        payload, following = bytearray(page[at : at + local]), int.from_bytes(page[at + local : at + local + 4])
        while len(payload) < size:
            if following not in self._places:
                raise ValueError
            overflow = self._read(following)
            payload += overflow[4:]
            following = int.from_bytes(overflow[:4])
        return rowid, _values(bytes(payload[:size]))

    def _local_bytes(self, size: int, kind: int) -> int:
        """How much of a row is on its own page. The formulas are the file format's."""
        usable = self._page_bytes
        most = usable - 35 if kind == _TABLE_LEAF else (usable - 12) * 64 // 255 - 23
        least = (usable - 12) * 32 // 255 - 23
        fitted = least + (size - least) % (usable - 4)
        return size if size <= most else fitted if fitted <= most else least


def _values(payload: bytes) -> list[Value]:
    header_bytes, at = _varint(payload, 0)
    values: list[Value] = []
    start = header_bytes
    while at < header_bytes:
        kind, at = _varint(payload, at)
        if kind in _CONSTANTS:
            values.append(_CONSTANTS[kind])
            continue
        end = start + (_INTEGER_BYTES.get(kind, 8) if kind < 12 else (kind - 12) // 2)
        raw, start = payload[start:end], end
        values.append(
            int.from_bytes(raw, signed=True) if kind < 12 else raw.decode(errors="replace") if kind % 2 else raw
        )
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for offset in range(8):
        value = value << 7 | data[at + offset] & 0x7F
        if data[at + offset] < 0x80:
            return value, at + offset + 1
    return value << 8 | data[at + 8], at + 9
