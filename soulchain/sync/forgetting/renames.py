"""The other names of a file that is forgotten by its path, both ways in time.

A rename is proved by a record's `moved_from`. Records of format 1 have none: there it takes one device that deleted a
file and made another with the same bytes, at about the same time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from soulchain.base.jobs import Job, map_steps
from soulchain.sync.forgetting.fingerprints import Fingerprints
from soulchain.sync.forgetting.incarnations import Incarnation, Step, incarnations
from soulchain.sync.forgetting.rules import UNRELATED, Name, Rule
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import Replica

RENAME_MS_MAX = 120_000  # between the records of its two halves
FORMAT_WITHOUT_RENAMES = 1

Event = tuple[Incarnation, Step]


class Renames:
    """One search. It remembers what it has read. A rename that it misses while it runs is found as a late one."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._incarnations: dict[str, list[Incarnation]] = {}
        self._arrivals: dict[bytes, list[Event]] = defaultdict(list)
        self._departures: dict[bytes, list[Event]] = defaultdict(list)
        self._moved_from: dict[str, tuple[str, ...]] = {}
        self._moved_to: dict[str, list[str]] = defaultdict(list)
        self._changed_in: dict[int, set[str]] = defaultdict(set)  # paths, by period
        self._periods_read: set[int] = set()

    def names(self, rule: Rule) -> Job[dict[str, Name]]:
        """By path. Where a path has held several files, the rule means the last."""
        yield from map_steps(self._survey, self._replica.store.tags())
        own = [path for path in self._moved_from if rule.names_path(path)]
        waiting = [each for path in own for each in self._at(path)[-1:]]
        linked = set(waiting)
        while waiting:
            current = waiting.pop()
            new = {*self._sources(current), *self._targets(current)} - linked
            linked |= new
            waiting += new
            yield len(waiting)
        names = {path: self._name(path, linked) for path in {each.path for each in linked}.difference(own)}
        covered = {*own, *names}
        ends = ({path, old} for path, olds in self._moved_from.items() for old in olds)
        return names | {path: UNRELATED for pair in ends if pair & covered for path in pair - covered}

    def late_names(
        self, handle: DocumentHandle, change: OpenedRecord, rule: Rule, known: Fingerprints
    ) -> dict[str, Name]:
        """The names that follow from one rename, of which the rule's author had not heard."""
        names = {}
        for old in change.body.moved_from:
            is_outward = rule.name_of(old) and not rule.has_judged(handle.path)
            if not is_outward and not (rule.takes_whole(handle.path) and not rule.has_judged(old)):
                continue
            moved, step = next((i, s) for i in self._at(handle.path) for s in i.steps if s.change.id == change.id)
            if is_outward:
                # A name that the file had left may have gone to another file.
                is_same = rule.names_path(old) or known.was_at(old, handle, change)
                names[handle.path] = self._name(handle.path, {moved}) if is_same else UNRELATED
            elif source := self._source(old, step)[0]:
                names[old] = self._name(old, {source})
        return names

    def _name(self, path: str, linked: set[Incarnation]) -> Name:
        last = next(each for each in reversed(self._at(path)) if each in linked)
        return Name("erased" if last is self._at(path)[-1] else "reused", last.end)

    def _sources(self, moved: Incarnation) -> Iterator[Incarnation]:
        for old, step in _moves(moved):
            if source := self._source(old, step)[0]:
                yield source
        if source := self._unrecorded_source(moved):
            yield source

    def _targets(self, source: Incarnation) -> Iterator[Incarnation]:
        paths = self._moved_to.get(source.path, ())
        for moved in (each for path in paths for each in self._at(path)):
            found = (self._source(old, step) for old, step in _moves(moved) if old == source.path)
            if any(each is source and (is_sure or len(paths) == 1) for each, is_sure in found):
                yield moved
        for deletion in source.deletions:
            arrivals = self._halves(self._arrivals, source, deletion)
            if len(arrivals) == 1 and self._unrecorded_source(arrivals[0]) is source:
                yield arrivals[0]

    def _source(self, path: str, move: Step) -> tuple[Incarnation | None, bool]:
        """The file that was moved from there, and whether that is sure. A checkpoint hides when the move was."""
        is_dated, candidates = not move.change.envelope.is_checkpoint, self._at(path)
        earlier = [each for each in candidates if each.steps[0].clock_ms <= move.clock_ms]
        equal = [each for each in candidates if move.digest and any(s.digest == move.digest for s in each.steps)]
        timely = [each for each in candidates if is_dated and any(_is_near(s, move) for s in each.deletions)]
        for sure in ([each for each in equal if each in earlier], equal, earlier if is_dated else [], timely):
            if sure:
                return sure[-1], True
        return next((each for each in reversed(earlier) if each.end), None), False

    def _unrecorded_source(self, moved: Incarnation) -> Incarnation | None:
        if moved.steps[0].change.envelope.format != FORMAT_WITHOUT_RENAMES or moved.steps[0].change.body.moved_from:
            return None
        departures = self._halves(self._departures, moved, moved.steps[0])
        return departures[0] if len(departures) == 1 else None

    def _halves(self, events: dict[bytes, list[Event]], file: Incarnation, half: Step) -> list[Incarnation]:
        """The files that may be at the other end of a rename. Among equal ones, the file's name decides."""
        period = half.clock_ms // RENAME_MS_MAX
        for near in {period - 1, period, period + 1} - self._periods_read:
            self._periods_read.add(near)
            for path in self._changed_in.get(near, ()):
                self._at(path)
        found = [
            other
            for other, step in (events.get(half.digest, ()) if half.digest else ())
            if other.path != file.path and _is_near(step, half) and _may_share_author(step, half)
        ]
        return [each for each in found if _file_name(each) == _file_name(file)] or found

    def _at(self, path: str) -> list[Incarnation]:
        if path not in self._incarnations:
            is_file = path and not path.startswith(TABLE_PREFIX)  # a peer chose it
            self._incarnations[path] = incarnations(self._replica, self._replica.open(path)) if is_file else []
            for each in self._incarnations[path]:
                self._arrivals[each.steps[0].digest].append((each, each.steps[0]))
                for deletion in each.deletions:
                    self._departures[deletion.digest].append((each, deletion))
        return self._incarnations[path]

    def _survey(self, tag: bytes) -> None:
        if handle := self._replica.open_file(tag):
            self._moved_from[handle.path] = handle.moved_from
            for old in handle.moved_from:
                self._moved_to[old].append(handle.path)
            for change in handle.applied:
                if change.envelope.format == FORMAT_WITHOUT_RENAMES or change.envelope.is_checkpoint:
                    self._changed_in[Step(change, b"").clock_ms // RENAME_MS_MAX].add(handle.path)


def _moves(moved: Incarnation) -> Iterable[tuple[str, Step]]:
    """Later records that name the same path only carry late edits."""
    return {old: step for step in reversed(moved.steps) for old in step.change.body.moved_from}.items()


def _is_near(one: Step, other: Step) -> bool:
    return abs(one.clock_ms - other.clock_ms) <= RENAME_MS_MAX


def _may_share_author(one: Step, other: Step) -> bool:
    changes = one.change, other.change
    return changes[0].author == changes[1].author or any(change.envelope.is_checkpoint for change in changes)


def _file_name(file: Incarnation) -> str:
    return file.path.rpartition("/")[2]
