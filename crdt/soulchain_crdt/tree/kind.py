"""A kind that keeps its file as a tree. Subclasses supply the syntax and nothing else."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from soulchain_crdt.kind import Change, Kind, conflict_id, read_stamp
from soulchain_crdt.tree.absorb import absorb
from soulchain_crdt.tree.conflicts import Side, Trail, disputes, is_deletion, source_with
from soulchain_crdt.tree.packs import Span
from soulchain_crdt.tree.pieces import Piece
from soulchain_crdt.tree.purge import purge
from soulchain_crdt.tree.save import save
from soulchain_crdt.tree.view import Child, Slot, Tree, Version, by_place
from soulchain_crdt.values import Conflict, Rival, Stamp


class Step(NamedTuple):
    above: Sequence[Child]  # the siblings before the slot
    slot: Slot
    text: str  # before its children

    @property
    def number(self) -> int:
        """Among its siblings, from 0."""
        return sum(len(child.indexes) if isinstance(child, Span) else 1 for child in self.above)


class TreeKind(Kind):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._tree = Tree()

    @abstractmethod
    def parse(self, text: str) -> Piece:
        """The root piece, whose source `unwrap` turns back into `text`. Raises `UnparsableError`."""

    def parse_save(self, text: str) -> Piece:
        """The same, but it may leave out children that are `unchanged`."""
        return self.parse(text)

    @abstractmethod
    def unwrap(self, source: str) -> str:
        """The file, without the line break that `parse` added to give its first or last line the form of the rest."""

    @abstractmethod
    def where(self, steps: list[Step]) -> str:
        """A name for a slot, from each slot that leads to it from below the root."""

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._tree.update(added, removed)

    def render(self) -> str:
        return self.unwrap(self._tree.root.source)

    def save(self, text: str, stamp: Stamp) -> Change:
        return save(self._tree, self.parse_save(text), stamp)

    def absorb(self, text: str, stamp: Stamp) -> Change:
        return absorb(self._tree, self.parse(text), stamp)

    def purge(self, stamp: Stamp) -> Change:
        return purge(self._tree, stamp)

    def remains(self) -> list[str]:
        return list(_remains(self._tree.root))

    def conflicts(self) -> list[Conflict]:
        return [self._describe(trail, sides) for trail, sides in disputes((self._tree.root,))]

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> Change:
        for trail, sides in disputes((self._tree.root,)):
            if self._describe(trail, sides).id == conflict_id:
                text = "" if choice is None else sides[choice].text  # a side with no text is a deletion that shows
                source = source_with(trail, text) if text else trail[0].source
                return save(self._tree, self.parse(self.unwrap(source)), stamp, trail)
        raise KeyError(conflict_id)

    def _describe(self, trail: Trail, sides: list[Side]) -> Conflict:
        steps = [Step(_above(outer.versions[0], slot), slot, _opening(slot)) for outer, slot in pairwise(trail)]
        names = (f"{side.row.stamp}{side.row.form}{side.row.sense}" for side in sides)
        identity = conflict_id(next(iter(trail[-1].rows.values())).parent, trail[-1].id, *names)
        rivals = tuple(Rival(read_stamp(side.row.stamp), side.text.strip().encode()) for side in sides)
        return Conflict(identity, self.where(steps) if steps else "top level", rivals)


def _above(container: Version, slot: Slot) -> list[Child]:
    return [child for child in container.children if by_place(child) < by_place(slot)]


def _opening(slot: Slot) -> str:
    versions = slot.versions or [rival for rival in slot.rivals if not is_deletion(rival.row)]
    return versions[0].text


def _remains(slot: Slot) -> Iterator[str]:
    """The children that containers left when they gave way to another form."""
    forms = {version.row.form for version in slot.versions}
    for form, group in slot.groups.items():
        if form not in forms and group.children:
            yield "\n".join(child.source for child in group.children)
        for child in group.slots.values():
            yield from _remains(child)
