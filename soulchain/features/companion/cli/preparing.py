"""All that a model needs before a device can use it: its extra, its file, its key and a check that costs nothing."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from soulchain.companion import extras
from soulchain.companion.mind.model import ModelError
from soulchain.companion.models import hub, open_model
from soulchain.companion.models.faults import WrongKeyError
from soulchain.features.companion import choosing
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.choosing import DailyTokens
from soulchain.features.companion.providers import LOCAL, PROVIDERS
from soulchain.frontends.cli.output import hinted, printable

if TYPE_CHECKING:
    from soulchain.client.soul import Soul


def prepare(
    model: str,
    present: ModelSetup | None,
    *,
    url: str = "",
    daily_tokens: DailyTokens = None,
    context_tokens: int | None = None,
) -> ModelSetup:
    """A check that fails is only a warning, since the server may be off for now."""
    provider, name = choosing.split(model)
    choosing.check_limits(daily_tokens, context_tokens)
    if provider == LOCAL and not url and hub.is_on_hub(name or hub.DEFAULT):
        extras.require(PROVIDERS[LOCAL].extra)
        click.echo(f"Fetching {printable(name) or hub.DEFAULT_SUMMARY}.", err=True)
        model = f"{LOCAL}:{hub.download(name or hub.DEFAULT)}"
    setup = choosing.setup_for(model, present, url=url, daily_tokens=daily_tokens, context_tokens=context_tokens)
    if PROVIDERS[provider].is_hosted and not setup.key and sys.stdin.isatty():
        setup = _with_typed_key(setup)
    choosing.require_key(setup)
    extras.require(PROVIDERS[provider].extra)
    failure = _failure_of(setup)
    if isinstance(failure, WrongKeyError) and sys.stdin.isatty():
        click.echo("The server refused that key." if setup.key else "The server needs a key.", err=True)
        failure = _failure_of(setup := _with_typed_key(setup))
    if failure:
        _warn(str(failure))
    elif provider == "ollama":
        setup = _within_ollamas_context(setup, is_chosen=context_tokens is not None)
    if setup.url.startswith("http:") and not choosing.is_on_this_device(setup.url):
        _warn("This address is not HTTPS, so whoever is on the way can read the conversation, and any key.")
    return setup


def adopt(soul: "Soul", setup: ModelSetup) -> str:
    """Gives what to tell the user."""
    is_local = setup.provider == LOCAL
    soul.use_model(
        f"{LOCAL}:{setup.url}" if is_local else setup.label,
        url="" if is_local else setup.url,
        key=setup.key,
        daily_tokens=setup.daily_tokens or "unlimited",
        context_tokens=setup.context_tokens,
    )
    limit = f", for at most {setup.daily_tokens:,} tokens a day" if setup.daily_tokens else ""
    if is_local:
        return f"This device answers with {setup.label}{limit}. It runs here."
    receiver = setup.url or PROVIDERS[setup.provider].title
    return f"This device answers with {setup.label}{limit}. What you say, and what it recalls, goes to {receiver}."


def _with_typed_key(setup: ModelSetup) -> ModelSetup:
    instead = " (Enter keeps it)" if setup.key else " (Enter if it needs none)" if setup.url else ""
    question = f"The key for {printable(setup.url) or PROVIDERS[setup.provider].title}{instead}"
    typed = click.prompt(question, default="", show_default=False, hide_input=True, err=True)
    return replace(setup, key=choosing.valid_key(typed) or setup.key)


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


def _within_ollamas_context(setup: ModelSetup, is_chosen: bool) -> ModelSetup:
    from soulchain.companion.models import ollama

    usual, given = PROVIDERS["ollama"].context_tokens, ollama.context_tokens(setup.url, setup.name)
    if given and not is_chosen:
        return replace(setup, context_tokens=max(choosing.TOKENS_MIN, min(given, PROVIDERS["openai"].context_tokens)))
    if setup.context_tokens > (given or usual):
        _warn(
            f"Ollama {'gives' if given else 'may give'} this model only {given or usual} tokens, and drops the rest in "
            f"silence. See that it is started with OLLAMA_CONTEXT_LENGTH={setup.context_tokens}."
        )
    return setup


def _warn(text: str) -> None:
    click.echo(f"Warning: {printable(hinted(text))}", err=True)
