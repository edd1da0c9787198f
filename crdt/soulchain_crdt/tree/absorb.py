"""The change that takes in a copy of unknown ancestry: what it alone has is added, and nothing that shows is lost.

Where it has another value, that becomes an offer, which is a conflict and does not show.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from soulchain_crdt.kind import Change
from soulchain_crdt.tree.draft import Draft
from soulchain_crdt.tree.order import ids_for, place
from soulchain_crdt.tree.pieces import Piece, digest
from soulchain_crdt.tree.rows import Form, Role, path_below
from soulchain_crdt.tree.view import Slot, Version
from soulchain_crdt.values import Stamp


def absorb(root: Slot, piece: Piece, stamp: Stamp) -> Change:
    draft = _Absorb(stamp)
    if root.versions:
        draft.take(root, piece, "")
    else:
        draft.drop(root)
        draft.create(piece, "", root.id, ())
    return draft.change


class _Absorb(Draft):
    def take(self, slot: Slot, piece: Piece, parent: str) -> bool:
        """Says whether anything was added."""
        if slot.source == piece.source:
            return False
        shown = slot.versions[0]
        row = replace(self.row_for(piece, parent, slot.id, slot.position), role=Role.OFFER, sense=piece.sense)
        alike = shown.row.form is piece.form and not shown.row.whole
        if not alike and piece.form is not Form.LEAF:
            text = piece.source[len(piece.before) :]
            row = replace(row, form=Form.LEAF, sense=digest(text), text=text, close="")
        known = any(_covers(version, piece, row.form, row.sense) for version in slot.versions)
        if not known:
            self.add(replace(row, quiet=False))
        grew = alike and self._take_children(slot, piece, path_below(parent, slot.id, piece.form))
        if grew:
            self.renew_spare(slot, self.shown_row(slot))
        return grew or not known

    def _take_children(self, slot: Slot, piece: Piece, path: str) -> bool:
        old, group = slot.versions[0].children, slot.groups.get(piece.form, {})
        shown = {child.id: child for child in old}
        repeats: dict[str, Iterator[str]] = {}
        behind: dict[Slot | None, list[tuple[str, Piece]]] = {}
        previous, grew = None, False
        for part in map(piece.parsed, piece.children):
            key = part.written_key if part.written_key and digest(part.written_key) in shown else part.key
            child_id = next(repeats.setdefault(key, ids_for(digest(key))))
            if child := shown.get(child_id):
                grew |= self.take(child, part, path)
                previous = child
            else:
                behind.setdefault(previous, []).append((child_id, part))
        if previous is None and old:
            behind = {old[-1]: behind.get(None, [])}  # with nothing in common, the copy goes last
        merged = [entry for child in (None, *old) for entry in (child, *behind.get(child, ())) if entry]
        kept = [entry if isinstance(entry, Slot) else None for entry in merged]
        for n, position in place(kept, self.device).items():
            if isinstance(entry := merged[n], Slot):
                self.restyle(entry, replace(self.shown_row(entry), position=position))
                continue
            child_id, part = entry
            if child_id in group:
                self.drop(group[child_id])
            self.create(part, path, child_id, position)
            grew = True
        if grew and piece.record_key is not None and (name := shown.get(digest(piece.record_key))):
            self.add(self.shown_row(name))
        return grew


def _covers(version: Version, piece: Piece, form: Form, sense: str) -> bool:
    """Whether `version` says the same as the copy, or is what the copy has since grown into."""
    if version.count is not None and piece.count is not None:
        return piece.count <= version.count
    if version.row.quiet and piece.quiet:
        return piece.rank <= version.row.rank
    return (version.row.form, version.row.sense) == (form, sense)
