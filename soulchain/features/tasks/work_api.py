"""The requests of the device that works on a task. Once the task has ended, those that name it raise `UserError`."""

from soulchain.features.tasks.api import Task, TaskCost, TaskPlan, TaskStep
from soulchain.rpc.request import Request

COMMAND_TOOL = "run_command"
DECLINED = "The owner said no, or nothing for a day."
FAILURE = "Error: "
"""How the result of a call that failed begins."""


class NextTask(Request[Task]):
    """Waits for a task of this device's. Meanwhile it tells of those that have ended."""


class AwaitTaskEnd(Request[None]):
    id: str


class Charge(Request[TaskCost]):
    """Add to what the task has cost. Gives the sum."""

    id: str
    cost: TaskCost


class SavePlan(Request[None]):
    id: str
    plan: TaskPlan


class BeginStep(Request[TaskStep]):
    """Log a call before it runs, or before the owner is asked. As logged, it may be refused."""

    id: str
    step: TaskStep


class AwaitDecision(Request[bool]):
    """Ask the owner about the latest step, once. It is then running, or with False refused."""

    id: str


class EndStep(Request[None]):
    id: str
    result: str


class ClaimDone(Request[str]):
    """Ends the task if the quotes bear it out. Otherwise it gives the reason why they do not."""

    id: str
    report: str
    quotes: list[str]


class FailTask(Request[None]):
    id: str
    reason: str
