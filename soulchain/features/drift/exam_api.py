"""The requests of the device that thinks, while it drafts or takes the suite."""

from dataclasses import dataclass
from datetime import datetime

from soulchain.features.drift.suite import Kind, SuiteQuestion
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class SuiteMaterial:
    character: list[str]
    axioms: list[str]
    facts: list[str]
    forgets: int


@dataclass(frozen=True)
class DraftedQuestion:
    kind: Kind
    basis: str
    """One of the material's texts."""
    ask: str
    answer: str = ""


@dataclass(frozen=True)
class ExamTask:
    sitting: str
    key: str
    question: SuiteQuestion
    criterion: str


@dataclass(frozen=True)
class EvalWork:
    """What to draft a suite from, or a question to answer, or else when a run may be due."""

    material: SuiteMaterial | None = None
    task: ExamTask | None = None
    due: datetime | None = None


class NextEvalWork(Request[EvalWork]):
    model: str


class SaveDraft(Request[None]):
    questions: list[DraftedQuestion]
    forgets: int


class Mark(Request[None]):
    sitting: str
    key: str
    grade: int | None
    """None if the model cannot answer or grade this one."""


class ReportEvalFailure(Request[None]):
    text: str


class AwaitEvalOrder(Request[str]):
    """The id of what the owner waits for, once it is another than `after`."""

    after: str
