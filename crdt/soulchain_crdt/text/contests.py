"""Edits that replaced the same unit (FORMAT.md, "Text"). What each put there stays, and they are a conflict."""

from collections.abc import Container
from typing import NamedTuple

from soulchain_crdt.kind import conflict_id, read_stamp
from soulchain_crdt.text.view import BLANK, Edit, View
from soulchain_crdt.values import Conflict, Rival


class Side(NamedTuple):
    stamp: str
    text: str
    units: list[str]  # in the order of the file


class Contest(NamedTuple):
    id: str
    line: int  # the first that a side stands in, from 0
    sides: list[Side]  # with different texts, oldest first
    units: set[str]  # of all sides
    edits: list[Edit]  # the rivals, and all that rewrote their text since

    @property
    def is_open(self) -> bool:
        return len(self.sides) > 1

    def conflict(self, lines_above: int) -> Conflict:
        rivals = tuple(Rival(read_stamp(side.stamp), side.text.encode()) for side in self.sides)
        return Conflict(self.id, f"line {lines_above + self.line + 1}", rivals)


def rival_edits(view: View) -> dict[str, list[Edit]]:
    """The groups of edits that each replaced one unit with something else, by id."""
    groups = {}
    for unit in view.contested:
        edits = list({edit.row: edit for edit in view.removers[unit] if edit.added}.values())
        if unit[0] != BLANK and any(edit.added != edits[0].added for edit in edits):
            groups[conflict_id(*(edit.row for edit in edits))] = edits
    return groups


def unsettled_contests(view: View, settled: Container[str]) -> list[Contest]:
    groups = {id_: edits for id_, edits in rival_edits(view).items() if id_ not in settled}
    if not groups:
        return []
    shown = _Shown(view)
    return sorted((_contest(view, shown, *group) for group in groups.items()), key=lambda c: (c.line, c.id))


class _Shown:
    """Where each unit that shows stands, as (line, sentence), and what it reads."""

    def __init__(self, view: View) -> None:
        lines, texts, sentences, overruled = view.layout
        self.places = {line: (n, -1) for n, line in enumerate(lines)}
        self._texts = {line: "\n" + text for line, text in zip(lines, texts, strict=True)}
        for line in sentences.keys() & self.places.keys():
            for n, unit in enumerate(sentences[line]):
                self.places[unit], self._texts[unit] = (self.places[line][0], n), view.texts[unit]
        for line, winner in overruled.items():
            self.places[line], self._texts[line] = self.places.get(winner, (0, -1)), "\n" + view.texts[line]

    def text(self, units: list[str]) -> str:
        return "".join(self._texts[unit] for unit in units).removeprefix(" ").strip("\n")


def _contest(view: View, shown: _Shown, id_: str, rivals: list[Edit]) -> Contest:
    sides, units, edits = list[Side](), set[str](), list[Edit]()
    for rival in rivals:
        lineage = _lineage(view, rival)
        standing = {unit for edit in lineage for unit in edit.added if unit in shown.places}
        in_order = sorted(standing, key=shown.places.__getitem__)
        sides.append(Side(max(edit.stamp for edit in lineage), shown.text(in_order), in_order))
        units |= standing
        edits += lineage
    distinct = {side.text: side for side in sorted(sides) if side.text.strip(" \t\n")}
    line = min((shown.places[unit][0] for unit in units), default=0)
    return Contest(id_, line, sorted(distinct.values()), units, edits)


def _lineage(view: View, edit: Edit) -> list[Edit]:
    """An edit and those that replaced its text in turn: a device may rewrite a line often before it meets the rival."""
    lineage, seen = [edit], {edit.row}
    for ancestor in lineage:
        for unit in ancestor.added:
            for heir in view.removers.get(unit, ()) if unit[0] != BLANK else ():
                if heir.added and heir.row not in seen:
                    seen.add(heir.row)
                    lineage.append(heir)
    return lineage
