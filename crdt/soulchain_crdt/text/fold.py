"""Folding old edits into a plain list of units, so that a file which is rewritten all day stays small.

A fold changes nothing that shows, and loses no concurrent edit. But one that has missed more than `EDITS_KEPT` edits
may find its line forgotten: it then lands by a neighbour or at the end of the file, and is not listed as a conflict.
"""

from soulchain_crdt.kind import Change, write_stamp
from soulchain_crdt.text.edits import EDIT, FOLD, TOP, Edit, Naming, Splice, text_row
from soulchain_crdt.text.view import View
from soulchain_crdt.values import Stamp

EDITS_KEPT = 4000  # every save and render walks past the units that these removed


def is_due(view: View) -> bool:
    # A log that only grows has an edit for each of its lines, and would gain little.
    return len(view.edits) > 2 * EDITS_KEPT + len(view.texts)


def fold(view: View, needed: set[str], stamp: Stamp) -> Change:
    """Replace all edits but the latest and those in the `needed` rows."""
    slots, rows = view.slots, needed.union(edit.row for edit in view.edits[-EDITS_KEPT:])
    # All namings go, since one that is kept may have been overruled by one that is not.
    kept = {edit.row: edit for edit in view.edits if edit.row in rows and edit.rank != FOLD and not edit.namings}
    wanted = {*view.texts, *view.layout.lines}
    for splice in (splice for edit in kept.values() for splice in edit.splices):
        wanted.update(splice.slots, splice.moved.values(), splice.removed, [anchor[1:] for anchor in splice.anchors])
    wanted.update([slots.slot_of(unit) for unit in wanted])
    change = Change(removed=[edit.row for edit in view.edits if edit.row not in kept])
    for head in (TOP, *("/" + line for line in slots.paragraphs)):
        members = slots.walk(head) + (slots.unplaced() if head == TOP else [])
        if listed := [slot for slot in members if slot in wanted]:
            moved = {slot: unit for slot in listed if (unit := slots.unit_in(slot)) not in ("", slot)}
            change.added.append(Edit(FOLD, write_stamp(stamp), [Splice([head], listed, moved=moved)]).written())
    for unit, parent in view.arrangement.homeless.items():  # which stay listed
        change.added.append(Edit(EDIT, parent.stamp, [], namings=[Naming(unit, parent.unit)]).written())
    # Without their edits, twins would be units of their own again.
    for uid, unit in view.aliases.items():
        if unit in view.texts and text_row(unit, view.texts[unit]) in view.rows_of(unit):
            change.removed.append(text_row(uid, view.texts[unit]))
    return change
