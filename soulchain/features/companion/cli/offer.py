"""The models within reach of a device that has none. Until the user chooses, nothing is asked but an Ollama's list."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from soulchain.base.errors import UserError
from soulchain.companion.models import hub
from soulchain.companion.models.preparing import has_key_in_environment, ollama_models
from soulchain.features.companion import choosing
from soulchain.features.companion.cli.preparing import adopt, prepare
from soulchain.features.companion.providers import LOCAL, PROVIDERS
from soulchain.frontends.cli.output import hinted, printable

if TYPE_CHECKING:
    from soulchain.client.soul import Soul


@dataclass(frozen=True)
class _Option:
    summary: str
    model: str
    """Or its beginning, if there is a question for the rest."""
    question: str = ""
    suggestion: str = ""


def offer_model(soul: "Soul") -> bool:
    """On a terminal. Gives whether this device has a model now."""
    options = list(_options())
    _tell("The companion needs a model to speak with. Which one?")
    while True:
        for number, summary in enumerate([*(each.summary for each in options), "None for now"], 1):
            _tell(f"  {number}. {summary}")
        number = click.prompt("Choose", default=1, type=click.IntRange(1, len(options) + 1), err=True)
        if number > len(options):
            return False
        option = options[number - 1]
        rest = click.prompt(option.question, default=option.suggestion or None, err=True) if option.question else ""
        try:
            # A terminal puts quotes around a file that is dropped on it.
            _tell(adopt(soul, prepare(option.model + rest.strip().strip("'\""), soul.model_setup())))
        except UserError as error:
            _tell(str(error))
        else:
            return True


def _options() -> Iterator[_Option]:
    """The first, which Enter takes, never leaves this device."""
    url, names = ollama_models()
    is_here = choosing.is_on_this_device(url)
    place = "on this device" if is_here else f"at {url.removesuffix('/v1')}"
    found = [_Option(f"{name}, in the Ollama {place}", f"ollama:{name}") for name in names]
    download = _Option(f"{hub.DEFAULT_SUMMARY}. It runs on this device, and needs no account", LOCAL)
    yield from (*found, download) if is_here else (download, *found)
    yield _Option("A GGUF file that you have", f"{LOCAL}:", "The file, or its folder")
    for name, provider in PROVIDERS.items():
        if has_key_in_environment(name):
            summary = f"{provider.title}, with the key in {provider.key_variable}. It is paid, and sees what you say"
            yield _Option(summary, f"{name}:", "Which model", provider.suggestion)
    yield _Option("Another, such as a hosted one", "", f"PROVIDER:NAME ({', '.join(PROVIDERS)})")


def _tell(line: str) -> None:
    click.echo(printable(hinted(line)), err=True)
