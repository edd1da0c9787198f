"""Commands about who holds the soul: `quota`, `bundle`, `rotate`, and `devices rename` and `retire`."""

import re
import sys

import click

from soulchain.cli.output import (
    count,
    json_option,
    open_soul,
    progress_bar,
    say,
    say_json,
    say_table,
    soul_name,
    soul_option,
)
from soulchain.custody.report import Usage
from soulchain.errors import UserError
from soulchain.soul import Soul

WORDS_PER_ROW = 4

_UNITS = {"TB": 10**12, "GB": 10**9, "MB": 10**6, "kB": 10**3}


class _Size(click.ParamType):  # type: ignore[type-arg]  # generic only in recent releases of click
    name = "size"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not (found := re.fullmatch(r"(\d{1,16}(?:\.\d+)?) ?([kmgt])(i?)b?", str(value).strip().lower())):
            self.fail(f"{value!r} is not a size. Write it like 500MB or 20GB.", param, ctx)
        return int(float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1))


SIZE = _Size()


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
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--drop-unreadable", is_flag=True, help="Go on without records that this release cannot read.")
@soul_option
@json_option
def rotate(yes: bool, drop_unreadable: bool, as_json: bool) -> None:
    """Make a new token, to shut out a lost device. Stop the node first."""
    if not yes and sys.stdin.isatty():
        click.confirm("Every other device will have to join again, with new words. Go on?", abort=True, err=True)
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
    say('Then retire the lost device with "soulchain devices retire", and give each keeper a new credential.')


@click.command()
@click.argument("device")
@click.argument("name")
@soul_option
@json_option
def rename(device: str, name: str, as_json: bool) -> None:
    """Give a device, by its name or id, another name."""
    with open_soul() as soul:
        former = soul.rename_device(device, name)
    say_json({"was": former, "name": name.strip()}) if _wants_json(as_json) else say(f"{former} is now {name.strip()}.")


@click.command()
@click.argument("device")
@soul_option
@json_option
def retire(device: str, as_json: bool) -> None:
    """Stop dialling a device and waiting for it. This revokes nothing."""
    with open_soul() as soul:
        name = soul.retire_device(device)
    if _wants_json(as_json):
        say_json({"retired": name})
    else:
        say(f'Retired {name}. If it has the token it can still read and write: "soulchain rotate" shuts it out.')


def say_words(words: str) -> None:
    """Numbered for copying by hand. `join` reads this form too, so the output can be piped into it."""
    cells = [f"{number:2}. {word}" for number, word in enumerate(words.split(), 1)]
    say_table([cells[at : at + WORDS_PER_ROW] for at in range(0, len(cells), WORDS_PER_ROW)])


def say_usage(usage: Usage) -> None:
    room = f"{size_text(usage.used_bytes)} of {size_text(usage.quota_bytes)}"
    say(f"Keeper   {count(usage.records, 'sealed record')}, {room}")


def size_text(size_bytes: int) -> str:
    unit, unit_bytes = next((each for each in _UNITS.items() if size_bytes >= each[1]), ("bytes", 1))
    return f"{round(size_bytes / unit_bytes, 1):g} {unit}"


def _wants_json(as_json: bool) -> bool:
    """The option may also stand before the subcommand."""
    return as_json or bool(click.get_current_context().meta.get("as_json"))


COMMANDS = (quota, bundle, rotate)
