"""A kind that keeps its file as a tree. Subclasses supply the syntax and nothing else."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable
from itertools import pairwise

from soulchain_crdt.kind import Change, Kind, conflict_id, read_stamp
from soulchain_crdt.tree.absorb import absorb
from soulchain_crdt.tree.conflicts import Side, Trail, disputes, source_with
from soulchain_crdt.tree.pieces import Piece
from soulchain_crdt.tree.purge import purge
from soulchain_crdt.tree.rows import Form
from soulchain_crdt.tree.save import save
from soulchain_crdt.tree.view import Tree
from soulchain_crdt.values import Conflict, Rival, Stamp


class TreeKind(Kind):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._tree = Tree()

    @abstractmethod
    def parse(self, text: str) -> Piece:
        """The root piece, whose source `unwrap` turns back into `text`. Raises `UnparsableError`."""

    @abstractmethod
    def unwrap(self, source: str) -> str:
        """The file, without the line break that `parse` added to give its first or last line the form of the rest."""

    @abstractmethod
    def where(self, steps: list[tuple[int, str]]) -> str:
        """A name for a slot, from the index and opening text of each slot that leads to it from below the root."""

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._tree.update(added, removed)

    def render(self) -> str:
        return self.unwrap(self._tree.root.source)

    def save(self, text: str, stamp: Stamp) -> Change:
        return save(self._tree.root, self.parse(text), stamp)

    def absorb(self, text: str, stamp: Stamp) -> Change:
        return absorb(self._tree.root, self.parse(text), stamp)

    def purge(self, stamp: Stamp) -> Change:
        return purge(self._tree.root, stamp)

    def units(self, text: str) -> Iterable[Hashable]:
        return self.parse(text).facts()

    def is_container(self, unit: Hashable) -> bool:
        return isinstance(unit, tuple) and unit[-2] not in (Form.LEAF, Form.REMARK)

    def conflicts(self) -> list[Conflict]:
        return [self._describe(trail, sides) for trail, sides in disputes((self._tree.root,))]

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> Change:
        for trail, sides in disputes((self._tree.root,)):
            if self._describe(trail, sides).id == conflict_id:
                source = trail[0].source if choice is None else source_with(trail, sides[choice].text)
                return save(trail[0], self.parse(self.unwrap(source)), stamp, trail)
        raise KeyError(conflict_id)

    def _describe(self, trail: Trail, sides: list[Side]) -> Conflict:
        steps = [(outer.versions[0].children.index(slot), slot.versions[0].text) for outer, slot in pairwise(trail)]
        names = (f"{side.row.stamp}{side.row.form}{side.row.sense}" for side in sides)
        identity = conflict_id(trail[-1].versions[0].row.parent, trail[-1].id, *names)
        rivals = tuple(Rival(read_stamp(side.row.stamp), side.text.strip().encode()) for side in sides)
        return Conflict(identity, self.where(steps) if steps else "top level", rivals)
