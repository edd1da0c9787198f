"""From a device's setup to a model that is ready to be called."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import NoReturn, Protocol

from soulchain.companion import extras
from soulchain.companion.mind.model import Completion, Model, ModelError, ModelFault, OnText, Prompt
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
        raise ModelError(ModelFault.SETUP, f"{self.name} cannot be used. {self.reason}")


@asynccontextmanager
async def open_model(setup: ModelSetup) -> AsyncIterator[CheckableModel]:
    """It sends nothing, and does not fail: whatever is wrong with the setup, `complete` says."""
    async with AsyncExitStack() as stack:
        model: CheckableModel
        try:
            model = await stack.enter_async_context(_opener(setup))
        except ModelError as error:
            model = _Unusable(setup.label, setup.context_tokens, str(error))
        yield model


def _opener(setup: ModelSetup) -> AbstractAsyncContextManager[CheckableModel]:
    if not (provider := PROVIDERS.get(setup.provider)):
        raise ModelError(ModelFault.SETUP, 'Choose another with "soulchain model use".')
    if not extras.is_installed(provider.extra):
        raise ModelError(ModelFault.SETUP, f"{extras.advice(provider.extra)}, and then restart the node.")
    if setup.provider == LOCAL:
        from soulchain.companion.models.embedded import open_embedded

        return open_embedded(setup)
    from soulchain.companion.models.remote import open_remote

    return open_remote(setup)
