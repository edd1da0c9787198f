"""Rows that stay out of Yjs for as long as they have had only one update.

Most notes are written once and never again. That first update only puts a string into an empty root, so it is simple to
make and to read, while a Yjs document costs more time and memory than all the rest of such a note.
"""

import re
from collections.abc import Collection, Iterator

from soulchain_crdt.kind import Change
from soulchain_crdt.rows import Rows, check_client, joined
from soulchain_crdt.update import CLIENT_MAX, ROOT

# One client with one item; that client; clock 0, a string, a named root; the string's size. No deletions follow it.
_ONE_ITEM, _INTO_ROOT = b"\1\1", b"\0\4\1" + bytes([len(ROOT)]) + ROOT.encode()
_NUMBER = rb"([\x80-\xff]{0,7}[\x00-\x7f])"
_HEAD = re.compile(_ONE_ITEM + _NUMBER + re.escape(_INTO_ROOT) + _NUMBER)


class LazyRows:
    """The same as `Rows`, update for update."""

    def __init__(self, client_id: int) -> None:
        self._client_id = check_client(client_id)
        self._opening = b""
        self._untold: Collection[str] = ()
        self._rows: Rows | None = None

    def __iter__(self) -> Iterator[str]:
        return iter(self._in_yjs())

    def state(self) -> bytes:
        return self._in_yjs().state()

    def news(self) -> tuple[Collection[str], Collection[str]]:
        if self._rows:
            return self._rows.news()
        came, self._untold = self._untold, ()
        return came, ()

    def apply(self, update: bytes) -> None:
        if self._is_new() and (text := _text_of(update)):
            self._opening, self._untold = update, dict.fromkeys(text.split("\n")[:-1])
        else:
            self._in_yjs().apply(update)

    def write(self, change: Change) -> bytes:
        if not (self._is_new() and change.added):
            return self._in_yjs().write(change)
        content = joined(change.added).encode()
        self._opening = _head(self._client_id, len(content)) + content + b"\0"
        self._untold = dict.fromkeys(change.added)
        return self._opening

    def _is_new(self) -> bool:
        return not self._opening and self._rows is None

    def _in_yjs(self) -> Rows:
        if self._rows is None:
            self._rows = Rows(self._client_id)
            if self._opening:
                self._rows.apply(self._opening)
                if not self._untold:
                    self._rows.news()
            self._opening, self._untold = b"", ()
        return self._rows


def _text_of(update: bytes) -> str | None:
    """The rows in an update that is exactly as `write` would have made it."""
    if not (head := _HEAD.match(update)) or not update.endswith(b"\n\0"):
        return None
    client_id = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(head[1]))
    if client_id > CLIENT_MAX or head[0] != _head(client_id, len(update) - head.end() - 1):
        return None
    try:
        return update[head.end() : -1].decode()
    except UnicodeDecodeError:
        return None


def _head(client_id: int, size: int) -> bytes:
    return _ONE_ITEM + _number(client_id) + _INTO_ROOT + _number(size)


def _number(value: int) -> bytes:
    digits = bytearray()
    while value >= 0x80:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*digits, value])
