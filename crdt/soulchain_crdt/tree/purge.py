"""The change that removes text which nothing shows: what concurrent changes left in styles, spares and lost values."""

from soulchain_crdt.kind import Change
from soulchain_crdt.tree.draft import Draft
from soulchain_crdt.tree.rows import Role, Row
from soulchain_crdt.tree.view import Group, Slot, Tree
from soulchain_crdt.values import Stamp


def purge(tree: Tree, stamp: Stamp) -> Change:
    """Tombstones stay, for they hold no text."""
    draft = _Purge(tree, stamp)
    draft.sweep(tree.root)
    draft.change.removed += tree.void_lines()
    return draft.finish()


class _Purge(Draft):
    def sweep(self, slot: Slot) -> None:
        forms = {version.row.form for version in (*slot.versions, *slot.rivals)}
        for form, group in slot.groups.items():
            if form in forms:
                self._sweep_group(group)
            else:
                self.drop_group(slot, form)
        if not slot.versions:
            self.drop(slot, sparing=slot.groups, keeping=[rival.row for rival in slot.rivals])
        elif len(slot.rows) > 1:
            self._sweep_rows(slot)

    def _sweep_group(self, group: Group) -> None:
        for child in group.slots.values():
            self.sweep(child)
        for pack in group.packs.values():
            if not pack.span.indexes:
                self.change.removed += [*pack.heads, *pack.bodies]
            elif len(pack.bodies) > 1:
                self.rewrite_pack(pack, {})

    def _sweep_rows(self, slot: Slot) -> None:
        shown = slot.versions[0].row
        held = {version.row.form: version for version in reversed(slot.versions) if version.row.role is Role.VALUE}
        forms = {version.row.form for version in slot.versions}
        spares = [row for row in slot.rows.values() if row.role is Role.SPARE]
        for form, version in held.items():
            text = version.spell()
            own = [row for row in spares if row.form is form]
            if any(row.sense != version.row.sense or row.whole not in ("", text) for row in own):
                # Its writer's edit still needs a spare, should a deletion be under way.
                row = self.shown_row(slot) if version.row is shown else version.row
                self.renew_spare(slot, row, text if any(row.whole for row in own) else "")
        lost = [line for line, row in slot.rows.items() if _is_lost(row, shown, row.form in forms)]
        self.change.removed += lost
        if lost or any(row.role is Role.STYLE and not _agree(row, shown) for row in slot.rows.values()):
            self.restyle(slot, self.shown_row(slot))


def _is_lost(row: Row, shown: Row, form_has_a_version: bool) -> bool:
    if row.role is Role.SPARE:
        return not form_has_a_version
    return row.role is Role.VALUE and row.quiet and not _agree(row, shown)


def _agree(row: Row, other: Row) -> bool:
    return (row.form, row.sense) == (other.form, other.sense)
