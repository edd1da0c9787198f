"""A model behind an HTTP address, in whichever protocol. No call is unbounded, in time or in size."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Protocol

import httpx2
import trio

from soulchain.companion.mind.model import Completion, Fault, ModelError, OnText, Prompt, ToolCall, ToolSpec, Utterance
from soulchain.companion.models.streamed import StreamedAnswer
from soulchain.companion.models.turns import alternating
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import PROVIDERS

CONNECT_TIMEOUT_S = 10
REHEARSAL = Prompt(
    "a",
    (
        Utterance("user", "a"),
        Utterance("assistant", "a", calls=(ToolCall("a", "a", "{}"),)),
        Utterance("tool", "a", call_id="a"),
    ),
    output_tokens=1,
    tools=(ToolSpec("a", "a", {"type": "object"}),),
)


@dataclass(frozen=True)
class Patience:
    first_token_s: float
    silence_s: float
    whole_s: float


HOSTED = Patience(first_token_s=120, silence_s=90, whole_s=600)
OWN_HARDWARE = Patience(first_token_s=600, silence_s=120, whole_s=1800)  # a CPU takes minutes to read a long prompt


class Dialect(Protocol):
    async def stream(self, prompt: Prompt, answer: StreamedAnswer) -> None:
        """Make one call, and give `answer` all that comes. What the server or the network does is a `ModelError`."""

    async def names(self) -> list[str]:
        """The models on offer. It costs nothing."""


class RemoteModel:
    """A `Model`."""

    def __init__(self, setup: ModelSetup, dialect: Dialect, patience: Patience) -> None:
        self.name, self.context_tokens = setup.label, setup.context_tokens
        self.dialect, self._patience = dialect, patience

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        patience = self._patience
        with trio.move_on_after(patience.whole_s) as whole, trio.move_on_after(patience.first_token_s) as next_token:
            answer = StreamedAnswer(self.name, on_text, next_token, patience.silence_s)
            await self.dialect.stream(replace(prompt, utterances=alternating(prompt.utterances)), answer)
            return await answer.completion()
        if whole.cancelled_caught:
            what = f"did not finish its answer in {patience.whole_s:g} s"
        elif answer.has_begun:
            what = f"fell silent for {patience.silence_s:g} s in its answer"
        else:
            what = f"did not begin to answer in {patience.first_token_s:g} s"
        raise ModelError(Fault.PASSING, f"{self.name} {what}. Try again, or choose a faster model.")


@asynccontextmanager
async def open_remote(setup: ModelSetup, patience: Patience | None = None) -> AsyncIterator[RemoteModel]:
    provider = PROVIDERS[setup.provider]
    patience = patience or (HOSTED if provider.is_hosted and not setup.url else OWN_HARDWARE)
    module = "anthropic_dialect" if setup.provider == "anthropic" else "openai_dialect"
    speak: Callable[[ModelSetup, httpx2.AsyncClient], Dialect]
    speak = (await trio.to_thread.run_sync(import_module, f"{__package__}.{module}")).speak
    await _rehearse(setup, speak)
    async with httpx2.AsyncClient(
        timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
        follow_redirects=False,  # a prompt goes only where the owner said
        trust_env=(setup.url or provider.url).startswith("https:"),  # a proxy could read plain HTTP
    ) as http:
        yield RemoteModel(setup, speak(setup, http), patience)


async def _rehearse(setup: ModelSetup, speak: Callable[[ModelSetup, httpx2.AsyncClient], Dialect]) -> None:
    """An SDK loads much of itself in its first call. So that one is made now, and does not leave the process."""

    async def ignore(text: str) -> None: ...

    async with httpx2.AsyncClient(transport=httpx2.MockTransport(lambda request: httpx2.Response(200))) as http:
        await speak(setup, http).stream(REHEARSAL, StreamedAnswer(setup.label, ignore, trio.CancelScope(), 0))
