"""The reader of the text kind (FORMAT.md, "Text"): a pure function of the rows, kept up to date as they change.

A file is a list of *units*, its lines. A long line of prose is an empty unit that owns a list of sentences. Text rows
say what each unit reads, and edit rows, replayed in order, say where it stands and whether it was removed.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from soulchain_crdt.text.edits import EDIT, EDIT_MARKS, NAME_LENGTH, TOP, Edit, read_edit, replay_order
from soulchain_crdt.text.nesting import Arrangement, Nesting
from soulchain_crdt.text.order import Order
from soulchain_crdt.text.removals import Removals
from soulchain_crdt.text.twins import find_twins

SETTLED = "="  # starts the row of a contest that is settled

_PATCHED_ROWS_MAX = 12
_LAST_LINES = 64


class Layout(NamedTuple):
    """What shows."""

    lines: list[str]
    texts: list[str]  # of those lines
    sentences: dict[str, list[str]]  # by line
    overruled: dict[str, str]  # lines that stand but do not show, each with the one that shows instead


class View:
    def __init__(self) -> None:
        self.settled = set[str]()  # ids of contests
        self._rows = set[str]()
        self._reset()

    def _reset(self) -> None:
        self.edits: list[Edit] = []
        self.texts: dict[str, str] = {}  # of the units that no edit removed
        self.removals = Removals()
        self.order = Order(self.removals.removers)
        self.slots = self.order.slots
        self.nesting = Nesting()
        self.names = set[str]()  # every name that an edit mentions
        self.dead_rows = set[str]()  # texts of removed units, which the remover had not seen
        self.aliases: dict[str, str] = {}  # uids of twins, with the unit that they mean
        self._text_rows: dict[str, str] = {}
        self._twin_rows: dict[str, list[str]] = {}  # further texts of a unit
        self._imported = set[str]()
        self._placed: Layout | None = None
        self._arranged: tuple[Arrangement, Layout] | None = None

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._rows.difference_update(removed)
        self._rows.update(added)
        self.settled.difference_update([row[1:] for row in removed if row[0] == SETTLED])
        self.settled.update([row[1:] for row in added if row[0] == SETTLED])
        earlier = self._placed if self._arranged and not self.arrangement.strays else None
        move_count, self._placed, self._arranged = self.slots.move_count, None, None
        edits = self._read(added) if self.edits else []
        is_small = len(added) + len(removed) <= _PATCHED_ROWS_MAX
        unseen = {unit for edit in edits for unit in edit.added if unit not in self.texts} if is_small else set()
        if not self.edits or not self._may_append(edits) or not all(map(self._drop, removed)):
            self._reset()
            earlier, added, edits = None, self._rows, self._read_all()
        for edit in edits:
            self._replay(edit)
        self._add_texts([row for row in added if row[0] == "+"])
        if earlier and is_small and move_count == self.slots.move_count:
            self._placed = self._patch(earlier, edits, [*added, *removed], unseen)
            self._arranged = (Arrangement([], set(), {}), self._placed) if self._placed else None

    @property
    def layout(self) -> Layout:
        return self._arrange()[1]

    @property
    def arrangement(self) -> Arrangement:
        return self._arrange()[0]

    @property
    def placed(self) -> Layout:
        """What shows, in the order of the slots. A save is diffed against this, and so moves the strays for good."""
        if self._placed is None:
            self._placed = self._lay_out()
        return self._placed

    def rows_of(self, unit: str) -> list[str]:
        """The rows that hold the text of a unit."""
        return [self._text_rows[unit], *self._twin_rows.get(unit, ())] if unit in self._text_rows else []

    def all_text_rows(self) -> set[str]:
        return {row for row in self._rows if row[0] == "+"}

    def _arrange(self) -> tuple[Arrangement, Layout]:
        if self._arranged is None:
            layout = self.placed
            found = self.nesting.arrange(layout.lines, layout.texts)
            if found.order:
                lines, texts = ([each[n] for n in found.order] for each in (layout.lines, layout.texts))
                layout = layout._replace(lines=lines, texts=texts)
            self._arranged = found, layout
        return self._arranged

    def _lay_out(self) -> Layout:
        texts, sentences = self.texts, {}
        if self.slots.paragraphs:
            texts = texts.copy()
            for line in self.slots.paragraphs:
                if parts := [unit for unit in self.slots.units("/" + line) if unit in self.texts]:
                    sentences[line] = parts
                    texts[line] = "".join([self.texts[unit] for unit in parts]).removeprefix(" ")
        lines = list(filter(texts.__contains__, self.slots.units(TOP) + self.slots.unplaced()))
        if overruled := self._overruled():
            lines = [line for line in lines if line not in overruled]
        return Layout(lines, list(map(texts.__getitem__, lines)), sentences, overruled)

    def _patch(self, earlier: Layout, edits: list[Edit], rows: list[str], unseen: set[str]) -> Layout | None:
        """The same as `_lay_out` after a small change to plain lines, without a walk through all of a long log."""
        slots = self.slots
        touched = {self._unit(row[1:].partition(" ")[0]) for row in rows if row[0] == "+"}
        touched.update(*(splice.added + splice.removed for edit in edits for splice in edit.splices))
        named = {naming.item for edit in edits for naming in edit.namings}
        if any(item in self.removals.contested or not (item in self.texts or item in touched) for item in named):
            return None  # its later versions take that parent too
        touched |= named
        if slots.paragraphs or len(touched) > _PATCHED_ROWS_MAX or earlier.overruled or self._overruled():
            return None
        lines, texts = earlier.lines.copy(), earlier.texts.copy()
        changed = list[int]()
        for unit in touched - unseen:
            with suppress(ValueError):
                at = _index(lines, unit)
                del lines[at], texts[at]
                changed.append(at)
        unplaced = {unit for unit in touched if unit in self.texts and slots.unit_in(slots.slot_of(unit)) == unit}
        unplaced = {unit for unit in unplaced if slots.slot_of(unit) in slots} - {"", TOP}
        while unplaced:
            slot = slots.before(slots.slot_of(unit := unplaced.pop()))
            while slot != TOP and (not (above := slots.unit_in(slot)) or above in unplaced or above not in self.texts):
                slot = slots.before(slot)
            at = 0 if slot == TOP else _index(lines, slots.unit_in(slot)) + 1
            lines.insert(at, unit)
            texts.insert(at, self.texts[unit])
            changed.append(at)
        if changed:  # each change may have shifted the others by a line
            start, end = min(changed) - len(changed), max(changed) + len(changed)
            if self.nesting.has_strays(lines, texts, start, end):
                return None
        return Layout(lines, texts, {}, {})

    def _overruled(self) -> dict[str, str]:
        return self.removals.overruled(self.texts, self.slots, self.settled)

    def _unit(self, uid: str) -> str:
        return uid[:NAME_LENGTH] if uid[:NAME_LENGTH] in self._imported else self.aliases.get(uid, uid)

    def _read(self, rows: Collection[str]) -> list[Edit]:
        in_order = sorted([row for row in rows if row[0] in EDIT_MARKS], key=replay_order)
        return [edit for row in in_order if (edit := read_edit(row, self._unit))]

    def _read_all(self) -> list[Edit]:
        """What a uid means depends on all edits, so some are read twice."""
        rows = [row for row in self._rows if row[0] in EDIT_MARKS]
        imports = self._read([row for row in rows if row[1:2] != EDIT])
        self._imported.update([uid for edit in imports for uid in edit.added if len(uid) == NAME_LENGTH])
        edits = self._read(rows)
        self.aliases = find_twins(edits)
        return self._read(rows) if self.aliases else edits

    def _may_append(self, edits: list[Edit]) -> bool:
        """Whether these edits come after all others, and change the meaning of no uid."""
        if not edits:
            return True
        if edits[0].rank != EDIT or (edits[0].stamp <= self.edits[-1].stamp and self.edits[-1].rank == EDIT):
            return False
        adding = [splice for edit in edits for splice in edit.splices if splice.anchors or len(edit.splices) > 1]
        names = [unit[:NAME_LENGTH] for splice in adding for unit in splice.added]
        return len(set(names)) == len(names) and self.names.isdisjoint(names)

    def _replay(self, edit: Edit) -> None:
        self.edits.append(edit)
        for splice in edit.splices:
            self.names.update([unit[:NAME_LENGTH] for unit in splice.slots + splice.removed])
            self.removals.note(splice)
            for unit in splice.removed:
                if unit in self.texts:
                    del self.texts[unit]
                    self.dead_rows.update([self._text_rows.pop(unit), *self._twin_rows.pop(unit, ())])
        self.order.apply(edit)
        self.nesting.note(edit)

    def _add_texts(self, rows: list[str]) -> None:
        texts, text_rows, removers = self.texts, self._text_rows, self.removals.removers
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
            return row[0] not in EDIT_MARKS
        unit = self._unit(row[1:].partition(" ")[0])
        if unit in self._twin_rows:
            return False
        del self.texts[unit], self._text_rows[unit]
        return True


def _index(lines: list[str], unit: str) -> int:
    """A log changes at its end, so look there first."""
    return lines.index(unit, -_LAST_LINES) if unit in lines[-_LAST_LINES:] else lines.index(unit)
