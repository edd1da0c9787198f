"""The steps that every change to a tree is made of."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from soulchain_crdt.kind import Change, read_stamp, write_stamp
from soulchain_crdt.tree.order import Ids, place
from soulchain_crdt.tree.packing import Batch, Entry, batched
from soulchain_crdt.tree.packs import Pack, Span
from soulchain_crdt.tree.pieces import DIGEST_LENGTH, Piece, digest
from soulchain_crdt.tree.rows import Body, Head, Position, Removal, Role, Row, path_below, write_row
from soulchain_crdt.tree.vectors import as_kept
from soulchain_crdt.tree.view import Child, Slot, Tree
from soulchain_crdt.values import Stamp

_NO_KEY = "/"  # of a batch, which no old slot can stand for


class Draft:
    def __init__(self, tree: Tree, stamp: Stamp) -> None:
        self.tree, self.change = tree, Change()
        self.device, self.time_ms, self.stamp = stamp.device, stamp.time_ms, write_stamp(stamp)
        self._packs: dict[Pack, dict[int, str]] = {}  # the members whose source changes; empty for one that leaves
        self._opened: dict[Slot, tuple[Pack, int, list[str]]] = {}  # the member that each was, and its rows
        self._unpacked: list[str] = []
        self._removed_keys: list[str] = []

    def finish(self) -> Change:
        change, gone = self.change, set(self.change.removed)
        change.added += [line for line in self._unpacked if line not in gone]
        for pack, members in self._packs.items():
            sources = pack.sources()
            for index, source in members.items():
                sources[index] = source
            change.removed += pack.bodies if any(sources) else [*pack.heads, *pack.bodies]
            if any(sources):
                change.added.append(write_row(Body(pack.head.parent, pack.name, self.stamp, sources)))
        if self._removed_keys:
            change.added.append(write_row(Removal(" ".join(dict.fromkeys(self._removed_keys)))))
        return change

    def row_for(self, piece: Piece, parent: str, slot_id: str, position: Position) -> Row:
        sense = piece.sense if piece.count is None else f"+{piece.count}"
        spelling = piece.before, piece.text, piece.close
        return Row(Role.VALUE, parent, slot_id, piece.form, sense, "", position, *spelling, piece.rank, piece.quiet)

    def shown_row(self, slot: Slot) -> Row:
        """A row that says what `slot` shows."""
        shown = slot.versions[0]
        return replace(shown.row, position=slot.position, before=slot.before, text=shown.text, close=shown.close)

    def add(self, row: Row, stamp: str | None = None) -> None:
        self.change.added.append(write_row(replace(row, stamp=stamp or self.stamp, key="")))

    def create(self, piece: Piece, parent: str, slot_id: str, position: Position, former: str = "") -> None:
        row = self.row_for(piece, parent, slot_id, position)
        self.add(replace(row, former=former) if former else row)
        if not piece.children:
            return
        path, ids, names = path_below(parent, slot_id, piece.form), Ids(), Ids()
        entries = self.batched(piece, piece.children, (), ids, ())
        for entry, at in zip(entries, place([None] * len(entries), self.device).values(), strict=True):
            if isinstance(entry, Batch):
                self.create_pack(entry, path, names, at)
            elif isinstance(entry, Piece | str):
                child = as_kept(piece.parsed(entry))
                self.create(child, path, ids.take(digest(child.key)), at)

    def restyle(self, slot: Slot, row: Row, time_ms: int | None = None) -> None:
        """Of concurrent styles the one with the later `time_ms` shows, which is the save's unless it is given."""
        self.change.removed += [line for line, old in slot.rows.items() if old.role is Role.STYLE]
        # An edit made at the same time puts its row where the slot showed.
        was = tuple(sorted({slot.position, *slot.positions()}))
        stamp = self.stamp if time_ms is None else write_stamp(Stamp(time_ms, self.device))
        self.add(replace(row, role=Role.STYLE, tallies=None, steps=None, former="", whole="", was=was), stamp)

    def renew_spare(self, slot: Slot, row: Row, whole: str = "") -> None:
        """Write a frame that no concurrent deletion has seen."""
        spares = (line for line, old in slot.rows.items() if old.role is Role.SPARE and old.form is row.form)
        self.change.removed += spares
        self.add(replace(row, role=Role.SPARE, former="", whole=whole))

    def drop(self, slot: Slot, sparing: Collection[str] = (), keeping: Collection[Row] = ()) -> None:
        """Remove a slot's rows but for `keeping`, and all below it but for the children of the forms in `sparing`."""
        self.change.removed += [line for line, row in slot.rows.items() if row not in keeping]
        self._removed_keys += [row.key for row in slot.rows.values() if row.key]
        for member in slot.members:
            self.drop_members(member)
        for form in slot.groups:
            if form not in sparing:
                self.drop_group(slot, form)

    def drop_group(self, slot: Slot, form: str) -> None:
        for child in slot.groups[form].slots.values():
            self.drop(child)
        for pack in slot.groups[form].packs.values():
            self.change.removed += [*pack.heads, *pack.bodies]
            self._packs.pop(pack, None)

    def batched(
        self, piece: Piece, new: Sequence[Entry], old: Sequence[Slot], ids: Ids, occupied: Collection[str]
    ) -> list[Entry]:
        entries = batched(piece, new, old, ids, occupied, len(self.change.added))
        ids.rewind()
        return entries

    def create_pack(self, batch: Batch, parent: str, names: Ids, position: Position) -> None:
        ids = " ".join(batch.ids)
        name = names.take(digest(ids + "".join(batch.sources)))  # so that equal packs of two devices are one
        self.change.added.append(write_row(Head(parent, name, self.stamp, (*position, 0, self.time_ms), ids)))
        self.change.added.append(write_row(Body(parent, name, self.stamp, batch.sources)))

    def rewrite_pack(self, pack: Pack, members: dict[int, str]) -> None:
        self._packs.setdefault(pack, {}).update(members)

    def drop_members(self, span: Span) -> None:
        self.rewrite_pack(span.pack, dict.fromkeys(span.indexes, ""))

    def open_members(self, span: Span, container: Piece, keys: Collection[str] | None = None) -> Iterator[Child]:
        """`span`, with a slot in place of each member that has one of `keys`, or of all. Changes nothing."""
        start = 0
        for n, (member_id, source) in enumerate(zip(span.ids(), span.sources(), strict=False)):
            if keys is None or member_id[:DIGEST_LENGTH] in keys:
                if start < n:
                    yield span.part(start, n)
                yield self._open(span.part(n, n + 1), member_id, container.parsed(source))
                start = n + 1
        if start < len(span.indexes):
            yield span.part(start)

    def unpack(self, slot: Slot) -> None:
        """If `slot` came from `open_members`, let its rows replace the member."""
        if slot in self._opened:
            pack, index, lines = self._opened.pop(slot)
            self.rewrite_pack(pack, {index: ""})
            self._unpacked += lines

    def _open(self, member: Span, member_id: str, piece: Piece) -> Slot:
        pack, parent = member.pack, member.pack.head.parent
        (opening := _Opening(self.tree, pack)).create(piece, parent, member_id, member.position)
        (scratch := Tree()).update(opening.change.added, ())
        self._opened[slot := scratch.slot_at(parent, member_id)] = pack, member.indexes[0], opening.change.added
        return slot


