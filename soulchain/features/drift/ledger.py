"""The suite and its runs, as the soul has them now. A run holds grades and no text, so a forget need not find it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Annotated, Generic, Literal, TypeVar

import msgspec

from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.features.drift.api import SIZES, EvalMethod, EvalRun, EvalScore
from soulchain.features.drift.scoring import VOID, Grades, PartGrades, baseline_after
from soulchain.features.drift.suite import Suite, SuiteQuestion, read_suite
from soulchain.layout import EVAL_RUNS, EVAL_SUITE
from soulchain.sync.files import Files
from soulchain.sync.replica.handle import Version

T = TypeVar("T")

Marks = Annotated[str, msgspec.Meta(pattern=r"\A[012-]{1,20}\Z")]
Time = Annotated[datetime, msgspec.Meta(tz=True)]
Outcome = Literal["well", "slipped", "fallen", "ungraded"]
"""One that has slipped is below its baseline, by too little for an alert. Of an ungraded one, nothing can be said."""


class RunLine(msgspec.Struct, frozen=True, omit_defaults=True, tag="run"):
    id: str
    time: Time
    method: EvalMethod
    model: str
    scores: dict[str, float]
    """As they were then, for whoever reads the file."""
    grades: dict[str, Marks]
    state: str = ""
    """It is another once anything in the soul has changed."""
    outcome: Outcome = "well"
    snapshot: str = ""
    """Of the soul that scored so, if it was well."""
    suspects: tuple[str, ...] = ()
    """The tags of the files that may have caused a fall."""


class DecisionLine(msgspec.Struct, frozen=True, tag="decision"):
    id: str
    time: Time
    method: EvalMethod
    decision: Literal["accepted", "rolled back"]


@dataclass
class Track:
    """The runs of one method."""

    method: EvalMethod
    baseline: Grades = field(default_factory=dict)
    last: RunLine | DecisionLine | None = None
    last_well: RunLine | None = None
    """What a rollback goes back to. A slow fall began before the last run that raised no alert."""
    last_passed: RunLine | None = None
    fall: RunLine | None = None
    """The run whose alert stands."""


class Ledger:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._suite = _Cached(files, EVAL_SUITE, read_suite)
        self._lines = _Cached(files, EVAL_RUNS, _lines_in)
        self._tracks = _Cached(files, EVAL_RUNS, lambda _: _tracks_after(self._lines.get()))

    @property
    def suite(self) -> Suite:
        return self._suite.get()

    def track(self, method: EvalMethod) -> Track:
        return self._tracks.get().get(method) or Track(method)

    def runs(self) -> Iterator[EvalRun]:
        suite, tracks = self.suite, dict[EvalMethod, Track]()
        for line in self._lines.get():
            track = tracks.setdefault(line.method, Track(line.method))
            if isinstance(line, RunLine):
                yield EvalRun(line.id, line.time, line.method, line.model, scores_of(suite, track, line.grades))
            _follow(track, line)

    def append(self, line: RunLine | DecisionLine) -> None:
        self._files.edit(EVAL_RUNS, lambda old: json_lines.appended(old, [line]))


def parts_of(suite: Suite, track: Track, grades: Grades, keys: Collection[str]) -> list[PartGrades]:
    """Of those among these questions that the suite has."""
    by_part = {part: [key for key in keys if suite.parts.get(key) == part] for part in SIZES}
    parts = (PartGrades.of(part, track.method, its, grades, track.baseline) for part, its in by_part.items())
    return [each for each in parts if each.grades]


def outcome_of(suite: Suite, parts: list[PartGrades], grades: Grades) -> Outcome:
    judged = [marks for key, marks in grades.items() if suite.parts.get(key, "facts") != "facts"]
    if any(each.has_fallen for each in parts):
        return "fallen"
    if 2 * sum(VOID in marks for marks in judged) > len(judged):
        return "ungraded"
    return "slipped" if any(each.has_slipped for each in parts) else "well"


def scores_of(suite: Suite, track: Track, grades: Grades) -> list[EvalScore]:
    return [
        EvalScore(
            each.part,
            round(each.score, 3),
            len(each.grades),
            _rounded(each.score_at_first),
            _rounded(each.noise),
            each.has_fallen,
            [_wording(suite.questions[key]) for key in each.lost],
        )
        for each in parts_of(suite, track, grades, grades)
    ]


class _Cached(Generic[T]):
    """What a file says. One that this device skips counts as empty."""

    def __init__(self, files: Files, path: str, parse: Callable[[bytes | None], T]) -> None:
        self._files, self._path, self._parse = files, path, parse
        self._known: tuple[Version, T] | None = None

    def get(self) -> T:
        try:
            version = dict(self._files.open(self._path).version)
            if not self._known or self._known[0] != version:
                self._known = version, self._parse(self._files.read(self._path))
        except UserError:
            return self._parse(None)
        return self._known[1]


def _lines_in(content: bytes | None) -> list[RunLine | DecisionLine]:
    """Of one run that two devices made while they were apart, the first counts."""
    lines: dict[str, RunLine | DecisionLine] = {}
    for line in json_lines.items(content, RunLine | DecisionLine):  # type: ignore[arg-type]
        if MINYEAR < line.time.year < MAXYEAR:  # or it could not be shown in every zone
            lines.setdefault(line.id, line)
    return list(lines.values())


def _tracks_after(lines: list[RunLine | DecisionLine]) -> dict[EvalMethod, Track]:
    tracks: dict[EvalMethod, Track] = {}
    for line in lines:
        _follow(tracks.setdefault(line.method, Track(line.method)), line)
    return tracks


def _follow(track: Track, line: RunLine | DecisionLine) -> None:
    track.last = line
    if isinstance(line, DecisionLine):
        track.fall, track.baseline = None, {} if line.decision == "accepted" else track.baseline
        return
    track.baseline = baseline_after(track.baseline, line.grades)
    if line.outcome == "fallen":
        track.fall = line
    elif line.outcome != "ungraded":
        track.fall, track.last_passed = None, line
    if line.outcome == "well" or not track.last_well:
        track.last_well = line


def _wording(question: SuiteQuestion) -> str:
    return question.ask or question.expect


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 3)
