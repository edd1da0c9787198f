"""Commands that only look: `status` and `token`."""

import sys

import click
import msgspec

from soulchain.base.formatting import count
from soulchain.client.backends import open_backend
from soulchain.client.overview import Overview
from soulchain.features.devices.cli import device_state, keeper_state, say_usage
from soulchain.features.folders.cli import describe_place
from soulchain.features.status.api import Problem
from soulchain.frontends.cli.options import json_option, soul_name, soul_option
from soulchain.frontends.cli.output import progress_bar, say, say_json, say_table, say_words
from soulchain.sync.home import Home

INVITATION_COLUMNS = 72
PROBLEMS_SHOWN_MAX = 20


def _open() -> Overview:
    progress = click.get_current_context().with_resource(progress_bar("Working"))
    return Overview(open_backend(Home.find(soul_name()), progress, is_hurried=True), progress)


@click.command()
@soul_option
@json_option
def status(as_json: bool) -> None:
    """Show the devices, what each lacks, conflicts and problems."""
    with _open() as soul:
        found, keepers, usage = soul.status(), soul.keepers(), soul.usage()
    if as_json:
        say_json(msgspec.to_builtins(found) | {"keepers": keepers, "usage": usage}, messages=["message"])
        return
    folder = f"{found.folder} ({count(found.files, 'file')})" if found.folder else "none: sealed records only"
    node = "running" if found.is_running else 'not running: run "soulchain start"'
    if usage:
        say_usage(usage)
    elif len(found.folders) <= 1:
        say(f"Folder   {folder}")
    say(f"Node     {node}" + (f", {count(found.pending, 'change')} to go" if found.pending else ""))
    say(f"Peer id  {found.peer_id}")
    say()
    if len(found.folders) > 1:
        say("Folders")
        say_table([[each.name, describe_place(each)] for each in found.folders])
        say()
    say("Devices")
    say_table([[device.name, device_state(device)] for device in found.devices])
    if keepers:
        say()
        say("Keepers")
        say_table([[keeper.name, keeper_state(keeper)] for keeper in keepers])
    if found.conflicts:
        say()
        say(f'{count(len(found.conflicts), "conflict")}: run "soulchain conflicts"')
    if found.proposals:
        say()
        say(f'{count(len(found.proposals), "proposal")}: run "soulchain approve"')
        shown = found.proposals[:PROBLEMS_SHOWN_MAX]
        say_table([[each.id, each.path, f"from {each.device}", each.summary] for each in shown])
    _say_list("Notices", found.notices)
    _say_list("Problems", found.problems)


@click.command()
@click.option("--keeper", is_flag=True, help="Show a keeper's credential instead, which can neither read nor write.")
@click.option("--invite", is_flag=True, help="Show an invitation, which also holds addresses for the first meeting.")
@soul_option
@json_option
def token(keeper: bool, invite: bool, as_json: bool) -> None:
    """Show the 16 words, to add a device."""
    with _open() as soul:
        text = soul.invitation(keeper=keeper) if invite else soul.keeper_credential() if keeper else soul.token()
    if as_json:
        say_json({"token": text})
    elif invite:
        for at in range(0, len(text), INVITATION_COLUMNS):  # a terminal takes no pasted line of over 1,024 letters
            say(text[at : at + INVITATION_COLUMNS])
        if sys.stdout.isatty():
            say()
            say(f"This holds the {'credential' if keeper else '16 words'}, so show it to nobody.")
            say('On the other machine, run "soulchain join" and paste those lines.')
    elif not keeper:
        say_words(text)
    else:
        say(text)
        if sys.stdout.isatty():
            say()
            say('On the server, run "soulchain join" and paste that line.')


def _say_list(title: str, items: list[Problem]) -> None:
    if not items:
        return
    say()
    say(title)
    for item in items[:PROBLEMS_SHOWN_MAX]:
        say(f"  {item.path}: {item.message}" if item.path else f"  {item.message}")
    if (hidden := len(items) - PROBLEMS_SHOWN_MAX) > 0:
        say(f'  and {hidden:,} more, which "soulchain status --json" lists')
