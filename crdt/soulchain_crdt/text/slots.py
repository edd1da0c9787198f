"""The lists in which units stand (FORMAT.md, "Order").

A list holds *slots*, and a slot never leaves it, so an anchor always means the place that its writer saw. A unit starts
in the slot of its own uid, and each move gives it a new one.
"""

from collections.abc import Container

from soulchain_crdt.text.edits import BLANK, TOP

_VACANT_SLOTS_MAX = 64  # how far an insertion looks for a deeper line


class Slots:
    def __init__(self, removed: Container[str]) -> None:
        self.paragraphs: dict[str, None] = {}  # lines that have, or had, sentences
        self.move_count = 0
        self._removed = removed
        # Each list is a ring through its head: TOP, or "/" and a line.
        self._after, self._before = {TOP: TOP}, {TOP: TOP}
        self._depths: dict[str, str] = {}
        self._in_paragraphs = set[str]()  # the slots of lists of sentences, and their heads
        self._slots: dict[str, str] = {}  # of the units that moved
        self._units: dict[str, str] = {}  # for which those slots, and earlier ones, were made

    def __contains__(self, slot: str) -> bool:
        return slot in self._after

    def slot_of(self, unit: str) -> str:
        return self._slots.get(unit, unit)

    def made_for(self, slot: str) -> str:
        return self._units.get(slot, slot)

    def unit_in(self, slot: str) -> str:
        """Nothing if the unit has moved on."""
        unit = self._units.get(slot, slot)
        return unit if self._slots.get(unit, unit) == slot else ""

    def standing_in(self, slot: str) -> str:
        """Nothing if the unit has moved on or was removed."""
        return "" if (unit := self.unit_in(slot)) in self._removed else unit

    def is_plain_line(self, unit: str) -> bool:
        """Whether it is no sentence, and has none."""
        return unit not in self.paragraphs and self.slot_of(unit) not in self._in_paragraphs

    def depth_of(self, slot: str) -> str:
        return self._depths.get(slot, "")

    def before(self, slot: str) -> str:
        return self._before[slot]

    def after(self, slot: str) -> str:
        return self._after[slot]

    def walk(self, head: str) -> list[str]:
        """All slots of a list."""
        slots, after, slot = [], self._after, head
        while (slot := after[slot]) != head:
            slots.append(slot)
        return slots

    def units(self, head: str) -> list[str]:
        """All units of a list, the removed ones too."""
        slots = self.walk(head)
        return list(filter(None, map(self.unit_in, slots))) if self._slots else slots

    def unplaced(self) -> list[str]:
        """The paragraphs whose line is in no list."""
        return sorted(line for line in self.paragraphs if self.slot_of(line) not in self._after)

    def cursor(self, anchors: list[str]) -> str:
        """The slot after which a splice adds, by the first of its anchors that is known."""
        for anchor in anchors:
            side, slot = anchor[0], anchor[1:]
            if anchor == TOP:
                return TOP
            if side == "/" and slot[:1] not in ">/":
                if anchor not in self._after:
                    self._after[anchor] = self._before[anchor] = anchor
                    self.paragraphs[slot] = None
                    self._in_paragraphs.add(anchor)
                return anchor
            if side in "<>~" and slot in self._after and slot[0] not in ">/":
                while side == "~" and self._after[slot][0] not in ".>/":
                    slot = self._after[slot]
                return self._before[slot] if side == "<" else slot
        last = self._before[TOP]
        return self._before[last] if last[0] == BLANK else last

    def past_deeper(self, cursor: str, depth: str, limits: Container[str]) -> str:
        """Move a cursor behind the lines that others put there and that belong more closely to the line above."""
        slot, vacant = cursor, 0
        while vacant < _VACANT_SLOTS_MAX and (slot := self._after[slot])[0] not in ">/" and slot not in limits:
            if not self.standing_in(slot):
                vacant += 1
            elif self.depth_of(slot) > depth:
                cursor, vacant = slot, 0
            else:
                break
        return cursor

    def insert(self, cursor: str, slot: str, depth: str) -> None:
        after, before = self._after, self._before
        following = after[slot] = after[cursor]
        after[cursor] = before[following] = slot
        before[slot], self._depths[slot] = cursor, depth
        if cursor in self._in_paragraphs:
            self._in_paragraphs.add(slot)

    def move(self, unit: str, slot: str) -> None:
        self._slots[unit], self._units[slot] = slot, unit
        self.move_count += 1

    def move_behind(self, cursor: str, unit: str, slot: str) -> None:
        self.insert(cursor, slot, self.depth_of(self.slot_of(unit)))
        self.move(unit, slot)
