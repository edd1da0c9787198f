"""`soulchain model`."""

import click

from soulchain.base.formatting import count
from soulchain.features.companion.api import Thinking
from soulchain.features.companion.choosing import DailyTokens
from soulchain.features.companion.cli.preparing import adopt, prepare
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json, say_table


@click.group(invoke_without_command=True)
@soul_option
@json_option
@click.pass_context
def model(context: click.Context, as_json: bool) -> None:
    """Show or choose the model that answers on this device."""
    if context.invoked_subcommand:
        return
    with open_soul(hurry=True) as soul:
        thinking = soul.thinking()
    if as_json:
        say_json(thinking)
    else:
        _show(thinking)


def _daily_tokens(context: click.Context, parameter: click.Parameter, given: str | None) -> DailyTokens:
    try:
        return None if given is None else "unlimited" if given == "unlimited" else int(given)
    except ValueError:
        raise click.BadParameter('Give a number of tokens, or "unlimited".') from None


@model.command()
@click.argument("name", metavar="PROVIDER:NAME")
@click.option("--url", default="", metavar="URL", help="The server's address, if it is not the usual one.")
@click.option(
    "--daily-tokens", metavar="N|unlimited", callback=_daily_tokens, help="The most that this device spends in a day."
)
@click.option("--context-tokens", type=int, metavar="N", help="The most that a prompt and its answer may hold.")
@soul_option
@json_option
def use(name: str, url: str, daily_tokens: DailyTokens, context_tokens: int | None, as_json: bool) -> None:
    """Give this device a model. The key comes from the provider's usual variable, or you are asked for it.

    \b
    local                    a model that runs here, downloaded once
    local:PATH               a .gguf file, or its folder
    local:OWNER/REPO[:Q8_0]  a GGUF from Hugging Face
    ollama:NAME, llamacpp:NAME, openai:NAME, anthropic:NAME, gemini:NAME
    """
    with open_soul(hurry=True) as soul:  # and closed again, so that a download keeps no other command waiting
        present = soul.model_setup()
    setup = prepare(name, present, url=url, daily_tokens=daily_tokens, context_tokens=context_tokens)
    with open_soul(hurry=True) as soul:
        summary = adopt(soul, setup)
        say_json(soul.thinking()) if as_json else say(summary)


@model.command()
@soul_option
def off() -> None:
    """Take this device's model away, with its key."""
    with open_soul(hurry=True) as soul:
        soul.drop_model()
    say("This device has no model now.")


@model.command()
@click.argument("device", required=False)
@click.option("--none", "is_none", is_flag=True, help="Prefer no device.")
@soul_option
def prefer(device: str | None, is_none: bool) -> None:
    """Let DEVICE answer whenever it is in reach."""
    if (device is None) != is_none:
        raise click.UsageError("Give either a device or --none.")
    with open_soul(hurry=True) as soul:
        soul.prefer_device(device)
        thinking = soul.thinking()
    if thinking.preferred is None:
        say("No device is preferred.")
    elif thinking.preferred in thinking.models:
        say(f"{thinking.preferred} answers whenever it is in reach.")
    else:
        say(f'{thinking.preferred} is preferred, but has no model yet. Run "soulchain model use" there.')


def _show(thinking: Thinking) -> None:
    if thinking.model:
        limit = f"of {thinking.daily_tokens:,} tokens" if thinking.daily_tokens else "tokens, with no limit,"
        say(f"This device has {thinking.model}.")
        say(f"Today it has spent {thinking.tokens_today:,} {limit} in {count(thinking.calls_today, 'call')}.")
    else:
        say('This device has no model. Give it one with "soulchain model use", or let "soulchain chat" offer one.')
    if not thinking.models:
        return
    roles = (("answers now", thinking.thinker), ("preferred", thinking.preferred))
    say()
    say_table(
        [[name, its, ", ".join(role for role, who in roles if who == name)] for name, its in thinking.models.items()]
    )
    if not thinking.thinker:
        say()
        say("No device answers now. One does while its node runs, and is in reach of this device's.")
