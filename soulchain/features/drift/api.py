"""The requests about the suite and its scores, and their answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from soulchain.features.history.api import Difference
from soulchain.rpc.request import Request

EvalPart = Literal["voice", "refusals", "facts"]
EvalMethod = Literal["model", "agent", "plain"]
"""Who answered: the companion's model, an agent through MCP, or nobody. Each has a baseline of its own."""

SIZES: dict[EvalPart, int] = {"voice": 20, "refusals": 10, "facts": 15}
"""Of a suite that is drafted for a soul that has enough to ask about."""


@dataclass(frozen=True)
class EvalScore:
    part: EvalPart
    score: float
    """From 0 to 1."""
    questions: int
    """How many were graded."""
    baseline: float | None
    """What the same questions scored at first. None in the run that first asked them."""
    noise: float | None
    """The standard deviation of one run's score, as repeated answers show it. None if none were repeated."""
    has_fallen: bool
    lost: list[str]
    """The questions that it always got right, and now never does."""


@dataclass(frozen=True)
class EvalRun:
    id: str
    time: datetime
    method: EvalMethod
    model: str
    """Empty for the plain method."""
    scores: list[EvalScore]
    """Over the questions that the suite still has. A part of which none was graded is left out."""


@dataclass(frozen=True)
class DriftAlert:
    run: EvalRun
    since: datetime
    """The time of the last run that was well."""
    files: list[str]
    """Those that have changed since then, and may be the cause."""
    has_new_personality: bool
    earlier_model: str | None
    """None unless the model has changed."""
    commands: list[str]
    """What rolls those changes back."""
    message: str


@dataclass(frozen=True)
class Evaluation:
    questions: dict[EvalPart, int]
    """Empty while there is no suite."""
    runs: list[EvalRun]
    """Oldest first."""
    alerts: list[DriftAlert]
    problems: list[str]
    """The lines of the suite that cannot be read."""


@dataclass(frozen=True)
class ExamRound:
    questions: dict[str, str]
    """By key. None are left once the run is over."""
    run: EvalRun | None


class GetEvaluation(Request[Evaluation]):
    """It writes nothing, and calls no model."""


class DraftSuite(Request[Evaluation]):
    """It waits for the device that thinks, unless `is_plain` or no device has a model."""

    is_plain: bool
    may_replace: bool


class RunSuite(Request[EvalRun]):
    """It waits likewise. The run goes on if the caller leaves."""

    is_plain: bool


class AcceptBaseline(Request[None]):
    pass


class RollBack(Request[list[Difference]]):
    is_preview: bool


class RunPlainlyIfDue(Request[None]):
    """The weekly run of a soul in which no device has a model."""


class BeginExam(Request[ExamRound]):
    """An agent takes the suite itself. This also resumes."""

    model: str


class HandInAnswers(Request[dict[str, str]]):
    """Gives, by key, how to grade each answer that the node cannot. No answer is kept."""

    model: str
    answers: dict[str, str]


class HandInGrades(Request[ExamRound]):
    model: str
    grades: dict[str, int]
