"""Keeping a task within its bounds. The most that a call can cost is charged first, so that a kill gains nothing."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn, TypeVar

from soulchain.base.errors import UserError
from soulchain.companion.mind.calls import input_tokens_of, tokens_of
from soulchain.companion.mind.model import Completion, Model, ModelError, ModelFault, OnText, Prompt, Utterance
from soulchain.companion.mind.ports import Body
from soulchain.features.tasks.api import Task, TaskCost
from soulchain.features.tasks.work_api import Charge

T = TypeVar("T")

_ADVICE = "Ask for less at once."


class Meter:
    """A `Model`."""

    def __init__(self, body: Body, model: Model, task: Task, bound: TaskCost) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._body, self._model, self._id, self._spent, self._bound = body, model, task.id, task.cost, bound

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        estimate, bound = input_tokens_of(prompt), self._bound
        reserved = estimate + prompt.output_tokens
        if self._spent.calls >= bound.calls:
            raise ModelError(ModelFault.REFUSED, f"It has used all of its {bound.calls} model calls. {_ADVICE}")
        if self._spent.tokens + reserved > bound.tokens:
            raise ModelError(ModelFault.REFUSED, f"It has too few of its {bound.tokens:,} tokens left. {_ADVICE}")
        await self._charge(TaskCost(calls=1, tokens=reserved))
        try:
            done = await self.timed(partial(self._model.complete, prompt, on_text))
        except ModelError:
            await self._charge(TaskCost(tokens=-prompt.output_tokens))
            raise
        used = (done.input_tokens or estimate) + (done.output_tokens or tokens_of(Utterance("assistant", done.text)))
        await self._charge(TaskCost(tokens=used - reserved))
        return done

    async def timed(self, work: Callable[[], Awaitable[T]]) -> T:
        """Raises `UserError` when the task's time is up."""
        began, left_s = self._body.now(), self._bound.seconds - self._spent.seconds

        async def give_up() -> NoReturn:
            await self._body.sleep(max(0, left_s))
            raise UserError(f"It has used all of its {self._bound.seconds / 60:g} minutes. {_ADVICE}")

        async def charge() -> None:
            await self._charge(TaskCost(seconds=max(0, (self._body.now() - began).total_seconds())))

        try:
            result = await (self._body.race(work, give_up) if left_s > 0 else give_up())
        except (ModelError, UserError):
            await charge()
            raise
        await charge()
        return result

    async def _charge(self, cost: TaskCost) -> None:
        self._spent = await self._body.ask(Charge(self._id, cost))
