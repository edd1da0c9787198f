"""A model behind an HTTP address, in whichever protocol. No call is unbounded, in time or in size."""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Protocol

import httpx2
import trio

from soulchain.companion.mind.model import (
    Completion,
    ModelError,
    ModelFault,
    OnText,
    Prompt,
    ToolCall,
    ToolSpec,
    Utterance,
)
from soulchain.companion.models import faults
from soulchain.companion.models.streamed import StreamedAnswer
from soulchain.companion.models.turns import alternating
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import PROVIDERS

CONNECT_TIMEOUT_S = 10
CHECK_TIMEOUT_S = 10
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

    async def check(self) -> None:
        """Ask whether the server takes the key and has the model, which costs nothing."""


Speak = Callable[[ModelSetup, httpx2.AsyncClient], Dialect]


class RemoteModel:
    """A `Model`."""

    def __init__(self, setup: ModelSetup, dialect: Dialect, patience: Patience) -> None:
        self.name, self.context_tokens = setup.label, setup.context_tokens
        self._setup, self._dialect, self._patience = setup, dialect, patience

    async def check(self) -> None:
        with trio.move_on_after(CHECK_TIMEOUT_S):
            return await self._dialect.check()
        raise faults.unreachable(self._setup)

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        patience = self._patience
        with trio.move_on_after(patience.whole_s) as whole, trio.move_on_after(patience.first_token_s) as next_token:
            answer = StreamedAnswer(self.name, on_text, next_token, patience.silence_s)
            try:
                await self._dialect.stream(replace(prompt, utterances=alternating(prompt.utterances)), answer)
            except faults.ConnectionLostError:
                if not answer.has_begun:
                    raise
            return await answer.completion()
        if whole.cancelled_caught:
            what = f"did not finish its answer in {patience.whole_s:g} s"
        elif answer.has_begun:
            what = f"fell silent for {patience.silence_s:g} s in its answer"
        else:
            what = f"did not begin to answer in {patience.first_token_s:g} s"
        raise ModelError(ModelFault.PASSING, f"{self.name} {what}. Try again, or choose a faster model.")


@asynccontextmanager
async def open_remote(setup: ModelSetup, patience: Patience | None = None) -> AsyncIterator[RemoteModel]:
    provider = PROVIDERS[setup.provider]
    patience = patience or (HOSTED if provider.is_hosted and not setup.url else OWN_HARDWARE)
    speak = await load_dialect(setup)
    async with http_client(setup.url or provider.url) as http:
        yield RemoteModel(setup, speak(setup, http), patience)


def http_client(url: str) -> httpx2.AsyncClient:
    is_secure = url.startswith("https:")
    try:
        return httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
            follow_redirects=False,  # a prompt goes only where the owner said
            trust_env=is_secure,  # a proxy could read plain HTTP
            verify=is_secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # certificates are slow to load
        )
    except (ImportError, ValueError, OSError, httpx2.InvalidURL):
        raise ModelError(
            ModelFault.SETUP, "Mend or unset HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE, and restart."
        ) from None


async def load_dialect(setup: ModelSetup) -> Speak:
    """An SDK loads much of itself in its first call. So that one is made now, and does not leave the process."""

    async def ignore(text: str) -> None: ...

    module = "anthropic_dialect" if setup.provider == "anthropic" else "openai_dialect"
    speak: Speak = (await trio.to_thread.run_sync(import_module, f"{__package__}.{module}")).speak
    async with httpx2.AsyncClient(transport=httpx2.MockTransport(lambda request: httpx2.Response(200))) as http:
        dialect = speak(replace(setup, url="http://rehearsal.invalid", key=""), http)
        await dialect.stream(REHEARSAL, StreamedAnswer(setup.label, ignore, trio.CancelScope(), 0))
    return speak
