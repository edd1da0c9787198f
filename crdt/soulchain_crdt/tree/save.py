"""The change that makes a tree show a parsed file.

It touches only slots whose source differs. A new value replaces the rows that it has seen, a new spelling or place is
a style beside them, and every container above a new value gets a fresh spare. What was hidden stays a conflict.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from soulchain_crdt.kind import Change
from soulchain_crdt.tree import counters
from soulchain_crdt.tree.draft import Draft, keys_of
from soulchain_crdt.tree.heirs import in_slot, with_heirs
from soulchain_crdt.tree.matching import match
from soulchain_crdt.tree.order import Ids, Rolling, align, place
from soulchain_crdt.tree.packing import Batch, Entry, count_values
from soulchain_crdt.tree.packs import Span, ids_in
from soulchain_crdt.tree.pieces import Piece, digest
from soulchain_crdt.tree.rivals import rivals_to_keep
from soulchain_crdt.tree.rows import Form, Position, Role, Row, path_below
from soulchain_crdt.tree.tombstones import (
    ANY,
    as_former,
    digests_in,
    fingerprint,
    record,
    tombstone,
    tombstones_for,
    values_of,
)
from soulchain_crdt.tree.vectors import as_kept
from soulchain_crdt.tree.view import Child, Group, Slot, Tree, Version
from soulchain_crdt.values import Stamp

WHOLE_CHARACTERS_MAX = 4096  # a longer record comes back from a concurrent deletion with its key and the edit alone
UNPACKED_VALUES_MAX = 50_000  # a save that touches more in packs replaces their members whole


def save(tree: Tree, piece: Piece, stamp: Stamp, settling: Sequence[Slot] = ()) -> Change:
    """`settling` leads from the root to a slot whose conflict ends, even if it shows the right text."""
    draft, root = _Save(tree, stamp, settling), tree.root
    if root.source != piece.source or not root.versions or settling:
        draft.write(root, piece, "", ())
    return draft.finish()


class _Save(Draft):
    def __init__(self, tree: Tree, stamp: Stamp, settling: Sequence[Slot]) -> None:
        super().__init__(tree, stamp)
        self._settling = settling
        self._tombstones = defaultdict[str, list[str]](list)  # by container
        self._values_unpacked = 0

    def finish(self) -> Change:
        for slot in self._settling[-1:]:
            self.change.removed += [line for line, row in slot.rows.items() if row.role is Role.RIVAL]
        for container, digests in self._tombstones.items():
            record(self.tree, container, digests, self.stamp, self.change)
        self.change.removed += self.tree.void_lines()
        return super().finish()

    def write(self, slot: Slot, piece: Piece, parent: str, position: Position, anew: bool = False) -> bool:
        """Make `slot` show `piece`. Says whether that took a new value, in it or below it."""
        shown, settles = slot.versions[0] if slot.versions else None, slot in self._settling[-1:]
        piece = as_kept(piece, shown)
        if anew or shown is None or shown.row.form is not piece.form or (settles and shown.row.whole):
            self._replace(slot, piece, parent, position)
            return True
        row = self._counted_on(shown, self.row_for(piece, parent, slot.id, position), piece.count)
        edited = (
            settles or shown.row.role is not Role.VALUE or (shown.row.sense, shown.count) != (row.sense, piece.count)
        )
        if edited:
            self._clear(slot, parent, piece, sparing=[piece.form])
            self.add(replace(row, former=_former(slot, piece)))
        elif (slot.position, slot.before, shown.text, shown.close) != (position, row.before, row.text, row.close):
            self.restyle(slot, row, piece.time_ms)
        grew = bool(piece.children or shown.children) and self._write_children(slot, piece, parent)
        # An old spare is renewed after a deletion too, because its whole text would keep what was deleted.
        if not edited and (grew or any(old.whole for old in slot.rows.values())):
            self.renew_spare(slot, row, piece.source[len(piece.before) :] if _fits_a_spare(piece) else "")
        return edited or grew

    def _replace(self, slot: Slot, piece: Piece, parent: str, position: Position) -> None:
        self._bury_children(slot, parent, parent + slot.id)
        # A container that gives way to another form leaves its children, so that a concurrent edit is listed whole.
        forms = {version.row.form for version in slot.versions[:1] if version.row.role is Role.VALUE}
        self._clear(slot, parent, piece, sparing=forms - {piece.form})
        self.create(piece, parent, slot.id, position, _former(slot, piece))

    def _delete(self, slot: Slot, parent: str, container: str) -> None:
        self._bury(slot, parent, container)
        if self._clear(slot, parent, None):
            self.add(Row(Role.RIVAL, parent, slot.id, Form.LEAF, "", "", slot.position, slot.before, ""))

    def _clear(self, slot: Slot, parent: str, piece: Piece | None, sparing: Collection[str] = ()) -> bool:
        """Make room for `piece`. Says whether any rival stays."""
        keeps_children = piece is not None and piece.form in sparing
        rivals = [] if slot in self._settling[-1:] else rivals_to_keep(slot, parent, piece, keeps_children)
        self.drop(slot, sparing, rivals)
        for row in rivals:
            if row not in slot.rows.values():
                self.add(row, row.stamp)
        return bool(rivals)

    def _bury(self, slot: Slot, parent: str, container: str) -> None:
        """Give `container` tombstones for `slot` and all below it, and those that they had."""
        inherited = self.tree.tombstones.get(address := parent + slot.id, {})
        self.change.removed += inherited
        self._tombstones[container] += [*digests_in(inherited.values()), *tombstones_for(slot, address)]
        self._bury_children(slot, parent, container)

    def _bury_children(self, slot: Slot, parent: str, container: str) -> None:
        for form, group in slot.groups.items():
            for child in (*group.children, *group.deleted):
                if isinstance(child, Slot):
                    self._bury(child, path_below(parent, slot.id, Form(form)), container)
            if group.packs:
                self._tombstones[container].append(tombstone(parent + slot.id, ANY))

    def _counted_on(self, shown: Version, row: Row, count: int | None) -> Row:
        """`row` as a step of the counter that shows. A counter that fell starts again, as a plain edit."""
        if count is None or shown.count is None or count < shown.count:
            return row
        tallies, step = dict(shown.tallies or {}), count - shown.count
        tallies[self.device] = tallies.get(self.device, 0) + step
        steps = counters.latest((shown.steps or {}) | ({self.stamp: step} if step else {}))
        return replace(row, sense=shown.row.sense, tallies=tallies, steps=steps or None)

    def _write_children(self, slot: Slot, piece: Piece, parent: str) -> bool:
        group, path = slot.groups.get(piece.form) or Group(), path_below(parent, slot.id, piece.form)
        old, entries = self._unpack_changed(group.children, piece, parent + slot.id)
        old_slots = [child for child in old if isinstance(child, Slot)]
        slots = group.slots | {child.id: child for child in old_slots} if group.packs else group.slots
        ids, names = Ids(ids_in(child for child in old if isinstance(child, Span))), Ids(group.packs)
        new = self.batched(piece, entries, old_slots, ids, slots)
        keys = with_heirs(piece, new, keys_of(piece, new, old_slots), old_slots)
        kept = align(old, keys)
        rolling = Rolling(kept)
        placed = place(kept, self.device, self.time_ms)
        ids.used.update(child.id for child in kept if isinstance(child, Slot))
        name = digest(piece.record_key) if piece.record_key is not None and not _fits_a_spare(piece) else None
        grew = False
        # A long record's name comes last, and is written anew if anything else was.
        for n in sorted(range(len(new)), key=lambda n: keys[n] == name) if name else range(len(new)):
            child, entry, key, renamed = kept[n], new[n], keys[n], grew and keys[n] == name
            if isinstance(entry, Span | Slot) or isinstance(key, Span):
                continue
            if isinstance(entry, Batch):
                self.create_pack(entry, path, names, placed[n])
                grew = True
                continue
            if not isinstance(child, Slot):
                child = slots.get(child_id := ids.take(key)) or Slot(child_id)
            elif child.source == (entry if isinstance(entry, str) else entry.source) and not (
                n in placed or renamed or child in self._settling
            ):
                continue
            part = in_slot(parsed := piece.parsed(entry), child.id)
            if part is not parsed:  # an old copy would add it under its own id
                own = tombstone(path + digest(parsed.key), fingerprint(parsed.form, parsed.sense))
                self._tombstones[parent + slot.id].append(own)
            anew = renamed or (part.sequential and kept[n] is None and rolling.has_come_again(child, n, part.text))
            grew |= self.write(child, part, path, placed.get(n, child.position), anew)
        for child in old_slots:
            if child.id not in ids.used:
                self._delete(child, path, parent + slot.id)
        return grew

    def _unpack_changed(self, children: Sequence[Child], piece: Piece, address: str) -> tuple[list[Child], list[Entry]]:
        """The old children and the new ones, with the same spans in both. Other members are unpacked or dropped."""
        head, tail = piece.unchanged[0], len(children) - piece.unchanged[1]
        found = match(children[head:tail], piece.children).between(children[:head], children[tail:])
        for pack, index, source in found.respelled:
            self.rewrite_pack(pack, {index: source})
        staying = found.staying()
        changed = [child for child in found.old if isinstance(child, Span) and child not in staying]
        self._values_unpacked += sum(count_values(span.sources()) for span in changed if span.pack.has_ids)
        old: list[Child] = []
        for child in found.old:
            if isinstance(child, Slot) or child in staying:
                old.append(child)
            elif child.pack.has_ids and self._values_unpacked <= UNPACKED_VALUES_MAX:
                old += (opened := [slot for slot in self.open_members(child, piece) if isinstance(slot, Slot)])
                for slot in opened:
                    self.unpack(slot)
            else:
                self.drop_members(child)
                self._tombstones[address].append(tombstone(address, ANY))
        return old, list(found.new)


def _former(slot: Slot, piece: Piece) -> str:
    """Counters and timestamps need no record, for an older value is a lesser one."""
    needs_none = piece.quiet or piece.count is not None or (piece.sequential and not piece.sense)
    return "" if needs_none else as_former(values_of(slot))


def _fits_a_spare(piece: Piece) -> bool:
    return piece.record_key is not None and len(piece.source) <= WHOLE_CHARACTERS_MAX
