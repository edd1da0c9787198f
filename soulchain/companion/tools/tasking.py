"""The companion's own tools for its tasks, and for the outside text that its prompt leaves out."""

from typing import Annotated

import msgspec

from soulchain.base.errors import UserError
from soulchain.companion.mind.acting import APPROVAL_TIMEOUT_S
from soulchain.companion.mind.ports import Body
from soulchain.features.chat.turn_api import AskApproval, GetBackground, Ticket
from soulchain.features.memory.citing import OUTSIDE_MARK
from soulchain.features.tasks import api

TASKS_SHOWN = 10
EXCHANGES_SHOWN = 5

_Id = Annotated[str, msgspec.Meta(max_length=64)]


class StartTaskUse(msgspec.Struct):
    goal: str
    device: str | None = None

    async def run(self, body: Body, cause: str) -> str:
        start = api.StartTask(self.goal, [cause] if cause else [], is_own_idea=False, device=self.device or "")
        task = await body.ask(api.GetTask(await body.ask(start)))
        return f"Task {task.id} is started on {task.device}. The person will be told its result."


class ListTasksUse(msgspec.Struct):
    async def run(self, body: Body, cause: str) -> str:
        """Without their steps and reports, which may hold outside text."""
        tasks = [each for each in await body.ask(api.ListTasks()) if not each.is_own_idea][-TASKS_SHOWN:]
        lines = (f"- {each.id} ({each.state}, on {each.device}): {' '.join(each.goal.split())}" for each in tasks)
        return "\n".join(lines) or "There is no task."


class CancelTaskUse(msgspec.Struct):
    id: _Id

    async def run(self, body: Body, cause: str) -> str:
        await body.ask(api.CancelTask(self.id))
        return "Cancelled."


class DecideStepUse(msgspec.Struct):
    """The model only brings the question up. The owner sees the call as the task has it, and their own word decides."""

    id: _Id

    async def run(self, body: Body, cause: str) -> str:
        if (task := await body.ask(api.GetTask(self.id))).state != "asking":
            raise UserError("That task does not wait for a yes.")
        call, ticket = task.steps[-1].call, Ticket(cause, (await body.ask(GetBackground())).forgets)
        question = f"May task {task.id} run this on {task.device}? Answer yes or no.\n{call}"
        if (is_approved := await body.ask(AskApproval(ticket, question, APPROVAL_TIMEOUT_S))) is None:
            return "The person gave no answer, so the task still waits."
        await body.ask(api.DecideStep(task.id, call, is_approved))
        return f"The person said {'yes' if is_approved else 'no'}, and the task goes on."


class RereadUse(msgspec.Struct):
    async def run(self, body: Body, cause: str) -> str:
        exposed = [each for each in (await body.ask(GetBackground())).exchanges if each.is_exposed][-EXCHANGES_SHOWN:]
        lines = (
            f"{OUTSIDE_MARK}{each.time:%Y-%m-%d} Person: {each.user}\nYou: {each.companion}" for each in exposed[::-1]
        )
        return "\n\n".join(lines) or "Nothing was left out."


TaskUse = StartTaskUse | ListTasksUse | CancelTaskUse | DecideStepUse | RereadUse
