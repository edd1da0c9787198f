"""Folding old edits into a plain list of units, so that a file which is rewritten all day stays small.

A fold changes nothing that shows, and loses no concurrent edit. But one that has missed more than `EDITS_KEPT` edits
may find its line forgotten: it then lands by a neighbour or at the end of the file, and is not listed as a conflict.
"""

from soulchain_crdt.kind import Change, write_stamp
from soulchain_crdt.text.view import FOLD, Edit, View, edit_row
from soulchain_crdt.values import Stamp

EDITS_KEPT = 4000  # every save and render walks past the units that these removed


def is_due(view: View) -> bool:
    # A log that only grows has an edit for each of its lines, and would gain little.
    return len(view.edits) > 2 * EDITS_KEPT + len(view.texts)


def fold(view: View, needed: list[Edit], stamp: Stamp) -> Change:
    """Replace all edits but the latest and the `needed` ones."""
    kept = {edit.row: edit for edit in (*view.edits[-EDITS_KEPT:], *needed) if edit.rank != FOLD}
    units = {*view.texts, *view.layout.lines}
    for edit in kept.values():
        units.update(edit.added, edit.removed, [anchor[1:] for anchor in edit.anchors])
    change = Change(removed=[edit.row for edit in view.edits if edit.row not in kept])
    for head, members in view.lists():
        if listed := [unit for unit in members if unit in units]:
            change.added.append(edit_row(FOLD, write_stamp(stamp), [head], listed, []))
    return change
