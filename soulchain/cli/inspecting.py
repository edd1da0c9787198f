"""Commands that only look: `status`, `devices` and `token`."""

import click

from soulchain.cli.output import ago, count, json_option, open_soul, say, say_json, say_table, soul_option
from soulchain.reports import Device

PROBLEMS_SHOWN_MAX = 20
WORDS_PER_ROW = 4


@click.command()
@soul_option
@json_option
def status(as_json: bool) -> None:
    """Show the devices, what each lacks, conflicts and problems."""
    with open_soul() as soul:
        found = soul.status()
    if as_json:
        say_json(found)
        return
    folder = f"{found.folder} ({count(found.files, 'file')})" if found.folder else "none: sealed records only"
    node = "running" if found.is_running else 'not running: run "soulchain start"'
    say(f"Folder   {folder}")
    say(f"Node     {node}" + (f", {count(found.pending, 'change')} to go" if found.pending else ""))
    say(f"Peer id  {found.peer_id}")
    say()
    say("Devices")
    say_table([[device.name, _state(device)] for device in found.devices])
    if found.conflicts:
        say()
        say(f'{count(len(found.conflicts), "conflict")}: run "soulchain conflicts"')
    if found.problems:
        say()
        say("Problems")
        for problem in found.problems[:PROBLEMS_SHOWN_MAX]:
            say(f"  {problem.path}: {problem.message}" if problem.path else f"  {problem.message}")
        if (hidden := len(found.problems) - PROBLEMS_SHOWN_MAX) > 0:
            say(f'  and {hidden:,} more, which "soulchain status --json" lists')


@click.command()
@soul_option
@json_option
def devices(as_json: bool) -> None:
    """List the soul's devices, with their addresses."""
    with open_soul() as soul:
        found = soul.devices()
    if as_json:
        say_json({"devices": found})
        return
    for device in found:
        say(f"{device.name} ({device.id}): {_state(device)}")
        for address in device.addresses:
            say(f"  {address}/p2p/{device.peer_id}")


@click.command()
@soul_option
@json_option
def token(as_json: bool) -> None:
    """Show the 16 words, to add a device."""
    with open_soul() as soul:
        words = soul.token()
    if as_json:
        say_json({"token": words})
    else:
        say_words(words)


def say_words(words: str) -> None:
    """Numbered for copying by hand. `join` reads this form too, so the output can be piped into it."""
    cells = [f"{number:2}. {word}" for number, word in enumerate(words.split(), 1)]
    say_table([cells[at : at + WORDS_PER_ROW] for at in range(0, len(cells), WORDS_PER_ROW)])


def _state(device: Device) -> str:
    if device.is_this_device:
        return "this device"
    if device.is_connected:
        return "connected, up to date" if device.is_synced else f"connected, {count(device.lacks, 'change')} to go"
    if device.last_contact is None:
        return "never met directly"
    lacks = "up to date" if device.is_synced else f"may lack {count(device.lacks, 'change')}"
    return f"last seen {ago(device.last_contact)}, {lacks}"


COMMANDS = (status, devices, token)
