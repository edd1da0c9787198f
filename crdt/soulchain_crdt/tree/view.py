"""What a set of rows shows (crdt/STRUCTURED.md, "Reading"). All of this is format.

A slot caches what it shows, and a row that comes or goes clears the caches on its path alone.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from string import digits

from soulchain_crdt.tree.rows import COUNTER, STEP, Form, Position, Role, Row, read_row

_PRECEDENCE = {Role.VALUE: 2, Role.SPARE: 1, Role.OFFER: 0}


@dataclass(slots=True)
class Version:
    """One of the values that a slot holds. More than one means that devices disagreed."""

    row: Row  # the best of the rows that agree on it
    text: str
    close: str
    children: Sequence["Slot"]
    count: int | None = None
    tallies: dict[str, int] | None = None

    def spell(self, sources: list[str] | None = None) -> str:
        """Its text, with `sources` in place of the children's if they are given."""
        if self.row.whole:
            return self.row.whole
        if not self.children:
            return self.text + self.close
        return self.text + _join(self.row.form, self.children, sources) + self.close


class Slot:
    __slots__ = ("before", "conflicted", "groups", "id", "position", "rows", "source", "stale", "versions")

    def __init__(self, slot_id: str) -> None:
        self.id = slot_id
        self.rows: dict[str, Row] = {}  # by the line that each was read from
        self.groups: dict[str, dict[str, Slot]] = {}  # children, by the form that they belong to and by id
        self.stale = True
        self.versions: Sequence[Version] = ()  # the first shows; with none the slot is absent
        self.position: Position = ()
        self.before = self.source = ""
        self.conflicted = False  # whether this slot or one below it may hide a value

    def refresh(self) -> None:
        self.stale = False
        children = {form: self._sort(form) for form in self.groups}
        self.versions = self._find_versions(children)
        if not self.versions:
            self.source, self.conflicted = "", False
            return
        shown = self.versions[0]
        self.before = shown.row.before
        positions = self.positions()
        if styles := [(row.stamp, line) for line, row in self.rows.items() if row.role is Role.STYLE]:
            style = self.rows[max(styles)[1]]
            self.before = style.before
            positions = [style.position if position in style.was else position for position in positions]
            if (style.form, style.sense) == (shown.row.form, shown.row.sense):
                shown.text, shown.close = _with_count(style.text, shown.count), style.close
        self.position = min(positions)
        self.source = self.before + shown.spell()
        hides = len(self.versions) > 1 or bool(shown.row.whole)
        self.conflicted = hides or any(map(attrgetter("conflicted"), shown.children))

    def positions(self) -> list[Position]:
        """Where the rows that place this slot put it, before any style."""
        return [row.position for row in self.rows.values() if row.role is self.versions[0].row.role]

    def _sort(self, form: str) -> list["Slot"]:
        slots = list(self.groups[form].values())
        for slot in slots:
            if slot.stale:
                slot.refresh()
        slots.sort(key=attrgetter("position", "id"))
        self.groups[form] = {slot.id: slot for slot in slots}  # so that the next sort has little to do
        return [slot for slot in slots if slot.versions]

    def _find_versions(self, children: dict[str, list["Slot"]]) -> list[Version]:
        held = {row.form for row in self.rows.values() if row.role is Role.VALUE}
        agreeing: dict[tuple[str, ...], list[str]] = {}
        for line, row in self.rows.items():
            needed = row.role is not Role.SPARE or (row.form not in held and children.get(row.form))
            if needed and row.role is not Role.STYLE:
                agreeing.setdefault((row.role, row.form, row.sense, row.whole), []).append(line)
        ranked = []
        for lines in agreeing.values():
            rank, stamp, line = max((self.rows[line].rank, self.rows[line].stamp, line) for line in lines)
            row = self.rows[line]
            version = Version(row, row.text, row.close, children.get(row.form, ()))
            if COUNTER.fullmatch(row.sense):
                version.tallies = _merge_tallies([self.rows[line] for line in lines])
                rank = version.count = int(row.sense) + sum(version.tallies.values())
                version.text = _with_count(row.text, version.count)
            ranked.append((_PRECEDENCE[row.role], rank, stamp, line, version))
        return [entry[-1] for entry in sorted(ranked, reverse=True)]


class Tree:
    def __init__(self) -> None:
        self._root = Slot("")

    @property
    def root(self) -> Slot:
        if self._root.stale:
            self._root.refresh()
        return self._root

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        for line in removed:
            if (row := read_row(line)) and (trail := self._open(row)):
                del trail[-1].rows[line]
                _prune(trail)
        for line in added:
            if (row := read_row(line)) and (trail := self._open(row)):
                trail[-1].rows[line] = row

    def _open(self, row: Row) -> list[Slot]:
        """The slots from the root to that of `row`, all marked stale. Empty if the row is not under the root."""
        steps = STEP.findall(row.parent)
        if steps[0][0] if steps else row.id:
            return []
        trail = [slot := self._root]
        slot.stale = True
        for n, (_, form) in enumerate(steps, 1):
            child = steps[n][0] if n < len(steps) else row.id
            group = slot.groups.setdefault(form, {})
            slot = group.get(child) or group.setdefault(child, Slot(child))
            slot.stale = True
            trail.append(slot)
        return trail


def _prune(trail: list[Slot]) -> None:
    while len(trail) > 1 and not trail[-1].rows and not trail[-1].groups:
        empty, groups = trail.pop(), trail[-1].groups
        form = next(form for form, group in groups.items() if group.get(empty.id) is empty)
        del groups[form][empty.id]
        if not groups[form]:
            del groups[form]


def _merge_tallies(rows: list[Row]) -> dict[str, int]:
    merged: dict[str, int] = {}
    for row in rows:
        for device, tally in (row.tallies or {}).items():
            merged[device] = max(tally, merged.get(device, 0))
    return merged


def _with_count(text: str, count: int | None) -> str:
    return text if count is None else text.rstrip(digits) + str(count)


def _join(form: Form, children: Sequence[Slot], sources: list[str] | None) -> str:
    sources = sources or [child.source for child in children]
    if form in (Form.OBJECT, Form.ARRAY):
        items = [n for n, child in enumerate(children) if child.versions[0].row.form is not Form.REMARK]
        for n in items[:-1]:
            sources[n] = sources[n].removesuffix(",") + ","
    joined = "".join(sources)
    if form is Form.FACETS:
        return joined.removeprefix("|")
    return joined[1:] if form is Form.FIELDS else joined
