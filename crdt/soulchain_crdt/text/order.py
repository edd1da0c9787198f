"""Where each edit puts its units (FORMAT.md, "Order"), such that what one writer did to a line follows another's move.

An edit says what its writer had seen of the lines that it touches. So only what was concurrent is ever carried along,
and a save, which has seen everything, stands exactly as it was made.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from soulchain_crdt.text.edits import BLANK, EDIT, Ancestor, Edit, Link, Splice
from soulchain_crdt.text.slots import Slots

_NESTING_MAX = 32
_PARENT_SEARCH_MAX = 1024  # slots


@dataclass(eq=False, slots=True)
class Line:
    """A line or sentence through its rewrites and moves."""

    versions: list[str]
    parent: "Line | None" = None
    children: dict["Line", None] = field(default_factory=dict)  # those that edits put here
    parent_unit: str = ""  # the version of the parent that its writer saw
    above: str = ""  # the unit behind which it was put
    put_at: str = ""
    origin: Splice | None = None  # the splice that put it here
    moved_at: str = ""
    moved_to: str = ""
    deletion: tuple[Splice, list[str]] | None = None  # with the units that its writer had seen

    def ancestors(self) -> Iterator["Line"]:
        """Concurrent moves can make them a ring."""
        line = self.parent
        while line:
            yield line
            line = line.parent


class Orphan(NamedTuple):
    """A unit that was put under a line which another writer deleted."""

    deletion: Splice
    origin: Splice
    unit: str


class Order:
    def __init__(self, removed: Container[str]) -> None:
        self.slots = Slots(removed)
        self._removed = removed
        self._lines: dict[str, Line] = {}
        self._written_at: dict[str, str] = {}  # of the later versions of lines
        self._bereaved: dict[Line, None] = {}  # deleted lines that may have orphans

    def __del__(self) -> None:
        """Lines refer to each other, so those of every dropped document would stay until a full collection."""
        for line in self._lines.values():
            line.parent = None
            line.children.clear()

    def moved_at(self, unit: str) -> str:
        return self._lines[unit].moved_at if unit in self._lines else ""

    def heirs(self, unit: str) -> list[str]:
        """The versions of its line that stand."""
        return self._standing(self._lines[unit]) if unit in self._lines else []

    def unseen_by_deletion(self, unit: str) -> set[str]:
        """The followers of a unit whose line another writer deleted, as far as that writer had not seen them."""
        if not (line := self._lines.get(unit)) or not line.deletion:
            return set()
        known = {self._lines.get(each) for each in line.deletion[1]}
        return {each for child in line.children if child not in known for each in self._standing(child)}

    def followers(self, unit: str) -> list[str]:
        """The units that would go along with this one: its rivals, and the lines that edits put under it."""
        if not (line := self._lines.get(unit)):
            return []
        return [other for each in (line, *line.children) for other in self._standing(each) if other != unit]

    def orphans(self) -> Iterator[Orphan]:
        for line in list(self._bereaved):
            if not (found := list(self._orphans_of(line))):
                del self._bereaved[line]
            yield from found

    def apply(self, edit: Edit) -> None:
        """Place the units of an edit, whose removals have been noted."""
        enclosing = list(edit.ancestors)
        own = {slot for splice in edit.splices for slot in splice.slots if slot in self.slots}
        cursor, limit, moved = "", "", list[Line]()
        for splice in edit.splices:
            if not splice.is_format_1:
                self._note_versions(splice, edit)
            if not splice.slots:
                continue
            if splice.anchors or not cursor:
                is_first, cursor = not cursor, self.slots.cursor(splice.anchors)
                if is_first and edit.ancestors and not splice.link.is_in_place:
                    cursor = self._back_under_parent(cursor, splice, edit.ancestors)
                limit = next((anchor[1:] for anchor in splice.anchors[1:] if anchor[0] == "<"), "")
            own.add(limit)
            looked = "~"  # deeper than any line
            for n, slot in enumerate(splice.slots):
                depth = splice.depths[n : n + 1]
                if is_new := slot not in self.slots:
                    if "" < depth < looked and not splice.link.is_in_place:
                        cursor = self.slots.past_deeper(self._past_versions(cursor, own), depth, own)
                    self.slots.insert(cursor, slot, depth)
                    if slot in splice.moved:
                        self.slots.move(splice.moved[slot], slot)
                if depth and edit.rank == EDIT:
                    self._attach(splice, slot, depth, enclosing, moved if is_new else None)
                cursor, looked = slot, depth if is_new else "~"
        if moved:
            self._carry_followers(moved, edit)

    def _back_under_parent(self, cursor: str, splice: Splice, ancestors: list[Ancestor]) -> str:
        """Where the line above has gone, others may have put another parent between the cursor and the right one."""
        slots, depth = self.slots, splice.depths[:1]
        above = next((anchor[1:] for anchor in reversed(splice.anchors) if anchor[0] == ">"), "")
        parent = next((each for each in reversed(ancestors) if each.depth < depth), None)
        if not parent or above not in slots or slots.standing_in(above) or slots.made_for(above) in slots.paragraphs:
            return cursor
        slot = best = cursor
        for _ in range(_PARENT_SEARCH_MAX):
            if slot[0] in ">/":
                break
            unit = slots.standing_in(slot)
            if unit and self._line(unit) is self._line(parent.unit):
                return best
            if slots.depth_of(slot) < depth if unit and unit[0] != BLANK else best == slot != cursor:
                best = slots.before(slot)
            slot = slots.before(slot)
        return cursor

    def _past_versions(self, cursor: str, limits: Container[str]) -> str:
        """Rewrites go before the slot of what they replace, so a line's rivals stay above what is added under it."""
        slots = self.slots
        line = self._lines.get(slots.made_for(cursor))
        while line and (slot := slots.after(cursor)) not in limits and self._lines.get(slots.made_for(slot)) is line:
            cursor = slot
        return cursor

    def _note_versions(self, splice: Splice, edit: Edit) -> None:
        added = splice.added
        if splice.link not in (Link.NONE, Link.PART) and added and splice.removed:
            line = self._line(splice.removed[0])
            if line.parent and line.parent.deletion:
                self._bereaved[line.parent] = None
            if added[0] not in self._lines:
                self._lines[added[0]], self._written_at[added[0]] = line, splice.stamp
                line.versions = [*self._standing(line), added[0]]
        for unit in splice.removed:
            line = self._line(unit)
            if splice.link in (Link.NONE, Link.REPLACE) and unit not in splice.restored:
                line.deletion = splice, edit.seen
            if line.children and line.deletion:
                self._bereaved[line] = None

    def _attach(
        self, splice: Splice, slot: str, depth: str, enclosing: list[Ancestor], moved: list[Line] | None
    ) -> None:
        """Note a unit's parent, and follow a move that its writer had not seen. `moved` is None for an old slot."""
        unit = splice.moved.get(slot, slot)
        line, is_rewrite = self._line(unit), splice.link.is_in_place
        parent = next((each for each in reversed(enclosing) if each.depth < depth), None)
        if unit[0] != BLANK:
            enclosing[:] = [each for each in enclosing if each.depth < depth]
            enclosing.append(Ancestor(unit, depth, splice.seen_move))
        if moved is None:
            return
        if is_rewrite:
            if splice.seen_move < line.moved_at != splice.stamp:
                self._carry(line, [unit], line.moved_to, line.moved_at)
            return
        if line.parent:
            del line.parent.children[line]
        line.parent = self._line(parent.unit) if parent else None
        line.origin, line.put_at = splice, splice.stamp
        line.above = self.slots.made_for(self.slots.before(slot))
        if unit != slot or splice.link is Link.MOVE:
            line.moved_at, line.moved_to = splice.stamp, slot
            moved.append(line)
        if parent and line.parent:
            line.parent.children[line], line.parent_unit = None, parent.unit
            if line.parent.deletion:
                self._bereaved[line.parent] = None
            if parent.seen_move < line.parent.moved_at != splice.stamp:
                self._carry(line, [unit], self._place_under(line.parent, line), line.parent.moved_at)

    def _carry_followers(self, moved: list[Line], edit: Edit) -> None:
        seen = {*edit.seen, *(unit for splice in edit.splices for unit in (*splice.added, *splice.moved.values()))}
        for line in moved:
            unseen = [u for u in self._standing(line) if u not in seen and self._written_at.get(u) != edit.stamp]
            self._carry(line, unseen, line.moved_to, edit.stamp)
        known = {self._lines.get(unit) for unit in seen}
        waiting = [child for line in moved for child in line.children][::-1]
        while waiting:
            line = waiting.pop()
            units = self._standing(line)
            if units and line.parent and line not in known and edit.stamp not in (line.put_at, line.moved_at):
                known.add(line)
                self._carry(line, units, self._place_under(line.parent, line), edit.stamp)
                waiting += reversed(line.children)

    def _place_under(self, parent: Line, child: Line) -> str:
        """Behind the line above, if that went along."""
        above = self._lines.get(child.above)
        if not above or above.moved_at < parent.moved_at:
            return parent.moved_to
        return above.moved_to if parent in islice(above.ancestors(), _NESTING_MAX) else parent.moved_to

    def _carry(self, line: Line, units: list[str], cursor: str, stamp: str) -> None:
        for unit in units:
            if (slot := f"--{stamp}{unit}") not in self.slots:
                self.slots.move_behind(cursor, unit, slot)
                cursor = slot
        line.moved_at, line.moved_to = max(line.moved_at, stamp), cursor

    def _orphans_of(self, line: Line) -> Iterator[Orphan]:
        if not line.deletion:
            return
        deletion, seen = line.deletion
        rivals = self._standing(line) if deletion.link is Link.NONE else []
        if not set(rivals).issubset(seen):
            return  # which is a dispute
        known = {self._lines.get(unit) for unit in seen}
        for child in line.children:
            if rivals and child.parent_unit not in deletion.removed:
                continue
            parent_written_at = self._written_at.get(child.parent_unit, "")
            if child.origin and child not in known and parent_written_at < deletion.stamp != child.put_at:
                units = [unit for unit in self._standing(child) if unit[0] != BLANK]
                yield from (Orphan(deletion, child.origin, unit) for unit in units)

    def _standing(self, line: Line) -> list[str]:
        return [unit for unit in line.versions if unit not in self._removed]

    def _line(self, unit: str) -> Line:
        if unit not in self._lines:
            self._lines[unit] = Line([unit])
        return self._lines[unit]
