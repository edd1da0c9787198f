"""A task's file: one line of JSON for each event, only ever appended (docs/internals/companion.md, "Tasks").

Each line cites the one before it, since the model had read that, and the first cites what the goal came from.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from typing import Annotated, Literal

import msgspec

from soulchain.features.tasks.api import Task, TaskCost, TaskPlan, TaskQuote, TaskStep


class TaskLine(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="event"):
    id: str
    sources: list[str]
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    cost: TaskCost
    """Of the whole task, so far."""


class Started(TaskLine, frozen=True, tag="started"):
    goal: str
    device: str
    salt: str
    """So that the digest of this line confirms no guess at a forgotten goal."""
    folder: str = ""
    is_own_idea: bool = False


class Planned(TaskLine, frozen=True, tag="planned"):
    plan: TaskPlan


class StepBegun(TaskLine, frozen=True, tag="step"):
    step: TaskStep


class StepMoved(TaskLine, frozen=True, tag="outcome"):
    state: Literal["running", "ok", "failed", "refused"]
    result: str = ""


class Ended(TaskLine, frozen=True, tag="ended"):
    state: Literal["done", "failed", "cancelled"]
    report: str = ""
    evidence: list[TaskQuote] = []


AnyLine = Started | Planned | StepBegun | StepMoved | Ended


def digest_of(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()


def task_of(first: Started, rest: Iterable[AnyLine]) -> Task:
    """A cancel may have crossed the task's own end. What really happened then counts."""
    task = Task(first.id, first.goal, first.time, first.device, first.is_own_idea, first.folder)
    for line in rest:
        match line:
            case Planned():
                task = replace(task, plan=line.plan)
            case StepBegun():
                task = replace(task, steps=[*task.steps, line.step])
            case StepMoved() if task.steps:
                last = replace(task.steps[-1], state=line.state, result=line.result)
                task = replace(task, steps=[*task.steps[:-1], last])
            case Ended() if line.state != "cancelled" or not task.has_ended:
                task = replace(task, state=line.state, report=line.report, evidence=line.evidence)
        task = replace(task, cost=max(task.cost, line.cost, key=lambda cost: cost.seconds))
    if task.has_ended or not task.plan:
        return task
    return replace(task, state="asking" if task.steps and task.steps[-1].state == "asking" else "working")
