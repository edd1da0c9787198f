"""The reader of the text kind (FORMAT.md, "Text"): a pure function of the rows, kept up to date as they change.

A file is a list of *units*, its lines. A long line of prose is an empty unit that owns a list of sentences. Text rows
say what each unit reads, and edit rows, replayed in order, say where it stands and whether it was removed.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from soulchain_crdt.kind import STAMP_PATTERN, read_stamp

NAME_LENGTH = 8
BLANK = "."  # starts the uid of a blank line
TOP = ">"
FOLD, IMPORT, EDIT = "0", "1", "2"  # the ranks of edits, in the order of their replay

_PATCHED_ROWS_MAX = 12
_EDIT = re.compile(rf"@([012])({STAMP_PATTERN}) ([-\w.,<>~/]*) ([-\w.,]*) ([-\w.,]*)", re.ASCII)


class Edit(NamedTuple):
    row: str
    rank: str
    stamp: str
    anchors: list[str]
    added: list[str]
    removed: list[str]


class Layout(NamedTuple):
    """What shows."""

    lines: list[str]
    texts: list[str]  # of those lines
    sentences: dict[str, list[str]]  # by line
    overruled: dict[str, str]  # lines that stand but do not show, each with the one that shows instead


def edit_row(rank: str, stamp: str, anchors: list[str], added: list[str], removed: list[str]) -> str:
    return f"@{rank}{stamp} {','.join(anchors)} {','.join(added)} {','.join(removed)}"


def text_row(uid: str, text: str) -> str:
    return f"+{uid} {text}"


class View:
    def __init__(self) -> None:
        self._rows = set[str]()
        self._reset()

    def _reset(self) -> None:
        self.edits: list[Edit] = []
        self.texts: dict[str, str] = {}  # of the units that no edit removed
        self.removers: dict[str, list[Edit]] = {}
        self.contested = set[str]()  # units that several edits removed
        self.names = set[str]()  # every name that an edit mentions
        self.dead_rows = set[str]()  # texts of removed units, which the remover had not seen
        self._text_rows: dict[str, str] = {}
        self._twin_rows: dict[str, list[str]] = {}  # further texts of a unit
        self._imported = set[str]()
        # Each list is a ring through its head: TOP, or "/" and a line.
        self._after, self._before = {TOP: TOP}, {TOP: TOP}
        self.paragraphs: dict[str, None] = {}  # lines that have, or had, sentences
        self._layout: Layout | None = None

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._rows.difference_update(removed)
        self._rows.update(added)
        earlier, known, self._layout = self._layout, len(self.edits), None
        edits = sorted([row for row in added if row[0] == "@"])
        is_late = edits and self.edits and (edits[0] < self.edits[-1].row or edits[0][1:2] != EDIT)
        if is_late or not all(map(self._drop, removed)):
            self._reset()
            known, added, edits = 0, self._rows, sorted([row for row in self._rows if row[0] == "@"])
        if edits:
            self._replay(edits)
        self._add_texts([row for row in added if row[0] == "+"])
        if earlier and known and len(added) + len(removed) <= _PATCHED_ROWS_MAX:
            self._layout = self._patch(earlier, self.edits[known:], [*added, *removed])

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            self._layout = self._lay_out()
        return self._layout

    def walk(self, head: str) -> list[str]:
        """All units of a list, the removed ones too."""
        units, after, unit = [], self._after, head
        while (unit := after[unit]) != head:
            units.append(unit)
        return units

    def lists(self) -> Iterator[tuple[str, list[str]]]:
        """Every list by its head. A paragraph whose line has no place stands last."""
        yield TOP, self._all_lines()
        for line in self.paragraphs:
            yield "/" + line, self.walk("/" + line)

    def rows_of(self, unit: str) -> list[str]:
        """The rows that hold the text of a unit."""
        return [self._text_rows[unit], *self._twin_rows.get(unit, ())] if unit in self._text_rows else []

    def all_text_rows(self) -> set[str]:
        return {row for row in self._rows if row[0] == "+"}

    def _all_lines(self) -> list[str]:
        return self.walk(TOP) + sorted(line for line in self.paragraphs if line not in self._after)

    def _lay_out(self) -> Layout:
        texts, sentences = self.texts, {}
        if self.paragraphs:
            texts = texts.copy()
            for line in self.paragraphs:
                if parts := [unit for unit in self.walk("/" + line) if unit in self.texts]:
                    sentences[line] = parts
                    texts[line] = "".join([self.texts[unit] for unit in parts]).removeprefix(" ")
        lines = list(filter(texts.__contains__, self._all_lines()))
        if overruled := self._overruled():
            lines = [line for line in lines if line not in overruled]
        return Layout(lines, list(map(texts.__getitem__, lines)), sentences, overruled)

    def _patch(self, earlier: Layout, edits: list[Edit], rows: list[str]) -> Layout | None:
        """The same as `_lay_out` after a small change to plain lines, without a walk through all of a long log."""
        touched = {self._unit(row[1:].partition(" ")[0]) for row in rows if row[0] == "+"}
        touched.update(*(edit.added + edit.removed for edit in edits))
        if self.paragraphs or self.contested or len(touched) > _PATCHED_ROWS_MAX:
            return None
        lines, texts = earlier.lines.copy(), earlier.texts.copy()
        for unit in touched:
            with suppress(ValueError):
                at = lines.index(unit)
                del lines[at], texts[at]
        unplaced = {unit for unit in touched if unit in self.texts and unit in self._after} - {TOP}
        while unplaced:
            above = self._before[unit := unplaced.pop()]
            while above != TOP and (above in unplaced or above not in self.texts):
                above = self._before[above]
            at = 0 if above == TOP else lines.index(above) + 1
            lines.insert(at, unit)
            texts.insert(at, self.texts[unit])
        return Layout(lines, texts, {}, {})

    def _overruled(self) -> dict[str, str]:
        """A device that rewrote a line twice, as after a restore from a backup, means its later word."""
        found: dict[str, str] = {}
        for unit in sorted(self.contested):
            ends = [self._last_rewrite(edit) for edit in self.removers[unit] if edit.added]
            rewrites = sorted((edit.stamp, edit.added[0]) for edit in ends if edit)
            devices = {read_stamp(stamp).device for stamp, _ in rewrites}
            if unit[0] != BLANK and len(devices) == 1 and len({self.texts[line] for _, line in rewrites}) == len(ends):
                found |= {line: rewrites[-1][1] for _, line in rewrites[:-1]}
        return found

    def _last_rewrite(self, edit: Edit) -> Edit | None:
        """Follow a line through one device's rewrites of one plain line by another, to the one that stands."""
        device = read_stamp(edit.stamp).device
        while len(edit.added) == len(edit.removed) == 1 and read_stamp(edit.stamp).device == device:
            line = edit.added[0]
            if line[0] == BLANK or line in self.paragraphs or any(anchor[0] == "/" for anchor in edit.anchors):
                return None
            if line in self.texts:
                return edit
            if len(heirs := self.removers.get(line, [])) != 1 or heirs[0].row <= edit.row:
                return None
            edit = heirs[0]
        return None

    def _unit(self, uid: str) -> str:
        return uid[:NAME_LENGTH] if uid[:NAME_LENGTH] in self._imported else uid

    def _units(self, field: str) -> list[str]:
        return [uid if len(uid) == NAME_LENGTH else self._unit(uid) for uid in field.split(",") if uid] if field else []

    def _replay(self, rows: list[str]) -> None:
        matches = [(match[0], *match.groups()) for match in map(_EDIT.fullmatch, rows) if match]
        for _, rank, _, _, added, _ in matches:
            if rank != EDIT:
                self._imported.update([uid for uid in added.split(",") if len(uid) == NAME_LENGTH])
        for row, rank, stamp, anchors, added, removed in matches:
            places = [anchor[0] + self._unit(anchor[1:]) for anchor in anchors.split(",") if anchor]
            edit = Edit(row, rank, stamp, places, self._units(added), self._units(removed))
            self.edits.append(edit)
            self.names.update([unit[:NAME_LENGTH] for unit in edit.added + edit.removed])
            if edit.added:
                self._link(self._cursor(edit.anchors), edit.added)
            for unit in edit.removed:
                self._remove(unit, edit)

    def _cursor(self, anchors: list[str]) -> str:
        """The unit after which an edit adds, by the first of its anchors that is known."""
        for anchor in anchors:
            side, unit = anchor[0], anchor[1:]
            if anchor == TOP:
                return TOP
            if side == "/" and unit[:1] not in ">/":
                if anchor not in self._after:
                    self._after[anchor] = self._before[anchor] = anchor
                    self.paragraphs[unit] = None
                return anchor
            if side in "<>~" and unit in self._after and unit[0] not in ">/":
                while side == "~" and self._after[unit][0] not in ".>/":
                    unit = self._after[unit]
                return self._before[unit] if side == "<" else unit
        last = self._before[TOP]
        return self._before[last] if last[0] == BLANK else last

    def _link(self, cursor: str, units: list[str]) -> None:
        after, before = self._after, self._before
        for unit in units:
            if unit not in after:
                following = after[unit] = after[cursor]
                after[cursor] = before[following] = unit
                before[unit] = cursor
            cursor = unit

    def _remove(self, unit: str, edit: Edit) -> None:
        if unit in self.removers:
            self.contested.add(unit)
        self.removers.setdefault(unit, []).append(edit)
        if unit in self.texts:
            del self.texts[unit]
            self.dead_rows.update([self._text_rows.pop(unit), *self._twin_rows.pop(unit, ())])

    def _add_texts(self, rows: list[str]) -> None:
        texts, text_rows, removers = self.texts, self._text_rows, self.removers
        for row in rows:
            uid, _, text = row[1:].partition(" ")
            unit = uid if len(uid) == NAME_LENGTH else self._unit(uid)
            if unit in removers:
                self.dead_rows.add(row)
            elif unit in texts:
                self._twin_rows.setdefault(unit, []).append(row)
                texts[unit] = max(texts[unit], text)
            else:
                texts[unit], text_rows[unit] = text, row

    def _drop(self, row: str) -> bool:
        """Follow the removal of a row, unless that takes a replay from the start."""
        if row[0] != "+" or row in self.dead_rows:
            self.dead_rows.discard(row)
            return row[0] != "@"
        unit = self._unit(row[1:].partition(" ")[0])
        if unit in self._twin_rows:
            return False
        del self.texts[unit], self._text_rows[unit]
        return True