class _Opening(Draft):
    """Writes the rows that a member would have had outside its pack. Every device writes the same."""

    def __init__(self, tree: Tree, pack: Pack) -> None:
        super().__init__(tree, read_stamp(pack.head.stamp))
        self._name = pack.name

    def add(self, row: Row, stamp: str | None = None) -> None:
        key = digest(f"{self._name} {row.parent}{row.id}")
        # The key is spent if an equal pack was made, opened and deleted before.
        key = "" if key in self.tree.removed_keys else key
        self.change.added.append(write_row(replace(row, stamp=self.stamp, key=key)))

    def batched(
        self, piece: Piece, new: Sequence[Entry], old: Sequence[Slot], ids: Ids, occupied: Collection[str]
    ) -> list[Entry]:
        return list(new)


def keys_of(piece: Piece, new: list[Entry], old: Sequence[Slot]) -> list[str | Span]:
    """The digest of each entry's key, or the span that it is. Parses, in place, only what no `old` slot shows."""
    known = {slot.source: slot.id[:DIGEST_LENGTH] for slot in old}
    old_keys = {slot.id[:DIGEST_LENGTH] for slot in old}
    keys: list[str | Span] = []
    for n, entry in enumerate(new):
        if isinstance(entry, Span | Slot | Batch):
            keys.append(entry if isinstance(entry, Span) else _NO_KEY)
        elif isinstance(entry, str) and entry in known:
            keys.append(known[entry])
        else:
            new[n] = child = piece.parsed(entry)
            key, other = digest(child.key), child.other_key and digest(child.other_key)
            keys.append(other if other and other in old_keys and key not in old_keys else key)
    return keys
