"""Which parents a save names, so that it reads back and its items keep them in a merge. None of this is format."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from soulchain_crdt.text.diff import Hunk
from soulchain_crdt.text.edits import Naming
from soulchain_crdt.text.nesting import block_around, nested
from soulchain_crdt.text.outline import Outline
from soulchain_crdt.text.view import View


class Saved(NamedTuple):
    """What a save makes of the lines that it writes. Each has a member for each line."""

    units: list[str]
    stayed: list[str]  # the unit that had this place, or nothing
    kin: list[str]  # the unit of which it is the next version, or itself


def parents_to_name(
    view: View, outline: Outline, hunks: list[Hunk], saved: Saved, restored: Iterable[str]
) -> Iterator[Naming]:
    """Those of the items that are new, have moved or have another parent now."""
    (old, texts, _, overruled), (_, strays, homeless), nesting = view.placed, view.arrangement, view.nesting
    if strays:
        before, after = range(len(old)), range(len(outline.lines))
    elif hunks:
        before = block_around(texts, hunks[0].i, hunks[-1].j)
        after = block_around(outline.lines, hunks[0].k, hunks[-1].m)
    else:
        return
    had = {old[n]: nesting.family(old[at]) if at >= 0 else "" for n, at in nested(texts, before)}
    living = set(map(nesting.family, [*old, *overruled, *restored])) if homeless else ()
    listed = {unit for unit, parent in homeless.items() if nesting.family(parent.unit) not in living}
    for n, at in nested(outline.lines, after):
        unit, was = saved.units[n], saved.stayed[n]
        parent, is_named = saved.units[at] if at >= 0 and outline.is_item(n) else "", nesting.parent_of(was or unit)
        has_stayed = had.get(was) == (nesting.family(saved.kin[at]) if at >= 0 else "")
        if not has_stayed or (was in strays and unit not in listed):
            if parent or is_named:
                yield Naming(unit, parent)
        elif parent and unit != was and not is_named:  # a rewrite must still follow a concurrent move
            yield Naming(was, parent, is_default=True)
