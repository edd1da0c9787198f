"""This device's model, for the few calls of a founding. It is open only during one, and counts against the budget."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from soulchain.companion.body import TrioBody
from soulchain.companion.founding.notes import InterviewNotes
from soulchain.companion.mind import founding
from soulchain.companion.mind.calls import Calls
from soulchain.companion.mind.founding import Character
from soulchain.companion.mind.model import ModelError
from soulchain.companion.models.running import run_with_model
from soulchain.features.companion.api import ModelSetup
from soulchain.rpc.caller import Backend

T = TypeVar("T")


class ModelDrafter:
    """A `Drafter`."""

    def __init__(self, backend: Backend, setup: ModelSetup) -> None:
        self._backend, self._setup = backend, setup
        self.label = setup.label

    def draft(self, notes: InterviewNotes, rejected: Sequence[str]) -> Character:
        prompt = founding.drafting_prompt(notes.exchanges, notes.language, rejected, self._setup.context_tokens)
        return self._run(partial(founding.draft, prompt=prompt, questions=[each for each, _ in notes.exchanges]))

    def translate(self, questions: Sequence[str], language: str) -> list[str]:
        return self._run(partial(founding.translate, questions=questions, language=language))

    def _run(self, work: Callable[[Calls], Awaitable[T]]) -> T:
        body = TrioBody(self._backend)
        return run_with_model(self._setup, lambda model: work(Calls(body, model, "conversation")), ModelError)
