"""Working on this device's tasks, one at a time, whichever device thinks. Each move begins from the log.

Code runs the plan, which was made before anything was read. What the model calls for after that may have been put to it
by a page or a file, so it runs unasked only if it can neither change anything nor carry anything away.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import NoReturn, TypeVar

from soulchain.base.errors import UserError
from soulchain.companion.mind.acting import ARGUMENT_LETTERS_MAX, TOO_LONG_TO_ASK, needs_yes
from soulchain.companion.mind.calls import Calls
from soulchain.companion.mind.events import MindEvent
from soulchain.companion.mind.metering import Meter
from soulchain.companion.mind.model import ModelError, ModelFault, Prompt, ToolCall
from soulchain.companion.mind.planning import ProposedMove, ProposedPlan, call_of, folder_for, move_prompt, plan_prompt
from soulchain.companion.mind.ports import Bench, Faculties, Tool
from soulchain.companion.mind.prompt import Room
from soulchain.features.tasks.api import Basis, Effect, ListTaskFolders, Task, TaskCall, TaskCost, TaskPlan, TaskStep
from soulchain.features.tasks.work_api import (
    COMMAND_TOOL,
    DECLINED,
    FAILURE,
    AwaitDecision,
    AwaitTaskEnd,
    BeginStep,
    Charge,
    ClaimDone,
    EndStep,
    FailTask,
    NextTask,
    SavePlan,
)

T = TypeVar("T")


@dataclass(frozen=True)
class TaskBounds:
    steps: int
    cost: TaskCost


BOUNDS = TaskBounds(20, TaskCost(calls=30, tokens=200_000, seconds=3600))
OWN_IDEA_BOUNDS = TaskBounds(5, TaskCost(calls=4, tokens=30_000, seconds=600))
CONTEXT_TOKENS_MAX = 12_000
CONTEXT_TOKENS_MIN = 1024
CLAIMS_MAX = 2
PAUSE_S = 1.0
REST_S = 60.0

_BROKEN_OFF = f"{FAILURE}The companion stopped during this step. It may or may not have happened, and is not repeated."
_BUG = 'A bug in soulchain has ended it. Please report it: "soulchain status" names the log.'


class Worker:
    def __init__(self, faculties: Faculties, is_answering: Callable[[], bool]) -> None:
        self._faculties, self._body, self._is_answering = faculties, faculties.body, is_answering

    async def run(self) -> NoReturn:
        while True:
            task = await self._body.ask(NextTask())
            try:
                await self._body.race(partial(self._move, task), partial(self._body.ask, AwaitTaskEnd(task.id)))
            except UserError:  # the log cannot be written, as in a frozen soul
                await self._body.race(partial(self._body.sleep, REST_S), partial(self._body.ask, AwaitTaskEnd(task.id)))

    async def _move(self, task: Task) -> None:
        while self._is_answering():
            await self._body.sleep(PAUSE_S)
        await self._body.ask(Charge(task.id, TaskCost()))  # which fails unless the move could be logged
        try:
            await _Move(self._faculties, task).make()
        except (UserError, ModelError) as error:
            await self._body.ask(FailTask(task.id, str(error)))
        except Exception:
            await self._body.ask(FailTask(task.id, _BUG))  # or it would hold up every later task
            raise


class _Move:
    """The plan, one step, or the end. A `UserError` or a `ModelError` is the reason for which the task fails."""

    def __init__(self, faculties: Faculties, task: Task) -> None:
        self._faculties, self._body, self._task = faculties, faculties.body, task
        self._bounds = OWN_IDEA_BOUNDS if task.is_own_idea else BOUNDS
        self._meter = Meter(self._body, faculties.model, task, self._bounds.cost)
        self._bench: Bench | None = None
        self._at_bench: list[Tool] = []
        self._tools: list[Tool] = []

    async def make(self) -> None:
        task = self._task
        last = task.steps[-1] if task.steps else None
        if last and last.state == "running" and last.effect != "none":
            await self._body.ask(EndStep(task.id, _BROKEN_OFF))
            return
        if last and last.state == "asking" and not await self._body.ask(AwaitDecision(task.id)):
            return
        folder = await self._gather_tools()
        if not task.plan:
            await self._plan(folder)
        elif last and last.state in ("asking", "running"):
            await self._run(last.call)
        elif fixed := next_fixed(task, task.plan):
            await self._take(*fixed)
        else:
            await self._go_on()

    async def _gather_tools(self) -> str:
        """For each move anew, so that what is revoked is not used again."""
        task, allowed = self._task, await self._body.ask(ListTaskFolders())
        if path := task.plan.folder if task.plan else folder_for(task, allowed):
            if not (folder := next((each for each in allowed if each.path == path), None)):
                raise UserError(f"This device no longer allows {path}.")
            self._bench = await self._faculties.workshop.bench(folder)
            self._at_bench = list(await self._bench.tools())
        tools = [*self._at_bench, *(each for each in await self._faculties.toolbox.tools() if not each.is_own)]
        harmless = [each for each in tools if each.is_read_only and not needs_yes(each, is_exposed=False)]
        self._tools = harmless if task.is_own_idea else tools
        if not (self._tools or task.plan):
            advice = "Name one of its folders" if allowed else 'Run "soulchain task allow DIR" or "soulchain tool add"'
            raise UserError(f"It has no folder and no tool to work with on this device. {advice}.")
        return path

    async def _plan(self, folder: str) -> None:
        proposed = await self._consult(partial(plan_prompt, self._task, folder, self._tools), ProposedPlan)
        if proposed.is_unclear:
            raise UserError(f"The goal is not clear enough. {proposed.remark}")
        calls = [call_of(each, self._tools) for each in proposed.calls[: self._bounds.steps]]
        check = call_of(proposed.check, self._tools) if proposed.check and proposed.check.tool else None
        for call in filter(None, [*calls, check]):
            if flaw := await self._flaw_in(call):
                raise UserError(f"Its plan has no clear target. {flaw}")
        await self._body.ask(SavePlan(self._task.id, TaskPlan(folder, calls, check)))

    async def _go_on(self) -> None:
        task, objection = self._task, ""
        for _ in range(CLAIMS_MAX):
            move = await self._consult(partial(move_prompt, task, self._tools, objection), ProposedMove)
            if move.call and move.call.tool:
                return await self._take(call_of(move.call, self._tools), "model")
            if not move.is_done:
                raise UserError(move.report.strip() or f"{self._meter.name} gave up, and did not say why.")
            if not (objection := await self._body.ask(ClaimDone(task.id, move.report, move.quotes))):
                return None
        raise UserError(f"{self._meter.name} took it for done, but has no evidence. {objection}")

    async def _take(self, call: TaskCall, basis: Basis) -> None:
        task = self._task
        if len(task.steps) >= self._bounds.steps:
            raise UserError(f"It has taken all of its {self._bounds.steps} steps. Ask for less at once.")
        step = TaskStep(call, basis, self._effect_of(tool := self._tool_for(call)), "running")
        if flaw := await self._flaw_in(call):
            step = replace(step, state="refused", result=flaw)
        elif tool and needs_yes(tool, is_exposed=basis == "model" and bool(task.steps)):
            why_not = _why_not_ask(task, call)
            step = replace(step, state="refused" if why_not else "asking", result=why_not)
        if (await self._body.ask(BeginStep(task.id, step))).state == "running":
            await self._run(call)

    async def _run(self, call: TaskCall) -> None:
        result = f"{FAILURE}That tool is no longer there, so nothing was done."
        if tool := self._tool_for(call):
            toolbox = self._bench if self._bench and tool in self._at_bench else self._faculties.toolbox
            self._faculties.publish(MindEvent("mcp.toolCalled"))
            result = await self._meter.timed(partial(toolbox.call, ToolCall("", call.tool, call.arguments)))
        await self._body.ask(EndStep(self._task.id, result))

    async def _flaw_in(self, call: TaskCall) -> str:
        if not (tool := self._tool_for(call)):
            return f"This device allows it no tool {call.tool[:100]!r} here."
        if self._bench and tool in self._at_bench:
            return await self._bench.flaw_in(ToolCall("", call.tool, call.arguments))
        return ""

    async def _consult(self, prompt_in: Callable[[Room], Prompt], shape: type[T]) -> T:
        """An outage is waited out, for as long as the task's bounds allow."""
        room = Room(min(self._meter.context_tokens, CONTEXT_TOKENS_MAX))
        calls = Calls.in_background(self._faculties, "task", self._meter)
        while True:
            try:
                return await calls.structured(prompt_in(room), shape)
            except ModelError as error:
                if error.fault is ModelFault.PASSING:
                    await self._meter.timed(partial(self._body.sleep, REST_S))
                elif error.fault is ModelFault.TOO_LONG and room.tokens // 2 >= CONTEXT_TOKENS_MIN:
                    room = Room(room.tokens // 2)
                else:
                    raise

    def _effect_of(self, tool: Tool | None) -> Effect:
        if not tool or tool.is_read_only:
            return "none"
        return "server" if tool not in self._at_bench else "command" if tool.spec.name == COMMAND_TOOL else "edit"

    def _tool_for(self, call: TaskCall) -> Tool | None:
        return next((each for each in self._tools if each.spec.name == call.tool), None)


def next_fixed(task: Task, plan: TaskPlan) -> tuple[TaskCall, Basis] | None:
    """The plan's next call, and then the check after each change. After a setback the rest of the plan is dropped."""
    planned = [step for step in task.steps if step.by == "plan"]
    if len(planned) < len(plan.calls) and all(step.state == "ok" for step in planned):
        return plan.calls[len(planned)], "plan"
    unchecked = takewhile(lambda step: step.call != plan.check, reversed(task.steps))
    return (plan.check, "check") if plan.check and any(step.may_have_changed for step in unchecked) else None


def _why_not_ask(task: Task, call: TaskCall) -> str:
    if task.is_own_idea:
        return "That needs the owner's yes, and they did not ask for this task."
    if any(step.result == DECLINED for step in task.steps if step.state == "refused"):
        return "The owner has refused a step already, and is not asked again."
    return TOO_LONG_TO_ASK if len(call.arguments) > ARGUMENT_LETTERS_MAX else ""
