"""Preparing a model in a terminal, which asks for its key."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from soulchain.companion.models.faults import WrongKeyError
from soulchain.companion.models.preparing import checked, fetched, summary_of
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
    provider, _ = choosing.split(model)
    choosing.check_limits(daily_tokens, context_tokens)
    model = model if url else fetched(model, lambda line: click.echo(printable(line), err=True))
    setup = choosing.setup_for(model, present, url=url, daily_tokens=daily_tokens, context_tokens=context_tokens)
    if PROVIDERS[provider].is_hosted and not setup.key and sys.stdin.isatty():
        setup = _with_typed_key(setup)
    found = checked(setup, is_context_chosen=context_tokens is not None)
    if isinstance(found.failure, WrongKeyError) and sys.stdin.isatty():
        click.echo("The server refused that key." if setup.key else "The server needs a key.", err=True)
        found = checked(_with_typed_key(setup), is_context_chosen=context_tokens is not None)
    for warning in filter(None, [found.failure, *found.warnings]):
        click.echo(f"Warning: {printable(hinted(str(warning)))}", err=True)
    return found.setup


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
    return summary_of(setup)


def _with_typed_key(setup: ModelSetup) -> ModelSetup:
    instead = " (Enter keeps it)" if setup.key else " (Enter if it needs none)" if setup.url else ""
    question = f"The key for {printable(setup.url) or PROVIDERS[setup.provider].title}{instead}"
    typed = click.prompt(question, default="", show_default=False, hide_input=True, err=True)
    return replace(setup, key=choosing.valid_key(typed) or setup.key)
