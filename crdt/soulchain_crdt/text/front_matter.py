"""Markdown front matter, merged by key (FORMAT.md, "Front matter").

It is kept apart from the lines, so that no merge can give a file a second block or a key twice. An *entry* is a key's
line with all that follows it up to the next key. Of rival entries the latest shows, and they are a conflict.
No writer has seen the others, so they outlast saves until someone chooses.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from soulchain_crdt.kind import STAMP_PATTERN, Change, conflict_id, read_stamp, write_stamp
from soulchain_crdt.text.draft import stamp_after
from soulchain_crdt.text.names import digest
from soulchain_crdt.text.timestamps import is_timestamp, latest
from soulchain_crdt.values import Conflict, Rival, Stamp

FENCE = "---"
_VALUE, _TIMESTAMP, _ABSENT, _DELETED = ":", ";", "-", "~"
ROW_MARKS = _VALUE + _TIMESTAMP + _ABSENT + _DELETED + "#"  # how its rows start

Entries = dict[str, list[str]]  # lines by the hash of their key

_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s#:-][^:]*?) *:(?:\s|$)""")
_CONTINUATION = re.compile(r"$|[\s#\]}]|-(?: |$)")
_ENTRY = re.compile(rf"[-:;]({STAMP_PATTERN}) ([-\w]{{8}})((?:\0.*)?)", re.ASCII)
_DELETION = re.compile(r"~([-\w]{8}) [-\w]{8}", re.ASCII)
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
    stamp: str
    row: str
    lines: tuple[str, ...] | None  # None: the key was removed, while a rival was hidden


