"""A model in a GGUF file, served by a child process. If the child dies, the next call starts another."""

import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import httpx2
import msgspec
import trio

from soulchain.companion.mind.model import Completion, ModelError, ModelFault, OnText, Prompt
from soulchain.companion.models import faults, llama_server
from soulchain.companion.models.llama_server import Launch, Launched
from soulchain.companion.models.remote import OWN_HARDWARE, RemoteModel, Speak, http_client, load_dialect
from soulchain.features.companion.api import ModelSetup
from soulchain.system.processes import open_piped

LOAD_TIMEOUT_S = 300


class EmbeddedModel:
    """A `Model`."""

    def __init__(self, setup: ModelSetup, speak: Speak, http: httpx2.AsyncClient) -> None:
        self.name, self.context_tokens = setup.label, setup.context_tokens
        self._setup, self._speak, self._http = setup, speak, http
        self._lock = trio.Lock()
        self._child: trio.Process | None = None
        self._remote: RemoteModel | None = None
        self._key = ""

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        return await (await self._loaded()).complete(prompt, on_text)

    async def check(self) -> None:
        await self._loaded()

    async def start(self) -> trio.Process:
        await self.stop()
        self._key = secrets.token_urlsafe()
        self._child = child = await open_piped([sys.executable, "-P", "-m", llama_server.__name__])
        assert child.stdin
        with trio.CancelScope(shield=True), suppress(trio.BrokenResourceError):
            launch = Launch(self._setup.url, self.context_tokens, self._key)
            await child.stdin.send_all(msgspec.json.encode(launch) + b"\n")
        return child

    async def stop(self) -> None:
        child, self._child, self._remote = self._child, None, None
        if child:
            assert child.stdin and child.stdout
            child.kill()
            with trio.CancelScope(shield=True):
                await child.wait()
                await child.stdin.aclose()
                await child.stdout.aclose()

    async def _loaded(self) -> RemoteModel:
        async with self._lock:
            child = self._child if self._child and self._child.poll() is None else await self.start()
            if not self._remote:
                launched = await _report_of(child)
                if not launched.address:
                    await self.stop()
                    raise self._unloadable(launched.failure)
                served = replace(self._setup, url=f"{launched.address}/v1", key=self._key)
                self._remote = RemoteModel(served, self._speak(served, self._http), OWN_HARDWARE)
            return self._remote

    def _unloadable(self, cause: str) -> ModelError:
        step = 'with "soulchain model use"'
        if not Path(self._setup.url).is_file():
            return ModelError(
                ModelFault.SETUP, f"The file of {self.name} is gone. Put it back, or choose another {step}."
            )
        message = (
            f"{self.name} cannot be loaded ({faults.public(cause)}). Fetch it again, or choose a smaller one {step}."
        )
        return ModelError(ModelFault.SETUP, message)


async def _report_of(child: trio.Process) -> Launched:
    """It is written at once, and is far shorter than a pipe holds."""
    assert child.stdout
    with trio.move_on_after(LOAD_TIMEOUT_S):
        line = await child.stdout.receive_some()
        return msgspec.json.decode(line, type=Launched) if line else Launched(failure="its server crashed")
    return Launched(failure=f"it took over {LOAD_TIMEOUT_S} s")


@asynccontextmanager
async def open_embedded(setup: ModelSetup) -> AsyncIterator[EmbeddedModel]:
    """The file loads in the background."""
    async with http_client("") as http:
        model = EmbeddedModel(setup, await load_dialect(setup), http)
        try:
            await model.start()
            yield model
        finally:
            await model.stop()
