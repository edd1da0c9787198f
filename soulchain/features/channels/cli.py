"""`channel` and its commands."""

import sys
from typing import TYPE_CHECKING

import click

from soulchain.base.errors import UserError
from soulchain.features.channels.adding import BAN_WARNING, add_channel, refuse_second_link, telegram_link
from soulchain.features.channels.api import CODE_LIFETIME_S, SoulChannel
from soulchain.features.companion.api import ChannelSetup
from soulchain.frontends.cli.options import json_option, open_soul, soul_name, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, say, say_json, say_table, say_text

if TYPE_CHECKING:
    from pathlib import Path

    from soulchain.client.soul import Soul


@click.group(invoke_without_command=True)
@soul_option
@json_option
def channel(as_json: bool) -> None:
    """Talk to the companion through Telegram or WhatsApp. Alone, this lists the channels."""
    if click.get_current_context().invoked_subcommand:
        return
    with open_soul(hurry=True) as soul:
        found = soul.channels()
    if as_json:
        say_json({"channels": found})
        return
    if not found:
        say('There is no channel yet. Run "soulchain channel add telegram".')
    for each in found:
        say_text(f"{each.name}: {_describe_owner(each)}")
        say_table([[device, account] for device, account in each.accounts.items()])
        if not each.owner:
            say(f'For a new code, run "soulchain channel pair {each.name}".')


@channel.group()
@soul_option
def add() -> None:
    """Give this device a channel."""


@add.command()
@click.option("--url", default="", help="The address of a Bot API server of your own.")
@click.option("--delete-webhook", is_flag=True, help="Take the bot away from the service that has it now.")
@soul_option
@json_option
def telegram(url: str, delete_webhook: bool, as_json: bool) -> None:
    """Use a Telegram bot. Its token is asked for, or read from standard input."""
    import trio

    from soulchain.companion.channels.telegram.setup import bot_name

    _directory()
    if sys.stdin.isatty():
        click.echo("In Telegram, send /newbot to @BotFather. It answers with a token.", err=True)
        token = click.prompt("Token", hide_input=True, err=True)
    else:
        token = sys.stdin.readline()
    setup = ChannelSetup(url=url, secret=token.strip())
    bot = trio.run(bot_name, setup, delete_webhook)
    with open_soul(hurry=True) as soul:
        code = add_channel(soul, "telegram", f"@{bot}", setup)
        link = code and telegram_link(bot, code)
        if as_json:
            say_json({"code": code, "account": f"@{bot}", "link": link})
            return
        _say_added(soul, "telegram", code, f"to @{bot}, or open {link}")


@add.command()
@yes_option
@soul_option
def whatsapp(yes: bool) -> None:
    """Link this device to a WhatsApp account, which risks a ban of that account."""
    import trio

    from soulchain.companion.channels.whatsapp.linking import link
    from soulchain.companion.extras import require

    with open_soul(hurry=True) as soul:
        refuse_second_link(soul)
    say(BAN_WARNING)
    if not yes:
        confirm("Take that risk?")
    require("whatsapp")
    number = trio.run(link, _directory(), _show_qr)
    with open_soul(hurry=True) as soul:
        code = add_channel(soul, "whatsapp", number, ChannelSetup())
        _say_added(soul, "whatsapp", code, f"to {number}, from another account or in its chat with itself")


@channel.command()
@click.argument("name")
@yes_option
@soul_option
@json_option
def pair(name: str, yes: bool, as_json: bool) -> None:
    """Change a channel's owner, or replace a code that has expired."""
    with open_soul(hurry=True) as soul:
        has_owner = any(each.name == name and each.owner for each in soul.channels())
    if has_owner and not yes:
        confirm(f"The present owner on {name} will no longer be heard. Go on?")
    with open_soul(hurry=True) as soul:
        code = soul.pair_channel(name)
    if as_json:
        say_json({"code": code})
    else:
        _say_code(code, f"on {name}")


@channel.command()
@click.argument("name")
@soul_option
def remove(name: str) -> None:
    """Take a channel and its secrets off this device."""
    from soulchain.companion.channels.whatsapp.keys import erase_keys

    with open_soul(hurry=True) as soul:
        soul.remove_channel(name)
        others = [device for each in soul.channels() if each.name == name for device in each.accounts]
    if name == "whatsapp":
        erase_keys(_directory())
        say("On the phone, log this device out under Linked devices.")
    say_text(f"Removed {name} from this device." + f" It goes on from {', '.join(others)}." * bool(others))


def _directory() -> "Path":
    from soulchain.sync.home import Home

    (home := Home.find(soul_name())).require_soul()
    return home.directory


def _say_added(soul: "Soul", name: str, code: str | None, where: str) -> None:
    added = next(each for each in soul.channels() if each.name == name)
    if code:
        _say_code(code, where)
    else:
        say_text(f"Added {name}: {_describe_owner(added)}.")
    if len(accounts := set(added.accounts.values())) > 1:
        say_text(f"Your devices use {' and '.join(sorted(accounts))}, and only one is heard at a time. Use the same.")
    if not soul.status().is_running:
        say('Nothing is heard until the node runs. Run "soulchain start".')


def _say_code(code: str, where: str) -> None:
    say_text(f"Within {CODE_LIFETIME_S // 60} minutes, send this {where}")
    say(f"  /start {code}")
    say("Whoever sends it becomes the owner, and can read all that the companion knows.")


def _describe_owner(found: SoulChannel) -> str:
    if found.owner:
        return f"the owner is {found.owner.name or 'nameless'} ({found.owner.id})"
    return "a code waits for the owner" if found.has_code else "no owner"


def _show_qr(text: str) -> None:
    from soulchain.features.phone.codes import qr_lines

    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        raise UserError("This terminal cannot show a QR code. Use one that is set to UTF-8.")
    click.clear()
    say("On the phone, open WhatsApp's Linked devices, and scan this:")
    for line in qr_lines(text):
        click.echo(click.style(line, fg=(255, 255, 255), bg=(0, 0, 0)))
