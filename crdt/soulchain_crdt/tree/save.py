"""The change that makes a tree show a parsed file.

It touches only slots whose source differs. A new value replaces the rows that it has seen, a new spelling or place is
a style beside them, and every container above a new value gets a fresh spare.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from soulchain_crdt.kind import Change
from soulchain_crdt.tree.draft import Draft
from soulchain_crdt.tree.order import align, ids_for, place
from soulchain_crdt.tree.pieces import DIGEST_LENGTH, Piece, digest
from soulchain_crdt.tree.rows import Position, Role, Row, path_below
from soulchain_crdt.tree.view import Slot, Version
from soulchain_crdt.values import Stamp

WHOLE_CHARACTERS_MAX = 4096  # a longer record comes back from a concurrent deletion with its key and the edit alone


def save(root: Slot, piece: Piece, stamp: Stamp, settling: Sequence[Slot] = ()) -> Change:
    """`settling` leads from the root to a slot that is written anew even if it shows the right text."""
    draft = _Save(stamp, settling)
    if root.source != piece.source or not root.versions or settling:
        draft.write(root, piece, "", ())
    return draft.change


class _Save(Draft):
    def __init__(self, stamp: Stamp, settling: Sequence[Slot]) -> None:
        super().__init__(stamp)
        self._settling = settling

    def write(self, slot: Slot, piece: Piece, parent: str, position: Position, anew: bool = False) -> bool:
        """Make `slot` show `piece`. Says whether that took a new value, in it or below it."""
        if anew or not slot.versions or slot.versions[0].row.form is not piece.form or slot in self._settling[-1:]:
            self.drop(slot)
            self.create(piece, parent, slot.id, position)
            return True
        shown = slot.versions[0]
        row = self._counted_on(shown, self.row_for(piece, parent, slot.id, position), piece.count)
        edited = shown.row.role is not Role.VALUE or (shown.row.sense, shown.count) != (row.sense, piece.count)
        if edited:
            self.drop(slot, sparing=piece.form)
            self.add(row)
        elif (slot.position, slot.before, shown.text, shown.close) != (position, row.before, row.text, row.close):
            self.restyle(slot, row, piece.time_ms)
        grew = bool(piece.children or shown.children) and self._write_children(slot, piece, parent)
        # An old spare is renewed after a deletion too, because its whole text would keep what was deleted.
        if not edited and (grew or any(old.whole for old in slot.rows.values())):
            self.renew_spare(slot, row, piece.source[len(piece.before) :] if _fits_a_spare(piece) else "")
        return edited or grew

    def _counted_on(self, shown: Version, row: Row, count: int | None) -> Row:
        """`row` as a step of the counter that shows. A counter that fell starts again, as a plain edit."""
        if count is None or shown.count is None or count < shown.count:
            return row
        tallies = dict(shown.tallies or {})
        tallies[self.device] = tallies.get(self.device, 0) + count - shown.count
        return replace(row, sense=shown.row.sense, tallies=tallies)

    def _write_children(self, slot: Slot, piece: Piece, parent: str) -> bool:
        old, new = slot.versions[0].children, list(piece.children)
        keys = _keys(old, piece, new)
        kept = align(old, keys)
        placed = place(kept, self.device)
        used = {child.id for child in kept if child}
        group, path = slot.groups.get(piece.form, {}), path_below(parent, slot.id, piece.form)
        name = digest(piece.record_key) if piece.record_key is not None and not _fits_a_spare(piece) else None
        free: dict[str, Iterator[str]] = {}
        grew = False
        # A long record's name comes last, and is written anew if anything else was.
        for n in sorted(range(len(new)), key=lambda n: keys[n] == name) if name else range(len(new)):
            child, source, renamed = kept[n], new[n], grew and keys[n] == name
            if child is None:
                ids = free.setdefault(keys[n], ids_for(keys[n]))
                used.add(child_id := next(candidate for candidate in ids if candidate not in used))
                child = group.get(child_id) or Slot(child_id)
            elif child.source == (source if isinstance(source, str) else source.source) and not (
                n in placed or renamed or child in self._settling
            ):
                continue
            part = piece.parsed(source)
            anew = renamed or (part.sequential and kept[n] is None)
            grew |= self.write(child, part, path, placed.get(n, child.position), anew)
        for child in old:
            if child.id not in used:
                self.drop(child)
        return grew


def _keys(old: Sequence[Slot], piece: Piece, new: list[Piece | str]) -> list[str]:
    """The digest of each child's key. Parses, in place, only the sources that no old child shows."""
    known = {slot.source: slot.id[:DIGEST_LENGTH] for slot in old} if piece.parse_child else {}
    ids = {slot.id for slot in old}
    keys = [known.get(child, "") if isinstance(child, str) else "" for child in new]
    for n in [n for n, key in enumerate(keys) if not key]:
        new[n] = child = piece.parsed(new[n])
        keys[n] = digest(child.key)
        if child.written_key is not None and digest(child.written_key) in ids:
            keys[n] = digest(child.written_key)
    return keys


def _fits_a_spare(piece: Piece) -> bool:
    return piece.record_key is not None and len(piece.source) <= WHOLE_CHARACTERS_MAX
