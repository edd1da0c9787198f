"""Commands about who holds the soul: `quota`, `bundle` and `rotate`."""

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, size_text
from soulchain.client.soul import Soul
from soulchain.frontends.cli.options import SIZE, json_option, open_soul, soul_name, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, progress_bar, say, say_json, say_words
from soulchain.sync.keeper_reports import Usage


@click.command()
@click.argument("size", type=SIZE, required=False)
@soul_option
@json_option
def quota(size: int | None, as_json: bool) -> None:
    """On a keeper, show or set how much it may store."""
    with open_soul() as soul:
        if size is not None:
            soul.set_quota(size)
        if (usage := soul.usage()) is None:
            raise UserError("This node is a device, and only a keeper has a quota. Run this on the keeper.")
    say_json(usage) if as_json else say_usage(usage)


@click.group()
@soul_option
def bundle() -> None:
    """The sealed soul as one file, for a backup or a USB stick."""


@bundle.command()
@click.argument("file")
@soul_option
@json_option
def create(file: str, as_json: bool) -> None:
    """Write the soul to FILE. Only the 16 words open it."""
    with open_soul() as soul:
        made = soul.create_bundle(file)
    say_json(made) if as_json else say(f"Wrote {count(made.records, 'record')} to {file} ({size_text(made.size)}).")


@bundle.command()
@click.argument("file")
@soul_option
@json_option
def apply(file: str, as_json: bool) -> None:
    """Merge FILE into the soul, as a sync would."""
    with open_soul() as soul:
        done = soul.apply_bundle(file)
    say_json(done) if as_json else say(f"Applied {file}: {count(done.records, 'record')}, {done.new_records:,} new.")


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


def say_usage(usage: Usage) -> None:
    room = f"{size_text(usage.used_bytes)} of {size_text(usage.quota_bytes)}"
    say(f"Keeper   {count(usage.records, 'sealed record')}, {room}")
