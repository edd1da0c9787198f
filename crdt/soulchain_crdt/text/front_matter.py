"""Markdown front matter, merged by key (FORMAT.md, "Front matter").

It is kept apart from the lines, so that no merge can give a file a second block or a key twice. An *entry* is a key's
line with all that follows it up to the next key. Of rival entries the latest shows, and they are a conflict.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from soulchain_crdt.kind import STAMP_PATTERN, Change, conflict_id, read_stamp, write_stamp
from soulchain_crdt.text.draft import digest
from soulchain_crdt.values import Conflict, Rival, Stamp

FENCE = "---"

Entries = dict[str, list[str]]  # lines by the hash of their key

_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s#:-][^:]*?) *:(?:\s|$)""")
_CONTINUATION = re.compile(r"$|[\s#\]}]|-(?: |$)")
_ENTRY = re.compile(rf":({STAMP_PATTERN}) ([-\w]{{8}})((?:\0.*)?)", re.ASCII)
_ORDER = re.compile(rf"#{STAMP_PATTERN}((?: [-\w]{{8}})*)", re.ASCII)


def split_front_matter(lines: list[str]) -> tuple[Entries, list[str]]:
    """The entries, if the lines open with front matter, and the lines after it."""
    if lines[0] != FENCE:
        return {}, lines
    entries, current = Entries(), digest("")  # the empty key holds what comes before the first
    for n, line in enumerate(lines[1:], 1):
        if line == FENCE:
            is_rule = entries.keys() == {digest("")}  # no key: text between two horizontal rules
            return ({}, lines) if is_rule else (entries or {current: []}, lines[n + 1 :])
        if match := _KEY.match(line):
            key = digest(match[1].strip("\"'"))
            current = current if key in entries else key
        elif not _CONTINUATION.match(line):
            break
        entries.setdefault(current, []).append(line)
    return {}, lines


class _Entry(NamedTuple):
    row: str
    stamp: str
    lines: tuple[str, ...]


class FrontMatter:
    def __init__(self) -> None:
        self._rows = set[str]()
        self._entries: dict[str, list[_Entry]] = {}  # in the order of the file; the last of each key shows
        self._order_rows: list[str] = []

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._rows.difference_update(removed)
        self._rows.update(added)
        entries, order, self._order_rows = dict[str, list[_Entry]](), list[str](), []
        for row in sorted(self._rows):
            if match := _ENTRY.fullmatch(row):
                entries.setdefault(match[2], []).append(_Entry(row, match[1], tuple(match[3].split("\0")[1:])))
            elif match := _ORDER.fullmatch(row):
                order = match[1].split() + order
                self._order_rows.append(row)
        self._entries = {key: entries[key] for key in (*order, *sorted(entries)) if key in entries}

    def lines(self) -> list[str]:
        if not self._entries:
            return []
        return [FENCE, *(line for rivals in self._entries.values() for line in rivals[-1].lines), FENCE]

    def save(self, wanted: Entries, stamp: Stamp) -> Change:
        change = Change(removed=[e.row for key in self._entries if key not in wanted for e in self._entries[key]])
        for key, lines in wanted.items():
            if key not in self._entries or self._entries[key][-1].lines != tuple(lines):
                self._put(change, key, lines, stamp)
        if list(wanted) != [key for key in self._entries if key in wanted] or (self._order_rows and not wanted):
            self._put_order(change, list(wanted), stamp)
        return change

    def absorb(self, copy: Entries, stamp: Stamp) -> Change:
        """A value that differs becomes a rival, dated just before the one that shows so as not to displace it."""
        change = Change()
        for key, lines in copy.items():
            if key not in self._entries:
                self._put(change, key, lines, stamp)
            elif all(entry.lines != tuple(lines) for entry in self._entries[key]):
                shown = read_stamp(self._entries[key][-1].stamp)
                change.added.append(_entry_row(key, lines, Stamp(max(shown.time_ms - 1, 0), stamp.device)))
        if not copy.keys() <= self._entries.keys():
            self._put_order(change, list({**self._entries, **copy}), stamp)
        return change

    def conflicts(self) -> list[Conflict]:
        return [conflict for _, conflict, _ in self._contests()]

    def resolve(self, id_: str, choice: int | None, stamp: Stamp) -> Change:
        change = Change()
        for key, conflict, rivals in self._contests():
            if conflict.id == id_:
                self._put(change, key, rivals[-1 if choice is None else choice].lines, stamp)
        return change

    def unread_rows(self) -> list[str]:
        read = {entry.row for rivals in self._entries.values() for entry in rivals}
        return sorted(self._rows.difference(read, self._order_rows))

    def _contests(self) -> Iterator[tuple[str, Conflict, list[_Entry]]]:
        line = 2
        for key, entries in self._entries.items():
            if len(entries) > 1 and len(distinct := sorted({entry.lines: entry for entry in entries}.values())) > 1:
                rivals = tuple(Rival(read_stamp(entry.stamp), "\n".join(entry.lines).encode()) for entry in distinct)
                yield key, Conflict(conflict_id(*(entry.row for entry in distinct)), f"line {line}", rivals), distinct
            line += len(entries[-1].lines)

    def _put(self, change: Change, key: str, lines: Collection[str], stamp: Stamp) -> None:
        change.removed += [entry.row for entry in self._entries.get(key, ())]
        change.added.append(_entry_row(key, lines, stamp))

    def _put_order(self, change: Change, keys: list[str], stamp: Stamp) -> None:
        change.removed += self._order_rows
        if keys:
            change.added.append(" ".join([f"#{write_stamp(stamp)}", *keys]))


def _entry_row(key: str, lines: Collection[str], stamp: Stamp) -> str:
    return "\0".join([f":{write_stamp(stamp)} {key}", *lines])  # text with a NUL is binary, and never gets here
