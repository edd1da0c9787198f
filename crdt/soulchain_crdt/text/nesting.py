"""Each nested item stands under the parent that its writer gave it, or is listed (FORMAT.md, "Nesting").

`order.py` places an edit by its neighbours, and concurrent edits can take those anywhere. So a writer also names the
parent of each item that it places, and the outcome is checked against that, whatever led to it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from soulchain_crdt.text.diff import is_blank
from soulchain_crdt.text.edits import Edit

_TAB_WIDTH = 4
_NONE = -1


class Parent(NamedTuple):
    unit: str
    stamp: str  # of the edit that named it


class Arrangement(NamedTuple):
    order: list[int]  # of the lines, once the strays are back. Empty if none had to move.
    strays: set[str]  # all that their slots put under another line than their parent
    homeless: dict[str, Parent]  # those of them whose parent does not show


class Nesting:
    def __init__(self) -> None:
        self._parents: dict[str, Parent] = {}
        self._sources: dict[str, str] = {}  # for a unit that was added in place, the one that it replaced
        self._families: dict[str, str] = {}  # a union-find forest

    def note(self, edit: Edit) -> None:
        for splice in edit.splices:
            if not (splice.removed and (added := splice.added)):
                continue
            if splice.link.is_in_place:
                self._sources.setdefault(splice.removed[0], "")  # so that no ring can form
                self._sources.setdefault(added[0], splice.removed[0])
            for unit in filter(splice.carries_on, splice.removed):
                if (new := self.family(added[0])) != (old := self.family(unit)):
                    self._families[new] = old
        for item, parent, is_default in edit.namings:
            if not (is_default and item in self._parents):
                self._parents[item] = Parent(parent, edit.stamp)

    def parent_of(self, unit: str) -> Parent | None:
        while unit and unit not in self._parents:
            unit = self._sources.get(unit, "")
        return self._parents[unit] if unit and self._parents[unit].unit else None

    def family(self, unit: str) -> str:
        """The same for all versions of a line."""
        families = self._families
        while (above := families.get(unit, unit)) != unit:
            families[unit] = unit = families.get(above, above)
        return unit

    def has_strays(self, lines: list[str], texts: list[str], start: int, end: int) -> bool:
        """Among the lines whose parent a change from `start` to `end` can have altered."""
        return bool(self._parents) and any(self._strays(lines, nested(texts, block_around(texts, start, end))))

    def arrange(self, lines: list[str], texts: list[str]) -> Arrangement:
        found = Arrangement([], set(), {})
        above = dict(nested(texts, range(len(texts)))) if self._parents else {}
        if not (strays := list(self._strays(lines, above.items()))):
            return found
        versions, moves = dict[str, list[int]](), {}
        for n, line in enumerate(lines):
            versions.setdefault(self.family(line), []).append(n)
        for n, parent in strays:
            found.strays.add(lines[n])
            homes = [at for at in versions.get(self.family(parent.unit), ()) if _encloses(texts[at], texts[n])]
            if not homes:
                found.homeless[lines[n]] = parent
            # Of two lines that read alike, a diff may have taken either for the new one.
            elif above[n] == _NONE or all(texts[at] != texts[above[n]] for at in homes):
                moves[n] = homes[-1]
        return found._replace(order=_with_moves(texts, above, moves)) if moves else found

    def _strays(self, lines: list[str], above: Iterable[tuple[int, int]]) -> Iterator[tuple[int, Parent]]:
        for n, at in above:
            parent = self.parent_of(lines[n])
            if parent and (at == _NONE or self.family(lines[at]) != self.family(parent.unit)):
                yield n, parent


def nested(texts: list[str], block: range) -> Iterator[tuple[int, int]]:
    """Each indented line, with the nearest above it that is indented less, or -1."""
    top, enclosing = _NONE, list[tuple[int, int]]()
    for n in block:
        if not _is_inside(text := texts[n]):
            top = n
            enclosing.clear()
        elif not is_blank(text):
            indent = _indent(text)
            while enclosing and enclosing[-1][0] >= indent:
                enclosing.pop()
            yield n, enclosing[-1][1] if enclosing else top
            enclosing.append((indent, n))


def block_around(texts: list[str], start: int, end: int) -> range:
    """These lines, from the unindented line above them up to the next one below."""
    start, end = max(start - 1, 0), min(end, len(texts))
    while start and _is_inside(texts[start]):
        start -= 1
    while end < len(texts) and _is_inside(texts[end]):
        end += 1
    return range(start, end)


def _with_moves(texts: list[str], above: dict[int, int], moves: dict[int, int]) -> list[int]:
    """A line takes those under it along, and goes behind its new siblings that are indented no less."""
    children, ranks, parent, indent = dict[int, list[int]](), {}, _NONE, 0
    for n in reversed(range(len(texts))):
        if not is_blank(texts[n]):  # a blank line is a sibling of the next line, and stays
            parent, indent = above.get(n, _NONE), _indent(texts[n])
        children.setdefault(moves.get(n, parent), []).append(n)
        ranks[n] = -indent, n in moves, n
    order, waiting = [], [_NONE]
    while waiting:
        order.append(n := waiting.pop())
        waiting += sorted(children.get(n, ()), key=ranks.__getitem__, reverse=True)
    return order[1:]


def _encloses(outer: str, inner: str) -> bool:
    return not is_blank(outer) and _indent(outer) < _indent(inner)


def _is_inside(text: str) -> bool:
    return text[:1] in " \t" or text.isspace()


def _indent(text: str) -> int:
    margin = text[: len(text) - len(text.lstrip(" \t"))]
    return len(margin) + (_TAB_WIDTH - 1) * margin.count("\t")
