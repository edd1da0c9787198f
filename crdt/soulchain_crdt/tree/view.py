"""What a set of rows shows (crdt/STRUCTURED.md, "Reading"). All of this is format.

A slot caches what it shows, and a row that comes or goes clears the caches on its path alone.
"""

from bisect import insort
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from string import digits
from typing import TypeVar

from soulchain_crdt.tree.counters import add_up
from soulchain_crdt.tree.packs import Pack, Span, ids_in
from soulchain_crdt.tree.rows import (
    COUNTER,
    STEP,
    AnyRow,
    Body,
    Form,
    Head,
    Position,
    Removal,
    Role,
    Row,
    Tallies,
    Tombstones,
    read_row,
)

_PRECEDENCE = {Role.VALUE: 2, Role.SPARE: 1, Role.OFFER: 0}
by_place = attrgetter("position", "id")
_Filed = TypeVar("_Filed", Row, Tombstones)


@dataclass(slots=True)
class Version:
    """One of the values that a slot holds. More than one means that devices disagreed."""

    row: Row  # the best of the rows that agree on it
    text: str
    close: str
    children: Sequence["Child"] = ()
    deleted: Sequence["Slot"] = ()  # children that are absent, but have rivals
    count: int | None = None
    tallies: Tallies | None = None
    steps: Tallies | None = None

    def spell(self, child: "Slot | None" = None, text: str = "") -> str:
        """Its text. If `child` is given, as though that showed `text`."""
        if self.row.whole:
            return self.row.whole
        children = self.children if child is None or child.versions else sorted([*self.children, child], key=by_place)
        if not children:
            return self.text + self.close
        sources = [child.before + text if child and other is child else other.source for other in children]
        return self.text + _join(self.row.form, children, sources) + self.close


class Slot:
    __slots__ = (
        *("before", "conflicted", "groups", "id", "is_remark", "members"),
        *("position", "rivals", "rows", "source", "stale", "versions"),
    )

    def __init__(self, slot_id: str) -> None:
        self.id = slot_id
        self.rows: dict[str, Row] = {}  # by the line that each was read from
        self.members: Sequence[Span] = ()  # of packs, for which some of `rows` stand
        self.groups: dict[str, Group] = {}  # children, by the form that they belong to
        self.stale = True
        self.versions: Sequence[Version] = ()  # the first shows; with none the slot is absent
        self.rivals: Sequence[Version] = ()  # the latest first
        self.position: Position = ()
        self.before = self.source = ""
        self.is_remark = False
        self.conflicted = False  # whether this slot or one below it may hide a value

    @property
    def last_position(self) -> Position:
        return self.position

    def refresh(self) -> None:
        self.stale = False
        for group in self.groups.values():
            group.refresh()
        if len(self.rows) == 1 and (row := next(iter(self.rows.values()))).role is Role.VALUE and row.sense[:1] != "+":
            self.versions, self.rivals = (self._version(row),), ()  # as most slots are
            self.before, self.position = row.before, row.position
        else:
            self._compare_rows()
        if not self.versions:
            self.source, self.is_remark, self.conflicted = "", False, bool(self.rivals)
            return
        shown = self.versions[0]
        self.source, self.is_remark = self.before + shown.spell(), shown.row.form is Form.REMARK
        hides = len(self.versions) > 1 or bool(shown.row.whole or self.rivals or shown.deleted)
        self.conflicted = hides or any(map(attrgetter("conflicted"), shown.children))

    def positions(self) -> list[Position]:
        """Where the rows that place this slot put it, before any style."""
        return [row.position for row in self.rows.values() if row.role is self.versions[0].row.role]

    def _compare_rows(self) -> None:
        rows = [self.rows[line] for line in sorted(self.rows, key=lambda line: (self.rows[line].stamp, line))]
        self.versions = self._find_versions(rows)
        self.rivals = [self._version(row) for row in reversed(rows) if row.role is Role.RIVAL]
        if not self.versions:
            if self.rivals:
                self.before, self.position = self.rivals[0].row.before, self.rivals[0].row.position
            return
        shown = self.versions[0]
        self.before, positions = shown.row.before, self.positions()
        if style := next((row for row in reversed(rows) if row.role is Role.STYLE), None):
            self.before = style.before
            positions = [style.position if position in style.was else position for position in positions]
            if (style.form, style.sense) == (shown.row.form, shown.row.sense):
                shown.text, shown.close = _with_count(style.text, shown.count), style.close
        self.position = min(positions)

    def _find_versions(self, rows: list[Row]) -> list[Version]:
        """`rows` are in the order of their stamps and lines."""
        held = {row.form for row in rows if row.role is Role.VALUE}
        bare = {form for form, group in self.groups.items() if group.children or group.deleted} - held
        agreeing: dict[tuple[str, ...], list[int]] = {}
        for n, row in enumerate(rows):
            if row.role in _PRECEDENCE and (row.role is not Role.SPARE or row.form in bare):
                agreeing.setdefault((row.role, row.form, row.sense, row.whole), []).append(n)
        ranked = []
        for indexes in agreeing.values():
            rank, n = max((rows[n].rank, n) for n in indexes)
            version = self._version(row := rows[n])
            if COUNTER.fullmatch(row.sense):
                version.tallies, version.steps = add_up([rows[n] for n in indexes])
                rank = version.count = int(row.sense) + sum(version.tallies.values())
                version.text = _with_count(row.text, version.count)
            ranked.append((_PRECEDENCE[row.role], rank, n, version))
        return [entry[-1] for entry in sorted(ranked, reverse=True)]

    def _version(self, row: Row) -> Version:
        if group := self.groups.get(row.form):
            return Version(row, row.text, row.close, group.children, group.deleted)
        return Version(row, row.text, row.close)


