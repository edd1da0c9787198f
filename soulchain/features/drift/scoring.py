"""From grades to scores, and when a fall is real (docs/guides/drift.md, "When it alerts").

A model answers differently each time. So the baseline repeats every question, which measures the noise, and a later run
repeats whatever seems to have fallen. Scores compare only the questions that both have graded.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from soulchain.features.drift.api import EvalMethod, EvalPart

FALL_MIN = 0.1  # of the baseline
STANDARD_ERRORS_MIN = 4.0
ROUNDS = 3
STREAK = 16  # misses in a row, which make one question count
RELIABLE_FROM = 0.75
TOP = 2
VOID = "-"

Grades = Mapping[str, str]
"""For each question's key, a digit from 0 to 2 for each time that it was asked. VOID takes it out of the run."""


def baseline_after(baseline: Grades, grades: Grades) -> Grades:
    """A question's baseline is the first run that graded it."""
    return {**_valid(grades), **baseline}


@dataclass(frozen=True)
class PartGrades:
    """One part of one run, which may be under way."""

    part: EvalPart
    method: EvalMethod
    grades: Grades
    baseline: Grades

    @classmethod
    def of(cls, part: EvalPart, method: EvalMethod, keys: Iterable[str], run: Grades, baseline: Grades) -> "PartGrades":
        return cls(part, method, _valid({key: run.get(key, "") for key in keys}), baseline)

    @property
    def still_to_ask(self) -> list[str]:
        """The next round. It is empty once the run may end."""
        if unasked := [key for key, marks in self.grades.items() if not marks]:
            return unasked
        is_in_doubt = self._seems_fallen
        wanted = {key: self._rounds if is_in_doubt or key not in self.baseline else 1 for key in self.grades}
        if short := [key for key, marks in self.grades.items() if len(marks) < wanted[key]]:
            fewest = min(len(self.grades[key]) for key in short)
            return [key for key in short if len(self.grades[key]) == fewest]
        unsettled = [*self._unsteady, *(() if self._has_sunk else self._failing)]
        return [key for key in unsettled if len(self.grades[key]) < self._streak]

    @property
    def left(self) -> int:
        """At least so many answers are still needed."""
        new = (self._rounds - len(marks) for key, marks in self.grades.items() if key not in self.baseline)
        return max(len(self.still_to_ask), sum(max(0, each) for each in new))

    @property
    def score(self) -> float:
        return self._mean(self.grades, self._compared or self.grades)

    @property
    def score_at_first(self) -> float | None:
        return self._mean(self.baseline, self._compared) if self._compared else None

    @property
    def noise(self) -> float | None:
        return None if (variance := self._variance) is None else sqrt(variance / len(self.grades))

    @property
    def has_fallen(self) -> bool:
        return self._has_sunk or bool(self.lost)

    @property
    def has_slipped(self) -> bool:
        return round((self.score_at_first or 0) - self.score, 9) > (self.noise or 0)

    @property
    def lost(self) -> list[str]:
        """One fact of fifteen is less than a tenth, and still no noise if it is missed time after time."""
        asked = self._rounds if self._has_sunk else self._streak
        return [key for key in self._failing if len(self.grades[key]) >= asked]

    @property
    def _rounds(self) -> int:
        return 1 if self.method == "plain" else ROUNDS

    @property
    def _streak(self) -> int:
        return 1 if self.method == "plain" else STREAK

    @property
    def _compared(self) -> list[str]:
        return [key for key in self.grades if key in self.baseline]

    @property
    def _seems_fallen(self) -> bool:
        at_first = self.score_at_first
        return bool(at_first and round(1 - self.score / at_first, 9) >= FALL_MIN)

    @property
    def _has_sunk(self) -> bool:
        if not self._seems_fallen or any(len(self.grades[key]) < self._rounds for key in self._compared):
            return False
        error = sqrt((self._variance or 0) * 2 / (self._rounds * len(self._compared)))
        return (self.score_at_first or 0) - self.score > STANDARD_ERRORS_MIN * error

    @property
    def _failing(self) -> list[str]:
        reliable = (key for key in self._compared if fmean(_values(self.baseline[key])) >= RELIABLE_FROM)
        return [key for key in reliable if self.part != "voice" and set(self.grades[key]) == {"0"}]

    @property
    def _unsteady(self) -> list[str]:
        """New questions whose first answers disagree. More answers tell whether a miss of theirs means anything."""
        new = (key for key in self.grades if key not in self.baseline and self.part != "voice")
        return [key for key in new if len(set(self.grades[key])) > 1]

    @property
    def _variance(self) -> float | None:
        """Of one answer's grade, pooled over the questions."""
        samples = [_values(run.get(key, "")[:ROUNDS]) for key in self.grades for run in (self.baseline, self.grades)]
        repeated = [(each, fmean(each)) for each in samples if len(each) > 1]
        squares = sum((value - mean) ** 2 for each, mean in repeated for value in each)
        return squares / sum(len(each) - 1 for each, _ in repeated) if repeated else None

    def _mean(self, run: Grades, keys: Iterable[str]) -> float:
        """Over the whole rounds alone, since a question that is asked more often was chosen for its grades."""
        marks = [run[key] for key in keys]
        rounds = min(ROUNDS, *map(len, marks))
        return fmean(value for each in marks for value in _values(each[:rounds]))


def _valid(grades: Grades) -> dict[str, str]:
    return {key: marks for key, marks in grades.items() if VOID not in marks}


def _values(marks: str) -> list[float]:
    return [int(mark) / TOP for mark in marks]
