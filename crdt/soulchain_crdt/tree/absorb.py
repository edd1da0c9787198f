"""The change that takes in a copy of unknown ancestry: what it alone has is added, and nothing that shows is lost.

What the tree once had and has since deleted or replaced is left out. Where the copy has another value, that becomes an
offer, which is a conflict and does not show. So does a container whose deletions are too many to be remembered.
"""

import dataclasses
from collections import defaultdict, deque

from msgspec.structs import replace

from soulchain_crdt.kind import Change
from soulchain_crdt.tree.draft import Draft, keys_of
from soulchain_crdt.tree.matching import match
from soulchain_crdt.tree.order import Ids, place
from soulchain_crdt.tree.packing import Batch, Entry
from soulchain_crdt.tree.packs import Span
from soulchain_crdt.tree.pieces import DIGEST_LENGTH, Piece, digest
from soulchain_crdt.tree.rows import Form, Role, Row, path_below
from soulchain_crdt.tree.tombstones import ANY, digests_in, fingerprint, tombstone, values_of
from soulchain_crdt.tree.vectors import as_kept, as_vector
from soulchain_crdt.tree.view import Child, Group, Slot, Tree, Version
from soulchain_crdt.values import Stamp

_Additions = dict[Child | None, list[Piece | str]]  # by the child that they follow


def absorb(tree: Tree, piece: Piece, stamp: Stamp) -> Change:
    draft, root = _Absorb(tree, stamp), tree.root
    if root.versions:
        draft.take(root, piece, "")
    else:
        draft.drop(root)
        draft.create(piece, "", root.id, ())
    return draft.finish()


