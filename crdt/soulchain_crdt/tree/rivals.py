"""What a save keeps of the hidden values in a slot that it replaces or deletes. Its writer never saw them."""

from msgspec.structs import replace

from soulchain_crdt.kind import read_stamp
from soulchain_crdt.tree.conflicts import Side, hidden_sides
from soulchain_crdt.tree.pieces import Piece, digest
from soulchain_crdt.tree.rows import COUNTER, Form, Role, Row, path_below
from soulchain_crdt.tree.view import Slot

_FROM_BELOW = "/"  # starts the sense of a rival whose dispute was about something inside the slot


def rivals_to_keep(slot: Slot, parent: str, piece: Piece | None, keeps_children: bool) -> list[Row]:
    """The latest of each device for each dispute, unless it is what `piece` says."""
    inside = path_below(parent, slot.id, piece.form) if piece and keeps_children else None
    latest: dict[tuple[str, str], Row] = {}
    for side in sorted(hidden_sides(slot, with_those_below=not keeps_children), key=lambda side: side.row.stamp):
        if not (inside and side.row.parent.startswith(inside)):  # or else it stays where it is
            row = _as_rival(side, slot, parent, piece.form if piece and keeps_children else None)
            latest[read_stamp(row.stamp).device, row.sense if row.sense.startswith(_FROM_BELOW) else ""] = row
    return [row for row in latest.values() if not (piece and _says(piece, row))]


def _as_rival(side: Side, slot: Slot, parent: str, shared_form: Form | None) -> Row:
    """A rival of `shared_form` is only a frame around the slot's children. Any other is a leaf with all its text."""
    row = side.row
    is_own = (row.parent, row.id) == (parent, slot.id)
    is_frame = row.form is shared_form and row.form is not Form.LEAF and not row.whole
    if is_own and row.role is Role.RIVAL and (is_frame or row.form is Form.LEAF):
        return row
    rival = Row(Role.RIVAL, parent, slot.id, Form.LEAF, "", row.stamp, slot.position, slot.before, side.text)
    if not is_own:
        return replace(rival, sense=_FROM_BELOW + digest(row.parent + row.id + row.sense * (row.role is Role.RIVAL)))
    if is_frame:
        return replace(rival, form=row.form, sense=row.sense, text=row.text, close=row.close)
    is_plain = row.form is Form.LEAF and not COUNTER.fullmatch(row.sense) and not slot.members
    return replace(rival, sense=row.sense if is_plain else digest(side.text))


def _says(piece: Piece, row: Row) -> bool:
    return (row.form, row.sense) == (piece.form, piece.sense) or piece.before + row.text == piece.source
