"""All that a model needs before a device can use it: its extra, its file and a check that costs nothing.

The terminal and the desktop app both go through these steps. Each asks for a key in its own way.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from soulchain.base.errors import UserError
from soulchain.companion import extras
from soulchain.companion.mind.model import ModelError
from soulchain.companion.models import hub
from soulchain.companion.models.opening import open_model
from soulchain.features.companion import choosing
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import LOCAL, PROVIDERS

_NOT_HTTPS = "This address is not HTTPS, so whoever is on the way can read the conversation, and any key."


@dataclass(frozen=True)
class CheckedModel:
    setup: ModelSetup
    failure: ModelError | None
    warnings: list[str]


def ollama_models() -> tuple[str, list[str]]:
    """The address of this device's Ollama, and its models if it runs."""
    from soulchain.companion.models import ollama

    url, names = "", list[str]()
    with suppress(UserError):
        names = ollama.chat_models(url := choosing.ollama_url())
    return url, names


def has_key_in_environment(provider: str) -> bool:
    """One that is meant for the provider's own service."""
    usual = PROVIDERS[provider]
    return usual.is_hosted and bool(os.environ.get(usual.key_variable)) and not choosing.redirection_of(provider)


def fetched(model: str, tell: Callable[[str], None], progress: hub.ByteProgress | None = None) -> str:
    """The model as `choosing` takes it. One from the hub is downloaded."""
    provider, name = choosing.split(model)
    if provider != LOCAL or not hub.is_on_hub(name or hub.DEFAULT):
        return model
    extras.require(PROVIDERS[LOCAL].extra)
    tell(f"Fetching {name or hub.DEFAULT_SUMMARY}.")
    return f"{LOCAL}:{hub.download(name or hub.DEFAULT, progress)}"


def checked(setup: ModelSetup, *, is_context_chosen: bool) -> CheckedModel:
    """Asks the server whether it takes the key and has the model, or loads the file once."""
    choosing.require_key(setup)
    extras.require(PROVIDERS[setup.provider].extra)
    warnings: list[str] = []
    if (failure := _failure_of(setup)) is None and setup.provider == "ollama":
        setup, warnings = _within_ollamas_context(setup, is_context_chosen)
    is_exposed = setup.url.startswith("http:") and not choosing.is_on_this_device(setup.url)
    return CheckedModel(setup, failure, warnings + [_NOT_HTTPS] * is_exposed)


def summary_of(setup: ModelSetup) -> str:
    limit = f", for at most {setup.daily_tokens:,} tokens a day" if setup.daily_tokens else ""
    if setup.provider == LOCAL:
        return f"This device answers with {setup.label}{limit}. It runs here."
    receiver = setup.url or PROVIDERS[setup.provider].title
    return f"This device answers with {setup.label}{limit}. What you say, and what it recalls, goes to {receiver}."


def _failure_of(setup: ModelSetup) -> ModelError | None:
    import trio  # slow to import, and showing the model needs none of it

    async def check() -> ModelError | None:
        async with open_model(setup) as model:
            try:
                await model.check()
            except ModelError as error:
                return error
        return None

    return trio.run(check)


def _within_ollamas_context(setup: ModelSetup, is_chosen: bool) -> tuple[ModelSetup, list[str]]:
    from soulchain.companion.models import ollama

    usual, given = PROVIDERS["ollama"].context_tokens, ollama.context_tokens(setup.url, setup.name)
    if given and not is_chosen:
        tokens = max(choosing.TOKENS_MIN, min(given, PROVIDERS["openai"].context_tokens))
        return replace(setup, context_tokens=tokens), []
    warning = (
        f"Ollama {'gives' if given else 'may give'} this model only {given or usual} tokens, and drops the rest in "
        f"silence. See that it is started with OLLAMA_CONTEXT_LENGTH={setup.context_tokens}."
    )
    return setup, [warning] * (setup.context_tokens > (given or usual))
