"""A kind that keeps its file as a tree, and its conflicts: the slots that hold several versions."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import pairwise

from soulchain_crdt.kind import Change, Kind, conflict_id, read_stamp
from soulchain_crdt.tree.absorb import absorb
from soulchain_crdt.tree.pieces import Piece
from soulchain_crdt.tree.purge import purge
from soulchain_crdt.tree.save import save
from soulchain_crdt.tree.view import Slot, Tree, Version
from soulchain_crdt.values import Conflict, Rival, Stamp

Trail = tuple[Slot, ...]  # from the root down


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

    def conflicts(self) -> list[Conflict]:
        return [conflict for conflict, _, _ in self._disputes((self._tree.root,), [])]

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> Change:
        for conflict, trail, versions in self._disputes((self._tree.root,), []):
            if conflict.id == conflict_id:
                chosen = trail[-1].versions[0] if choice is None else versions[choice]
                return save(trail[0], self.parse(self.unwrap(_source_with(trail, chosen))), stamp, trail)
        raise KeyError(conflict_id)

    def _disputes(self, trail: Trail, steps: list[tuple[int, str]]) -> Iterator[tuple[Conflict, Trail, list[Version]]]:
        slot = trail[-1]
        if not slot.conflicted:
            return
        shown, *losers = slot.versions
        # Counters of different origins may agree, and then nothing is lost.
        loud = [v for v in losers if not v.row.quiet and (v.count is None or v.count != shown.count)]
        if loud:
            versions = sorted([shown, *loud], key=lambda version: version.row.stamp)
            rivals = tuple(Rival(read_stamp(v.row.stamp), v.spell().strip().encode()) for v in versions)
            names = (f"{v.row.stamp}{v.row.form}{v.row.sense}" for v in versions)
            identity = conflict_id(shown.row.parent, slot.id, *names)
            yield Conflict(identity, self.where(steps) if steps else "whole file", rivals), trail, versions
        for n, child in enumerate(() if shown.row.whole else shown.children):
            if child.conflicted:
                yield from self._disputes((*trail, child), [*steps, (n, child.versions[0].text)])


def _source_with(trail: Trail, chosen: Version) -> str:
    """The root's source if the last slot of `trail` showed `chosen`."""
    source = trail[-1].before + chosen.spell()
    for inner, outer in pairwise(reversed(trail)):
        shown = outer.versions[0]
        source = outer.before + shown.spell([source if child is inner else child.source for child in shown.children])
    return source
