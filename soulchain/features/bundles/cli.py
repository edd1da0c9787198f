"""`bundle` and its commands."""

import click

from soulchain.base.formatting import count, size_text
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json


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
