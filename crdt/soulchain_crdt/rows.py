"""A set of strings in which additions win, as one Y.Text with a line per row (FORMAT.md, "Rows").

With a single root, a client's saves lie end to end, so Yjs fuses their tombstones and a removed row costs next to
nothing. A copy of the text follows each change, which spares us reading all of it again.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from soulchain_crdt.kind import Change
from soulchain_crdt.update import CLIENT_MAX, ROOT, Gate

_SEARCHES_MAX = 16  # to find more rows than this, one pass over all is quicker than a search for each


def check_client(client_id: int) -> int:
    if not 0 <= client_id <= CLIENT_MAX:
        raise ValueError(f"client id {client_id} does not fit in 53 bits")
    return client_id


def joined(rows: list[str]) -> str:
    text = "\n".join([*rows, ""])
    if text.count("\n") != len(rows):
        raise ValueError("a row holds a line break")
    return text


def merged(first: bytes, second: bytes) -> bytes:
    from pycrdt import merge_updates

    return merge_updates(first, second)


class Rows:
    def __init__(self, client_id: int) -> None:
        from pycrdt import Doc, Text  # slow to import, and `LazyRows` often gets by without it

        self._doc: Doc[Any] = Doc(client_id=check_client(client_id))
        self._text = self._doc.get(ROOT, type=Text)
        self._gate = Gate()
        self._copy = bytearray()  # UTF-8, because pycrdt counts its offsets in bytes
        self._is_behind = False  # whether the copy must be read anew
        self._counts = Counter[str]()
        self._came: dict[str, None] = {}
        self._went: dict[str, None] = {}

    def __iter__(self) -> Iterator[str]:
        self._catch_up()
        return iter(self._counts)

    def state(self) -> bytes:
        return self._doc.get_update()

    def news(self) -> tuple[Collection[str], Collection[str]]:
        """The rows that have entered the set, and those that have left it, since the last call."""
        self._catch_up()
        news = self._came, self._went
        self._came, self._went = {}, {}
        return news

    def apply(self, update: bytes) -> None:
        self._gate.admit(update)
        if self._is_behind or not self._copy:  # as while a document loads: one reading at the end will do
            self._is_behind = True
            self._doc.apply_update(update)
            return
        delta: list[dict[str, Any]] = []
        subscription = self._text.observe(lambda event: delta.extend(event.delta))
        try:
            self._doc.apply_update(update)
        finally:
            self._text.unobserve(subscription)
        self._is_behind = not self._follow(delta)

    def write(self, change: Change) -> bytes:
        """Make a change, and return its update."""
        self._catch_up()
        removed = {row for row in change.removed if row in self._counts}
        text = joined(change.added)
        encoded = text.encode()
        updates = [b"\0\0"]  # the empty update, in case nothing changes
        subscription = self._doc.observe(lambda event: updates.append(event.update))
        with self._doc.transaction():
            self._cut(self._spans(removed), 0)
            if text:
                self._text.insert(len(self._copy), text)
                self._copy += encoded
        self._doc.unobserve(subscription)
        self._gate.admit(updates[-1])
        self._leave([row for row in removed for _ in range(self._counts[row])])
        self._enter(change.added)
        return updates[-1]

    def _cut(self, spans: list[tuple[int, int]], shift: int) -> None:
        """The middle span goes first: each cut copies the Yjs item that it splits, so the items had best halve."""
        if spans:
            middle = len(spans) // 2
            start, end = (offset - shift for offset in spans[middle])
            del self._text[start:end]
            del self._copy[start:end]
            self._cut(spans[middle + 1 :], shift + end - start)
            self._cut(spans[:middle], shift)

    def _spans(self, rows: set[str]) -> list[tuple[int, int]]:
        """Where these rows lie, in order. An unfinished last row is included, or it would spoil the next one."""
        spans: list[tuple[int, int]] = []
        found = self._scan(rows) if len(rows) > _SEARCHES_MAX else sorted(self._search(rows))
        for start, end in (*found, (self._copy.rfind(b"\n") + 1, len(self._copy))):
            if spans and spans[-1][1] == start:
                spans[-1] = spans[-1][0], end
            elif start < end:
                spans.append((start, end))
        return spans

    def _search(self, rows: set[str]) -> Iterator[tuple[int, int]]:
        for row in rows:
            needle, start = f"\n{row}\n".encode(), len(self._copy)
            for _ in range(self._counts[row]):
                start = self._copy.rfind(needle, 0, start) + 1  # a miss is the first row, which no break precedes
                yield start, start + len(needle) - 1

    def _scan(self, rows: set[str]) -> Iterator[tuple[int, int]]:
        wanted, start = {row.encode() for row in rows}, 0
        for row in bytes(self._copy).split(b"\n")[:-1]:
            end = start + len(row) + 1
            if row in wanted:
                yield start, end
            start = end

    def _follow(self, delta: list[dict[str, Any]]) -> bool:
        """Repeat a remote change on the copy. Gives up at one that splits a row, which no correct peer makes."""
        offset = 0
        for step in delta:
            offset += step.get("retain", 0)
            end, inserted = offset + step.get("delete", 0), step.get("insert", "")
            if inserted[-1:] not in "\n" or any(at and self._copy[at - 1 : at] != b"\n" for at in (offset, end)):
                return False
            self._leave(self._copy[offset:end].decode().split("\n")[:-1])
            self._enter(inserted.split("\n")[:-1])
            self._copy[offset:end] = encoded = inserted.encode()
            offset += len(encoded)
        return True

    def _catch_up(self) -> None:
        if self._is_behind:
            text = str(self._text)
            self._copy, self._is_behind = bytearray(text.encode()), False
            self._leave(list(self._counts.elements()))
            self._enter(text.split("\n")[:-1])

    def _enter(self, rows: list[str]) -> None:
        new = dict.fromkeys([row for row in rows if row not in self._counts] if self._counts else rows)
        self._counts.update(rows)
        for row in self._went.keys() & new.keys() if self._went else ():
            del self._went[row], new[row]
        self._came.update(new)

    def _leave(self, rows: list[str]) -> None:
        for row in rows:
            self._counts[row] -= 1
            if not self._counts[row]:
                self._counts.pop(row)
                if row in self._came:
                    del self._came[row]
                else:
                    self._went[row] = None