Child = Slot | Span


class Group:
    """The children that a slot has under one form."""

    __slots__ = ("children", "deleted", "packs", "slots")

    def __init__(self) -> None:
        self.slots: dict[str, Slot] = {}  # by id
        self.packs: dict[str, Pack] = {}  # by name
        self.children: Sequence[Child] = ()
        self.deleted: Sequence[Slot] = ()

    def refresh(self) -> None:
        for slot in [slot for slot in self.slots.values() if slot.members]:
            self._take_back_members(slot)
        spans = list(self._spans()) if self.packs else ()
        slots = list(self.slots.values())
        for slot in slots:
            if slot.stale:
                slot.refresh()
        slots.sort(key=by_place)
        self.slots = {slot.id: slot for slot in slots}  # so that the next sort has little to do
        present = [slot for slot in slots if slot.versions]
        self.children = _interleave([*present, *spans]) if spans else present
        self.deleted = [s for s in slots if s.rivals and not s.versions] if len(present) < len(slots) else ()

    def _spans(self) -> Iterator[Span]:
        """A member whose id occurs elsewhere too becomes a row of the slot with that id. Yields all other members."""
        spans = [pack.span for pack in self.packs.values() if pack.span.indexes]
        ids = [*self.slots, *ids_in(spans)]
        if len(set(ids)) == len(ids):
            yield from spans
            return
        shared = {member_id for member_id, count in Counter(ids).items() if count > 1}
        for span in spans:
            start = 0
            for n in [n for n, member_id in enumerate(span.ids()) if member_id in shared]:
                self._lend_member(span.part(n, n + 1))
                if start < n:
                    yield span.part(start, n)
                start = n + 1
            if start < len(span.indexes):
                yield span.part(start)

    def _lend_member(self, member: Span) -> None:
        slot = self.slots.setdefault(member.id, Slot(member.id))
        (slot.rows[_member_line(member)],) = member.rows()
        slot.members, slot.stale = [*slot.members, member], True

    def _take_back_members(self, slot: Slot) -> None:
        for member in slot.members:
            del slot.rows[_member_line(member)]
        slot.members, slot.stale = (), True
        if not slot.rows and not slot.groups:
            del self.slots[slot.id]


