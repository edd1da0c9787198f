"""The requests about tasks, and their answers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from soulchain.base.formatting import visible
from soulchain.rpc.request import Request

GOAL_LETTERS_MAX = 2000

TaskState = Literal["waiting", "working", "asking", "done", "failed", "cancelled"]
StepState = Literal["asking", "running", "ok", "failed", "refused"]
Basis = Literal["plan", "check", "model"]
"""What called for a step."""
Effect = Literal["none", "edit", "command", "server"]
"""How a step may change something. A server's tool may, unless it is marked as read-only."""
CommandLeave = Literal["off", "sandboxed", "unsandboxed"]


@dataclass(frozen=True)
class TaskFolder:
    """A directory in which this device lets tasks read."""

    path: str
    edits: bool = False
    commands: CommandLeave = "off"
    programs: list[str] = field(default_factory=list)
    """Other directories that a sandboxed command may read, such as a toolchain's."""


@dataclass(frozen=True)
class TaskCall:
    tool: str
    arguments: str
    """A JSON object."""

    def __str__(self) -> str:
        return visible(f"{self.tool} {self.arguments}")


@dataclass(frozen=True)
class TaskPlan:
    """It is made from the goal alone, before anything is read."""

    folder: str = ""
    calls: list[TaskCall] = field(default_factory=list)
    check: TaskCall | None = None
    """It is run after changes, and must succeed."""


@dataclass(frozen=True)
class TaskStep:
    call: TaskCall
    by: Basis
    effect: Effect
    state: StepState
    result: str = ""

    @property
    def may_have_changed(self) -> bool:
        return self.effect != "none" and self.state not in ("asking", "refused")


@dataclass(frozen=True)
class TaskQuote:
    step: int
    """Counted from 1."""
    text: str


@dataclass(frozen=True)
class TaskCost:
    calls: int = 0
    tokens: int = 0
    seconds: float = 0.0
    """Of work. Waiting for the owner does not count."""


@dataclass(frozen=True)
class Task:
    id: str
    goal: str
    time: datetime
    device: str
    """The only one that works on it."""
    is_own_idea: bool = False
    folder: str = ""
    """The one that the owner named, if any."""
    state: TaskState = "waiting"
    waits_for: str = ""
    plan: TaskPlan | None = None
    steps: list[TaskStep] = field(default_factory=list)
    report: str = ""
    evidence: list[TaskQuote] = field(default_factory=list)
    cost: TaskCost = TaskCost()

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed", "cancelled")


class StartTask(Request[str]):
    """Gives its id. With the same goal and the same sources, one device starts it once.

    The goal is trusted as the owner's words are, and may go into a search. So no outside text may have shaped it.
    An own idea only reads and searches, never asks, and ends in `NoteEvidence`.
    """

    goal: str
    sources: list[str]
    is_own_idea: bool
    folder: str = ""
    device: str = ""


class ListTasks(Request[list[Task]]):
    """Oldest first."""


class GetTask(Request[Task]):
    """Here and in the next two, the beginning of an id will do."""

    id: str


class CancelTask(Request[None]):
    id: str


class DecideStep(Request[None]):
    """The owner's word on the call that they were shown."""

    id: str
    call: TaskCall
    is_approved: bool


class ListTaskFolders(Request[list[TaskFolder]]):
    pass


class SetTaskFolder(Request[None]):
    path: str
    folder: TaskFolder | None
