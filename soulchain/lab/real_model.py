"""This device's model in the laboratory. Its calls count against the limit that is given here, and no daily budget."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import trio

from soulchain.base.errors import UserError
from soulchain.companion.mind.calls import Listener, input_tokens_of
from soulchain.companion.mind.model import Completion, Model, ModelError, ModelFault, Prompt
from soulchain.companion.models.running import run_with_model
from soulchain.features.companion.api import ModelSetup
from soulchain.lab.experiment import LabModel, tokens_used

T = TypeVar("T")

FAILURES_MAX = 4
"""In a row. Virtual time waits out no outage."""


def with_real_model(setup: ModelSetup, tokens_max: int, work: Callable[[Callable[[], LabModel]], T]) -> T:
    """`work` gets a function that gives the model, each time with `tokens_max` to spend."""

    async def run(model: Model) -> T:
        return await trio.to_thread.run_sync(  # type: ignore[call-arg]
            work, partial(_Allowance, model, tokens_max), abandon_on_cancel=True
        )

    return run_with_model(setup, run, UserError)


class _Allowance:
    """A `LabModel`. It makes no call that could pass the limit, and one that fails counts in full."""

    def __init__(self, model: Model, tokens_max: int) -> None:
        self.context_tokens = model.context_tokens
        self._model, self._tokens_left = model, tokens_max
        self._is_spent, self._failures, self._problem = False, 0, ""

    def complete(self, prompt: Prompt) -> Completion | ModelError:
        most = input_tokens_of(prompt) + prompt.output_tokens
        self._is_spent |= most > self._tokens_left
        if self._is_spent or self._problem:
            return ModelError(ModelFault.SETUP, "The experiment is over.")
        try:
            done = trio.from_thread.run(self._model.complete, prompt, Listener().hear)
        except ModelError as error:
            self._tokens_left -= most
            self._failures += error.fault is ModelFault.PASSING
            if error.fault is ModelFault.SETUP or self._failures == FAILURES_MAX:
                self._problem = str(error)
            return error
        self._tokens_left, self._failures = self._tokens_left - tokens_used(prompt, done), 0
        return done

    def is_spent(self) -> bool:
        if self._problem:
            raise UserError(f"The experiment was given up. {self._problem}")
        return self._is_spent