class FrontMatter:
    def __init__(self) -> None:
        self._rows = set[str]()
        self._entries: dict[str, list[_Entry]] = {}  # in the order of the file; the last of each key shows
        self._shown: dict[str, tuple[str, ...]] = {}
        self._order_rows: list[str] = []
        self._deletions: dict[str, list[str]] = {}  # rows that tell what each key last read

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._rows.difference_update(removed)
        self._rows.update(added)
        entries, order, self._order_rows = dict[str, list[_Entry]](), list[str](), []
        self._deletions = {}
        for row in sorted(self._rows):
            if match := _ENTRY.fullmatch(row):
                lines = None if row[0] == _ABSENT else tuple(match[3].split("\0")[1:])
                entries.setdefault(match[2], []).append(_Entry(match[1], row, lines))
            elif match := _ORDER.fullmatch(row):
                order = match[1].split() + order
                self._order_rows.append(row)
            elif match := _DELETION.fullmatch(row):
                self._deletions.setdefault(match[1], []).append(row)
        self._entries = {key: sorted(entries[key]) for key in (*order, *sorted(entries)) if key in entries}
        for rivals in self._entries.values():
            rivals.append(rivals.pop(-1 if (last := _latest_timestamp(rivals)) is None else last))
        self._shown = {key: lines for key, rivals in self._entries.items() if (lines := rivals[-1].lines) is not None}

    def lines(self) -> list[str]:
        return [FENCE, *(line for lines in self._shown.values() for line in lines), FENCE] if self._shown else []

    def save(self, wanted: Entries, stamp: Stamp) -> Change:
        change = Change()
        for key in {**self._shown, **wanted}:
            lines = tuple(wanted[key]) if key in wanted else None
            if lines != self._shown.get(key):
                self._put(change, key, lines, stamp, self._hidden_rivals(key, lines))
        if list(wanted) != [key for key in self._shown if key in wanted] or (self._order_rows and not wanted):
            self._put_order(change, list(wanted), stamp)
        return change

    def absorb(self, copy: Entries, stamp: Stamp) -> Change:
        """A value that differs becomes a rival, dated just before the one that shows so as not to displace it."""
        change = Change()
        new = [key for key in copy if key not in self._entries and key not in self._deletions]
        for key, lines in copy.items():
            entries = self._entries.get(key, [])
            if key in new:
                self._put(change, key, tuple(lines), stamp)
            elif _deletion_row(key, lines) not in self._rows and all(each.lines != tuple(lines) for each in entries):
                if not entries:
                    change.added.append(_entry_row(key, None, write_stamp(stamp)))
                shown = read_stamp(entries[-1].stamp) if entries else stamp
                earlier = write_stamp(Stamp(max(shown.time_ms - 1, 0), stamp.device))
                change.added.append(_entry_row(key, tuple(lines), earlier))
        if new:
            self._put_order(change, [*self._shown, *new], stamp)
        return change

    def conflicts(self) -> list[Conflict]:
        found, line = [], 2 if self._shown else 1
        for key in self._entries:
            if rivals := self._rivals(key):
                sides = tuple(Rival(read_stamp(each.stamp), "\n".join(each.lines or ()).encode()) for each in rivals)
                found.append(Conflict(_id_of(rivals), f"line {line}", sides))
            line += len(self._shown.get(key, ()))
        return found

    def resolve(self, id_: str, choice: int | None, stamp: Stamp) -> Change:
        change = Change()
        for key in self._entries:
            if (rivals := self._rivals(key)) and _id_of(rivals) == id_:
                self._put(change, key, rivals[-1 if choice is None else choice].lines, stamp)
        return change

    def unread_rows(self) -> list[str]:
        read = {row for rows in self._deletions.values() for row in rows}
        for key, entries in self._entries.items():
            read.update(entry.row for entry in (entries if _latest_timestamp(entries) is None else entries[-1:]))
            read.update(entry.row for entry in entries if entry.lines == self._shown.get(key))
        return sorted(self._rows.difference(read, self._order_rows))

    def _rivals(self, key: str) -> list[_Entry]:
        """The entries of a key that are a conflict, if any are."""
        entries = self._entries.get(key, [])
        if len(entries) < 2 or _latest_timestamp(entries) is not None:
            return []
        distinct = sorted({entry.lines: entry for entry in entries}.values())
        return distinct if len(distinct) > 1 else []

    def _hidden_rivals(self, key: str, lines: tuple[str, ...] | None) -> list[_Entry]:
        """Those that outlast a save of these lines: the latest of each device."""
        hidden = [entry for entry in self._rivals(key)[:-1] if entry.lines not in (lines, None)]
        return list({read_stamp(entry.stamp).device: entry for entry in hidden}.values())

    def _put(
        self, change: Change, key: str, lines: tuple[str, ...] | None, stamp: Stamp, kept: Collection[_Entry] = ()
    ) -> None:
        change.removed += [entry.row for entry in self._entries.get(key, ()) if entry not in kept]
        if lines is None and key in self._shown:
            change.removed += self._deletions.get(key, ())
            change.added.append(_deletion_row(key, self._shown[key]))
        if lines is not None or kept:
            change.added.append(_entry_row(key, lines, stamp_after(max((e.stamp for e in kept), default=""), stamp)))

    def _put_order(self, change: Change, keys: list[str], stamp: Stamp) -> None:
        change.removed += self._order_rows
        if keys:
            change.added.append(" ".join([f"#{write_stamp(stamp)}", *keys]))


def _latest_timestamp(entries: list[_Entry]) -> int | None:
    """Which of a key's entries is the latest, if they are rival timestamps."""
    lines = [entry.lines[0] for entry in entries if entry.lines and len(entry.lines) == 1]
    return latest(lines) if 1 < len(lines) == len(entries) and any(e.row[0] == _TIMESTAMP for e in entries) else None


def _id_of(rivals: list[_Entry]) -> str:
    return conflict_id(*(entry.row for entry in rivals))


def _deletion_row(key: str, lines: Collection[str]) -> str:
    return f"{_DELETED}{key} " + digest("\n".join(lines))


def _entry_row(key: str, lines: tuple[str, ...] | None, stamp: str) -> str:
    if lines is None:
        return f"{_ABSENT}{stamp} {key}"
    mark = _TIMESTAMP if len(lines) == 1 and is_timestamp(lines[0]) else _VALUE
    return "\0".join([f"{mark}{stamp} {key}", *lines])  # text with a NUL is binary, and never gets here
