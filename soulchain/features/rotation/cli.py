"""`rotate`."""

import click

from soulchain.base.formatting import count
from soulchain.client.soul import Soul
from soulchain.frontends.cli.options import json_option, soul_name, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, progress_bar, say, say_json, say_words


@click.command()
@yes_option
@click.option("--drop-unreadable", is_flag=True, help="Go on without records that this release cannot read.")
@soul_option
@json_option
def rotate(yes: bool, drop_unreadable: bool, as_json: bool) -> None:
    """Make a new token, to shut out a lost device. Stop the node first."""
    if not yes:
        confirm("Every other device, phones too, will need the new words before it syncs again. Go on?")
    with progress_bar("Sealing") as progress:
        done = Soul.rotate(soul_name(), drop_unreadable=drop_unreadable, progress=progress)
    if as_json:
        say_json(done)
        return
    left_out = f", and left out {done.left_out:,} that cannot be read" if done.left_out else ""
    say(f"Sealed {count(done.records, 'record')} anew{left_out}. The soul's token is now:")
    say()
    say_words(done.token)
    say()
    say('Write these words down. On each device that stays, stop the node, run "soulchain join" and type them.')
    say('On each phone, tap "Enter new words" under Devices, and type them. Do not unpair: its unsent edits merge.')
    say('Then retire the lost device with "soulchain devices retire", and give each keeper a new credential.')
