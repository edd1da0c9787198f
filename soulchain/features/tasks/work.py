"""The side of the device that works on a task.

It remembers the digest of all that it has written to the log, and goes on only while the log is just that. So no edit,
restore or forget can slip a call into the plan, or make it repeat a step.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.base.jobs import WAIT_CHECK_S, Job, Sleep, wait_for
from soulchain.base.times import time_of
from soulchain.features.tasks import work_api as api
from soulchain.features.tasks.api import Task, TaskCall, TaskCost, TaskPlan, TaskStep
from soulchain.features.tasks.book import Assignment, TaskBook, TaskFile
from soulchain.features.tasks.evidence import judged
from soulchain.features.tasks.log import AnyLine, Ended, Planned, StepBegun, StepMoved, digest_of
from soulchain.features.thoughts.api import NoteEvidence, Report, Retract
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.store.local_state import LocalState, LocalTable

DECISION_PATIENCE = timedelta(hours=24)
REPORT_LETTERS_MAX = 2000
TITLE_LETTERS_MAX = 120
FORGET_CHECK_S = 0.1

_ALTERED = "Its log was changed, as by a forget, an edit or a restore, so it cannot tell what it has done."
_HOLDS_A_SECRET = "A call would have held a password or a key."


class _Progress(Struct, frozen=True):
    digest: str
    cost: TaskCost


class WorkService:
    def __init__(
        self,
        book: TaskBook,
        local_state: LocalState,
        forgetting: ForgetTask,
        device: str,
        mask: Callable[[str], tuple[str, list[str]]],
        ask: Requester,
    ) -> None:
        self._book, self._database = book, book.replica.database
        self._progress = LocalTable(local_state, "task progress", _Progress)
        self._forgetting, self._device, self._mask, self._ask = forgetting, device, mask, ask

    def routes(self) -> list[Route]:
        return [
            route(api.NextTask).to(self.next_task),
            route(api.AwaitTaskEnd).to(self.await_end),
            route(api.Charge).to(self.charge),
            route(api.SavePlan).to(self.save_plan),
            route(api.BeginStep).to(self.begin_step),
            route(api.AwaitDecision).to(self.await_decision),
            route(api.EndStep).to(self.end_step),
            route(api.ClaimDone).to(self.claim_done),
            route(api.FailTask).to(self.fail),
        ]

    def next_task(self) -> Job[Task]:
        """One that has begun comes first, and then the owner's."""
        while True:
            while self._forgetting.is_busy:
                yield Sleep(FORGET_CHECK_S)
            mine = {id: each for id, each in self._book.assignments().items() if each.device == self._device}
            for id in [id for id, _ in self._progress.items() if id not in mine]:
                self._progress.remove(id)
            for id, assignment in mine.items():
                with suppress(UserError):  # a frozen soul
                    yield from self._tidy(id, assignment)
            if ready := [file.task for file in map(self._current, mine) if file]:
                task = min(ready, key=lambda each: (not each.plan, each.is_own_idea))
                return replace(task, cost=self._cost_of(task.id))
            yield Sleep(WAIT_CHECK_S, self._book.changes)

    def await_end(self, id: str) -> Job[None]:
        yield from wait_for(lambda: not self._current(id), self._book.changes)

    def charge(self, id: str, cost: TaskCost) -> TaskCost:
        file, old = self._require(id), self._cost_of(id)
        total = TaskCost(old.calls + cost.calls, old.tokens + cost.tokens, round(old.seconds + cost.seconds, 3))
        self._progress.put(id, _Progress(digest_of(file.lines), total))
        return total

    def save_plan(self, id: str, plan: TaskPlan) -> None:
        if any(self._masked(call) != call for call in filter(None, [*plan.calls, plan.check])):
            self.fail(id, _HOLDS_A_SECRET)
        else:
            self._append(self._require(id), Planned, plan=plan)

    def begin_step(self, id: str, step: TaskStep) -> TaskStep:
        if (masked := self._masked(step.call)) != step.call:
            step = replace(step, call=masked, state="refused", result=_HOLDS_A_SECRET)
        self._append(self._require(id), StepBegun, step=replace(step, result=self._mask(step.result)[0]))
        return step

    def await_decision(self, id: str) -> Job[bool]:
        file, world = self._require(id), self._book.replica.world
        asked, call = file.lines[-1], file.task.steps[-1].call
        if not self._book.decision_on(file):
            advice = f'Tell me, or run "soulchain task yes {id}" or "soulchain task no {id}".'
            text = f"The task {_title(file.task)} needs your yes for this step. {advice}\n{call}"
            yield from self._ask(Report(asked.id, text, _ids_in(file)))

        def word() -> str | None:
            is_late = time_of(world.clock_ms()) - asked.time > DECISION_PATIENCE
            return self._book.decision_on(self._require(id)) or ("no" if is_late else None)

        given = yield from wait_for(word, self._book.changes)
        yield from self._ask(Retract(asked.id))
        if given == "yes":
            self._append(self._require(id), StepMoved, state="running")
        else:
            self._append(self._require(id), StepMoved, state="refused", result=api.DECLINED)
        return given == "yes"

    def end_step(self, id: str, result: str) -> None:
        state = "failed" if result.startswith(api.FAILURE) else "ok"
        self._append(self._require(id), StepMoved, state=state, result=self._mask(result)[0])

    def claim_done(self, id: str, report: str, quotes: list[str]) -> str:
        file = self._require(id)
        if isinstance(evidence := judged(file.task, quotes), str):
            return evidence
        self._append(file, Ended, state="done", report=self._fit(report), evidence=evidence)
        return ""

    def fail(self, id: str, reason: str) -> None:
        self._append(self._require(id), Ended, state="failed", report=self._fit(reason))

    def _tidy(self, id: str, assignment: Assignment) -> Job[None]:
        """The rows go last, so that after a crash an ending is told again, under the same key."""
        if not self._book.has_arrived(assignment.path):
            return
        file = self._book.read(assignment.path)
        if file and digest_of(file.first) == assignment.digest and file.task.state != "cancelled":
            if not self._is_intact(file):
                self._append(file, Ended, state="failed", report=_ALTERED)
                file = self._book.read(assignment.path) or file
            if not file.task.has_ended:
                return
            yield from self._tell(file)
        self._book.close(id)

    def _tell(self, file: TaskFile) -> Job[None]:
        task = file.task
        if not task.is_own_idea:
            yield from self._ask(Report(task.id, _ending_of(task), _ids_in(file)))
            return
        for quote in task.evidence:
            yield from self._ask(NoteEvidence("tool", task.steps[quote.step - 1].call.tool, quote.text, _ids_in(file)))

    def _current(self, id: str) -> TaskFile | None:
        """The task's file, if this device is to go on with it."""
        assignment = self._book.assignments().get(id)
        if not (assignment and assignment.device == self._device and (file := self._book.read(assignment.path))):
            return None
        is_due = digest_of(file.first) == assignment.digest and self._is_intact(file) and not file.task.has_ended
        return file if is_due else None

    def _require(self, id: str) -> TaskFile:
        if not (file := self._current(id)):
            raise UserError('That task has ended. See "soulchain task".')
        self._book.files.check_writable(file.path)  # or a model would be paid for a step that cannot be logged
        return file

    def _is_intact(self, file: TaskFile) -> bool:
        progress = self._progress.get(file.first.id)
        return digest_of(file.lines) == (progress.digest if progress else digest_of([file.first]))

    def _append(self, file: TaskFile, kind: type[AnyLine], **fields: Any) -> None:
        cost = self._cost_of(file.first.id)
        with self._database.transaction():
            line = self._book.append(file, kind, cost, **fields)
            self._progress.put(file.first.id, _Progress(digest_of([*file.lines, line]), cost))

    def _cost_of(self, id: str) -> TaskCost:
        return progress.cost if (progress := self._progress.get(id)) else TaskCost()

    def _masked(self, call: TaskCall) -> TaskCall:
        return replace(call, arguments=self._mask(call.arguments)[0])

    def _fit(self, text: str) -> str:
        return self._mask(text.strip())[0][:REPORT_LETTERS_MAX]


def _ids_in(file: TaskFile) -> list[str]:
    """With what the goal came from, since what cites them may outlast the file."""
    return [*file.first.sources, *(line.id for line in file.lines)]


def _title(task: Task) -> str:
    words = " ".join(task.goal.split())
    return f'"{words[:TITLE_LETTERS_MAX]}{"…" * (len(words) > TITLE_LETTERS_MAX)}"'


def _ending_of(task: Task) -> str:
    """What was changed is said by code, whatever the model reports."""
    lines = [f"The task {_title(task)} {'is done' if task.state == 'done' else 'has failed'}. {task.report}".strip()]
    lines += [f'From {task.steps[each.step - 1].call.tool}: "{each.text}"' for each in task.evidence]
    begun = [step.call.tool for step in task.steps if step.may_have_changed]
    if begun or (task.state == "failed" and task.report != _ALTERED):
        lines.append(f"It ran {', '.join(dict.fromkeys(begun))}." if begun else "It changed nothing.")
    if refused := [step.call.tool for step in task.steps if step.result == api.DECLINED]:
        lines.append(f"Without your yes it did not run {refused[0]}.")
    return "\n".join([*lines, f'See "soulchain task show {task.id}".'])