class _Absorb(Draft):
    def __init__(self, tree: Tree, stamp: Stamp) -> None:
        super().__init__(tree, stamp)
        self._tombstones = {each for rows in tree.tombstones.values() for each in digests_in(rows.values())}

    def take(self, slot: Slot, piece: Piece, parent: str) -> bool:
        """Says whether anything was added."""
        if slot.source == piece.source:
            return False
        shown = slot.versions[0]
        if (vector := as_vector(piece)) and (shown.row.form is Form.LEAF or as_kept(piece, shown) is not piece):
            if self._was_held(slot, piece, parent) and not self._new_children(piece, parent, slot.id):
                return False
            piece = vector
        row = replace(self.row_for(piece, parent, slot.id, slot.position), role=Role.OFFER, sense=piece.sense)
        if shown.row.form is not piece.form or shown.row.whole:
            is_old = self._was_held(slot, piece, parent) and not self._new_children(piece, parent, slot.id)
            return not is_old and self._offer(slot, piece, row if piece.form is Form.LEAF else _whole(piece, row))
        offered = not self._was_held(slot, piece, parent) and self._offer(slot, piece, row)
        grew = bool(piece.children) and self._take_children(slot, piece, parent, row)
        if grew:
            self.renew_spare(slot, self.shown_row(slot))
        return grew or offered

    def _offer(self, slot: Slot, piece: Piece, row: Row) -> bool:
        if any(_covers(version, piece, row) for version in (*slot.versions, *slot.rivals)):
            return False
        is_later_time = row.quiet and slot.versions[0].row.quiet
        self.add(replace(row, role=Role.VALUE) if is_later_time else replace(row, quiet=False))
        return True

    def _was_held(self, slot: Slot, piece: Piece, parent: str) -> bool:
        value = fingerprint(piece.form, piece.sense)
        return value in values_of(slot) or tombstone(parent + slot.id, value) in self._tombstones

    def _take_children(self, slot: Slot, piece: Piece, parent: str, row: Row) -> bool:
        group, path = slot.groups.get(piece.form) or Group(), path_below(parent, slot.id, piece.form)
        old, new = self._open_differing(group, piece)
        old_slots = [child for child in old if isinstance(child, Slot)]
        twins = defaultdict[str, deque[Slot]](deque)
        for child in sorted(old_slots, key=lambda child: (len(child.id), child.id)):
            twins[child.id[:DIGEST_LENGTH]].append(child)
        used = {each for child in old for each in (child.ids() if isinstance(child, Span) else [child.id])}
        ids, additions = Ids(used), _Additions()
        previous: Child | None = None
        grew = False
        for key, parsed, entry in zip(keys_of(piece, parts := list[Entry](new), old_slots), parts, new, strict=True):
            if isinstance(key, Span):
                previous = key
            elif isinstance(parsed, Piece | str) and twins[key]:
                previous = twin = twins[key].popleft()
                if parsed != twin.source and self.take(twin, piece.parsed(parsed), path):
                    self.unpack(twin)
                    grew = True
            elif isinstance(parsed, Piece | str) and not isinstance(entry, Span):
                part = piece.parsed(parsed)
                if unseen := self._unseen(part, path, ids.take(key)):
                    additions.setdefault(previous, []).append(entry if unseen is part else unseen)
        if additions and tombstone(parent + slot.id, ANY) in self._tombstones:
            return self._offer(slot, piece, _whole(piece, row)) or grew
        if previous is None and old and additions:
            additions = {old[-1]: additions[None]}  # with nothing in common, the copy goes last
        if additions:
            self._insert(group, piece, path, old, additions, Ids(used))
        if (grew or additions) and piece.record_key is not None and (name := group.slots.get(digest(piece.record_key))):
            self.add(self.shown_row(name))
        return grew or bool(additions)

    def _open_differing(self, group: Group, piece: Piece) -> tuple[list[Child], list[Piece | str | Span]]:
        """The children and those of the copy, with a slot for each member that the copy spells or places otherwise."""
        found = match(group.children, piece.children)
        if not (group.packs and piece.parse_child):
            return found.old, found.new
        parts = [piece.parsed(entry) for entry in found.new if not isinstance(entry, Span)]
        keys, staying = {digest(key) for part in parts for key in (part.key, part.other_key) if key}, found.staying()
        old: list[Child] = []
        for child in found.old:
            old += [child] if isinstance(child, Slot) or child in staying else self.open_members(child, piece, keys)
        return old, found.new

    def _insert(self, group: Group, piece: Piece, path: str, old: list[Child], additions: _Additions, ids: Ids) -> None:
        merged = [entry for child in (None, *old) for entry in (child, *additions.get(child, ())) if entry]
        new, names = self.batched(piece, merged, (), ids, group.slots), Ids(group.packs)
        kept = [entry if isinstance(entry, Child) else None for entry in new]
        for n, position in place(kept, self.device, self.time_ms).items():
            if isinstance(entry := new[n], Slot):
                self.unpack(entry)
                self.restyle(entry, replace(self.shown_row(entry), position=position))
            elif isinstance(entry, Batch):
                self.create_pack(entry, path, names, position)
            elif not isinstance(entry, Span):
                part = piece.parsed(entry)
                if absent := group.slots.get(child_id := ids.take(digest(part.key))):
                    self.drop(absent, keeping=[rival.row for rival in absent.rivals])
                self.create(as_kept(part), path, child_id, position)

    def _unseen(self, piece: Piece, parent: str, slot_id: str) -> Piece | None:
        """`piece` without what was deleted, or None if that is all of it. A record is of use only whole."""
        if not self._tombstones:
            return piece
        if (vector := as_vector(piece)) and not self._unseen(vector, parent, slot_id):
            return None
        other_id = [digest(piece.other_key) + slot_id[DIGEST_LENGTH:]] if piece.other_key else []
        for candidate in (slot_id, *other_id):
            if tombstone(parent + candidate, ANY) in self._tombstones:
                return None
            if tombstone(parent + candidate, fingerprint(piece.form, piece.sense)) in self._tombstones:
                if not (children := self._new_children(piece, parent, candidate)):
                    return None
                return piece if piece.record_key is not None else dataclasses.replace(piece, children=children)
        if piece.record_key is not None or not piece.children:
            return piece
        children = self._new_children(piece, parent, slot_id)
        return piece if children == list(piece.children) else dataclasses.replace(piece, children=children)

    def _new_children(self, piece: Piece, parent: str, slot_id: str) -> list[Piece | str]:
        path, ids, children = path_below(parent, slot_id, piece.form), Ids(), list[Piece | str]()
        for child in piece.children:
            part = piece.parsed(child)
            if unseen := self._unseen(part, path, ids.take(digest(part.key))):
                children.append(child if unseen is part else unseen)
        return children


def _whole(piece: Piece, row: Row) -> Row:
    """`row` as a leaf with all the text of the container `piece`."""
    text = piece.source[len(piece.before) :]
    return replace(row, form=Form.LEAF, sense=digest(text), text=text, close="")


def _covers(version: Version, piece: Piece, row: Row) -> bool:
    """Whether `version` says the same as the copy, or is what the copy has since grown into."""
    if version.count is not None and piece.count is not None:
        return piece.count <= version.count
    if version.row.quiet and piece.quiet:
        return piece.rank <= version.row.rank
    return (version.row.form, version.row.sense) == (row.form, row.sense)
