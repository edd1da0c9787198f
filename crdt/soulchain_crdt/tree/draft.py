"""The steps that every change to a tree is made of."""

from collections.abc import Iterator

from msgspec.structs import replace

from soulchain_crdt.kind import Change, write_stamp
from soulchain_crdt.tree.order import ids_for, place
from soulchain_crdt.tree.pieces import Piece, digest
from soulchain_crdt.tree.rows import Position, Role, Row, path_below, write_row
from soulchain_crdt.tree.view import Slot
from soulchain_crdt.values import Stamp


class Draft:
    def __init__(self, stamp: Stamp) -> None:
        self.change = Change()
        self.device = stamp.device
        self._stamp = write_stamp(stamp)

    def row_for(self, piece: Piece, parent: str, slot_id: str, position: Position) -> Row:
        sense = piece.sense if piece.count is None else f"+{piece.count}"
        spelling = piece.before, piece.text, piece.close
        return Row(Role.VALUE, parent, slot_id, piece.form, sense, "", position, *spelling, piece.rank, piece.quiet)

    def shown_row(self, slot: Slot) -> Row:
        """A row that says what `slot` shows."""
        shown = slot.versions[0]
        return replace(shown.row, position=slot.position, before=slot.before, text=shown.text, close=shown.close)

    def add(self, row: Row, stamp: str | None = None) -> None:
        self.change.added.append(write_row(replace(row, stamp=stamp or self._stamp)))

    def create(self, piece: Piece, parent: str, slot_id: str, position: Position) -> None:
        self.add(self.row_for(piece, parent, slot_id, position))
        if not piece.children:
            return
        path = path_below(parent, slot_id, piece.form)
        repeats: dict[str, Iterator[str]] = {}
        positions = place([None] * len(piece.children), self.device)
        for n, child in enumerate(map(piece.parsed, piece.children)):
            if child.key not in repeats:
                repeats[child.key] = ids_for(digest(child.key))
            self.create(child, path, next(repeats[child.key]), positions[n])

    def restyle(self, slot: Slot, row: Row, time_ms: int | None = None) -> None:
        """Of concurrent styles the one with the later `time_ms` shows, which is the save's unless it is given."""
        self.change.removed += [line for line, old in slot.rows.items() if old.role is Role.STYLE]
        # An edit made at the same time puts its row where the slot showed.
        was = tuple(sorted({slot.position, *slot.positions()}))
        stamp = self._stamp if time_ms is None else write_stamp(Stamp(time_ms, self.device))
        self.add(replace(row, role=Role.STYLE, tallies=None, whole="", was=was), stamp)

    def renew_spare(self, slot: Slot, row: Row, whole: str = "") -> None:
        """Write a frame that no concurrent deletion has seen."""
        spares = (line for line, old in slot.rows.items() if old.role is Role.SPARE and old.form is row.form)
        self.change.removed += spares
        self.add(replace(row, role=Role.SPARE, whole=whole))

    def drop(self, slot: Slot, sparing: str | None = None) -> None:
        """Remove a slot's rows and all below it, but for the children of the form `sparing`."""
        self.change.removed += slot.rows
        for form, group in slot.groups.items():
            if form != sparing:
                for child in group.values():
                    self.drop(child)
