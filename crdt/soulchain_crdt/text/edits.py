"""The rows that say where units stand and which were removed (FORMAT.md, "Edits"), read and written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from soulchain_crdt.kind import STAMP_PATTERN

NAME_LENGTH = 8
BLANK = "."  # starts the uid of a blank line
TOP = ">"
FOLD, IMPORT, EDIT = "0", "1", "2"  # the ranks of edits, in the order of their replay
EDIT_MARKS = "@&"  # how the rows of formats 1 and 2 start

_FORMAT_1 = re.compile(rf"@([012])({STAMP_PATTERN}) ([-\w.,<>~/]*) ([-\w.,]*) ([-\w.,]*)", re.ASCII)
_FORMAT_2 = re.compile(rf"&([012])({STAMP_PATTERN}) ([-\w.,:]*) ([-\w.,]*) ([-\w.,:;<>/=*^+ ]*)", re.ASCII)
_NAMINGS = re.compile(r"(?<![^ ])([-\w.]*)([\^=])([-\w.,]*)(?![^ ])", re.ASCII)

Resolve = Callable[[str], str]


class Link(StrEnum):
    """What the first unit that a splice adds is to the first that it removes."""

    NONE = ""
    REWRITE = "="  # its next version, wherever it stands by now
    REPLACE = "*"  # other words in its place, wherever that is by now
    MOVE = "^"  # its next version, in a new place
    PART = "+"  # its words, as a line where it was a sentence or the reverse

    @property
    def is_in_place(self) -> bool:
        return self in (Link.REWRITE, Link.REPLACE)


@dataclass(eq=False, slots=True)
class Splice:
    """Units that go in at one place, and those that they replace."""

    anchors: list[str] = field(default_factory=list)
    slots: list[str] = field(default_factory=list)  # a new unit is its own slot
    depths: str = ""  # a character for each slot
    moved: dict[str, str] = field(default_factory=dict)  # by slot
    removed: list[str] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)  # of what the removed units read
    restored: dict[str, list[str]] = field(default_factory=dict)  # removed units, with the stamps of undone removals
    link: Link = Link.NONE
    seen_move: str = ""  # the stamp of the last move of a rewritten line that the writer knew
    row: str = ""
    stamp: str = ""

    @property
    def added(self) -> list[str]:
        return [slot for slot in self.slots if slot not in self.moved] if self.moved else self.slots

    @property
    def is_format_1(self) -> bool:
        return self.row[0] == "@"

    def carries_on(self, unit: str) -> bool:
        """Whether what it adds is still that unit's text, in some form."""
        return self.link not in (Link.NONE, Link.REPLACE) or unit in self.restored

    def written(self) -> str:
        slots = [f"{slot}:{self.moved[slot]}" if slot in self.moved else slot for slot in self.slots]
        removed = [":".join([unit, self.hashes.get(unit, ""), *self.restored.get(unit, ())]) for unit in self.removed]
        lists = self.anchors, slots, [entry.rstrip(":") for entry in removed]
        return ";".join([*map(",".join, lists), self.depths, self.link + self.seen_move])


@dataclass(frozen=True, slots=True)
class Ancestor:
    """A line that encloses the place of an edit, such as a heading or an item of a list."""

    unit: str
    depth: str
    seen_move: str


class Naming(NamedTuple):
    """The line that a nested item stands under."""

    item: str
    parent: str  # empty to free the item
    is_default: bool = False  # any other naming of the item counts first


@dataclass(eq=False, slots=True)
class Edit:
    rank: str
    stamp: str
    splices: list[Splice]
    ancestors: list[Ancestor] = field(default_factory=list)  # the outermost first
    seen: list[str] = field(default_factory=list)  # units that belong to a line which it moves or deletes
    row: str = ""
    namings: list[Naming] = field(default_factory=list)

    @property
    def added(self) -> list[str]:
        return [unit for splice in self.splices for unit in splice.added]

    def written(self) -> str:
        ancestors = ",".join(f"{each.unit}:{each.depth}:{each.seen_move}" for each in self.ancestors)
        items: dict[str, list[str]] = {}
        for item, parent, is_default in self.namings:
            items.setdefault(parent + ("=" if is_default else "^"), []).append(item)
        parts = [*map(Splice.written, self.splices), *(head + ",".join(units) for head, units in items.items())]
        return " ".join([f"&{self.rank}{self.stamp}", ancestors, ",".join(self.seen), *parts])


def text_row(uid: str, text: str) -> str:
    return f"+{uid} {text}"


def replay_order(row: str) -> str:
    """By rank and stamp, and then as rows sort."""
    return row[1:30] + row


def read_edit(row: str, unit: Resolve) -> Edit | None:
    """The edit in a row, with each uid as the unit that it means."""
    if match := _FORMAT_1.fullmatch(row):
        splice = Splice(_anchors(match[3], unit), _units(match[4], unit), removed=_units(match[5], unit))
        edit = Edit(match[1], match[2], [splice], row=row)
    elif match := _FORMAT_2.fullmatch(row):
        splices = [_splice(fields, unit) for part in match[5].split(" ") if len(fields := part.split(";")) == 5]
        members = [member.split(":") for member in match[3].split(",")]
        ancestors = [Ancestor(unit(each[0]), each[1], each[2]) for each in members if len(each) == 3 and each[0]]
        edit = Edit(match[1], match[2], splices, ancestors, _units(match[4], unit), row)
        for parent, mark, items in () if splices else _NAMINGS.findall(match[5]):
            edit.namings += [Naming(item, parent and unit(parent), mark == "=") for item in _units(items, unit)]
    else:
        return None
    for splice in edit.splices:
        splice.row, splice.stamp = row, edit.stamp
    return edit


def _splice(fields: list[str], unit: Resolve) -> Splice:
    anchors, slots, removed, depths, link = fields
    splice = Splice(_anchors(anchors, unit), depths=depths)
    if link[:1] in "=*^+":
        splice.link, splice.seen_move = Link(link[:1]), link[1:]
    if any(mark in slots + removed for mark in "<>/"):
        return Splice()
    if ":" not in slots:
        splice.slots = _units(slots, unit)
    else:
        for slot, *moved in (member.split(":") for member in slots.split(",")):
            if slot:
                splice.slots.append(unit(slot))
                if moved and moved[0]:
                    splice.moved[unit(slot)] = unit(moved[0])
    for uid, *rest in (member.split(":") for member in removed.split(",")):
        if uid:
            splice.removed.append(gone := unit(uid))
            if rest:
                splice.hashes[gone] = rest[0]
            if rest[1:]:
                splice.restored[gone] = rest[1:]
    return splice


def _anchors(members: str, unit: Resolve) -> list[str]:
    return [anchor[0] + unit(anchor[1:]) for anchor in members.split(",") if anchor]


def _units(members: str, unit: Resolve) -> list[str]:
    return [uid if len(uid) == NAME_LENGTH else unit(uid) for uid in members.split(",") if uid]
