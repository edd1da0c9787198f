"""From a device's setup to a model that is ready to be called."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NoReturn, Protocol

from soulchain.companion import extras
from soulchain.companion.mind.model import Completion, Fault, Model, ModelError, OnText, Prompt
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import LOCAL, PROVIDERS


class CheckableModel(Model, Protocol):
    async def check(self) -> None:
        """Raise the `ModelError` that a call would, as far as that can be known for free."""


@dataclass(frozen=True)
class _Unusable:
    name: str
    context_tokens: int
    reason: str

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        await self.check()

    async def check(self) -> NoReturn:
        raise ModelError(Fault.SETUP, f"{self.name} cannot be used. {self.reason}")


@asynccontextmanager
async def open_model(setup: ModelSetup) -> AsyncIterator[CheckableModel]:
    """It sends nothing, and does not fail: whatever is wrong with the setup, `complete` says."""
    if not (provider := PROVIDERS.get(setup.provider)):
        yield _Unusable(setup.label, setup.context_tokens, 'Choose another with "soulchain model use".')
    elif not extras.is_installed(provider.extra):
        yield _Unusable(setup.label, setup.context_tokens, extras.advice(provider.extra))
    elif setup.provider == LOCAL:
        from soulchain.companion.models.embedded import open_embedded

        async with open_embedded(setup) as embedded:
            yield embedded
    else:
        from soulchain.companion.models.remote import open_remote

        async with open_remote(setup) as remote:
            yield remote