class Tree:
    def __init__(self) -> None:
        self._root = Slot("")
        self.tombstones: dict[str, dict[str, Tombstones]] = {}  # by container and line
        self.removed_keys = Counter[str]()
        self._unpacked: dict[str, dict[str, Row]] = {}  # by key and line

    @property
    def root(self) -> Slot:
        if self._root.stale:
            self._root.refresh()
        return self._root

    def slot_at(self, parent: str, slot_id: str) -> Slot:
        (slot := self._open(parent, slot_id)[-1]).refresh()
        return slot

    def void_lines(self) -> list[str]:
        """The unpacked rows that another device has removed."""
        return [line for key in self._unpacked.keys() & self.removed_keys.keys() for line in self._unpacked[key]]

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        for lines, is_added in ((removed, False), (added, True)):
            for line in lines:
                if row := read_row(line):
                    self._follow(line, row, is_added)

    def _follow(self, line: str, row: AnyRow, is_added: bool) -> None:
        if isinstance(row, Row):
            if row.key:
                _file(self._unpacked, row.key, line, row if is_added else None)
            if not row.key or row.key not in self.removed_keys:
                self._put(line, row, is_added)
        elif isinstance(row, Tombstones):
            _file(self.tombstones, row.container, line, row if is_added else None)
        elif isinstance(row, Removal):
            for key in set(row.keys.split(" ")):
                self._count_removal(key, 1 if is_added else -1)
        else:
            self._put_in_pack(line, row, is_added)

    def _count_removal(self, key: str, step: int) -> None:
        was_removed = key in self.removed_keys
        self.removed_keys[key] += step
        if not self.removed_keys[key]:
            del self.removed_keys[key]
        if was_removed != (key in self.removed_keys):
            for line, row in self._unpacked.get(key, {}).items():
                self._put(line, row, is_added=was_removed)

    def _put(self, line: str, row: Row, is_added: bool) -> None:
        if not (trail := self._open(row.parent, row.id)):
            return
        if is_added:
            trail[-1].rows[line] = row
        else:
            del trail[-1].rows[line]
            _prune(trail)

    def _put_in_pack(self, line: str, row: Head | Body, is_added: bool) -> None:
        if not (trail := self._open(row.parent, row.name)):
            return
        packs = trail[-2].groups[row.parent[-2]].packs
        pack = packs[row.name] = (packs.get(row.name) or Pack(row.name, {}, {})).changed(line, row, is_added=is_added)
        if not pack.heads and not pack.bodies:
            del packs[row.name]
        _prune(trail)

    def _open(self, parent: str, slot_id: str) -> list[Slot]:
        """The slots from the root to that one, all marked stale. Empty if it is not under the root."""
        steps = STEP.findall(parent)
        if steps[0][0] if steps else slot_id:
            return []
        trail = [slot := self._root]
        slot.stale = True
        for n, (_, form) in enumerate(steps, 1):
            child = steps[n][0] if n < len(steps) else slot_id
            slots = (slot.groups.get(form) or slot.groups.setdefault(form, Group())).slots
            slot = slots.get(child) or slots.setdefault(child, Slot(child))
            slot.stale = True
            trail.append(slot)
        return trail


def _member_line(member: Span) -> str:
    """What stands for the line of a member's row."""
    return f"{member.pack.name} {member.indexes[0]}"


def _file(index: dict[str, dict[str, _Filed]], key: str, line: str, row: _Filed | None) -> None:
    if row:
        index.setdefault(key, {})[line] = row
    else:
        del index[key][line]
        if not index[key]:
            del index[key]


def _prune(trail: list[Slot]) -> None:
    while len(trail) > 1 and not trail[-1].rows and not trail[-1].groups:
        empty, groups = trail.pop(), trail[-1].groups
        form = next(form for form, group in groups.items() if group.slots.get(empty.id) is empty)
        del groups[form].slots[empty.id]
        if not groups[form].slots and not groups[form].packs:
            del groups[form]


def _interleave(children: list[Child]) -> list[Child]:
    """In order, with each span cut wherever something stands between its members."""
    queue = sorted([(child.position, child.id, n, child) for n, child in enumerate(children)])
    ordered = []
    for at, (_, _, n, child) in enumerate(queue, 1):  # it grows meanwhile
        if at < len(queue) and child.last_position >= queue[at][0] and isinstance(child, Span):
            count = max(1, child.count_before(*queue[at][:2]))
            child, rest = child.part(0, count), child.part(count)
            if rest.indexes:
                insort(queue, (rest.position, rest.id, n, rest), lo=at)
        ordered.append(child)
    return ordered


def _with_count(text: str, count: int | None) -> str:
    return text if count is None else text.rstrip(digits) + str(count)


def _join(form: Form, children: Sequence[Child], sources: list[str]) -> str:
    if form in (Form.OBJECT, Form.ARRAY):
        for n in [n for n, child in enumerate(children) if not child.is_remark][:-1]:
            sources[n] = sources[n].removesuffix(",") + ","
    joined = "".join(sources)
    if form is Form.FACETS:
        return joined.removeprefix("|")
    return joined[1:] if form is Form.FIELDS else joined
