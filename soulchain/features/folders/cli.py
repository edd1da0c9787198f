"""`folder` and its commands."""

import re
from typing import TYPE_CHECKING

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.base.paths import located
from soulchain.features.folders.api import SoulFolder
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from soulchain.client.soul import Soul


@click.group()
@soul_option
def folder() -> None:
    """Keep several folders under one token, and choose which this device mirrors."""


@folder.command("list")
@soul_option
@json_option
def list_folders(as_json: bool) -> None:
    """List the soul's folders, and where each is on this device."""
    with open_soul(hurry=True) as soul:
        found = soul.folders()
    if as_json:
        say_json({"folders": found})
        return
    say_table([[each.name, describe_place(each), each.origin] for each in found])
    if any(each.path is None for each in found):
        say('To mirror one here, run "soulchain folder attach NAME PATH".')


@folder.command()
@click.argument("path")
@click.option("--as", "name", metavar="NAME", help="What all devices call it. Default: the directory's name.")
@soul_option
@json_option
def add(path: str, name: str | None, as_json: bool) -> None:
    """Make a directory a further folder of the soul."""
    if name is None:
        name = re.sub(r"[^a-z0-9._-]+", "-", located(path).name.lower()).strip("._-")
        if not name:
            raise UserError(f'No name of a-z and digits can be made from {located(path)}. Give one with "--as NAME".')
    with open_soul() as soul:
        added = soul.add_folder(path, name)
        if as_json:
            say_json({"folder": added})
            return
        say(f'Added "{name}": {describe_place(added)}.')
        _say_what_is_left_out(soul, name)
    say(f'On each other device that is to have it, run "soulchain folder attach {name} PATH".')


@folder.command()
@click.argument("name")
@click.argument("path")
@soul_option
@json_option
def attach(name: str, path: str, as_json: bool) -> None:
    """Mirror one of the soul's folders here, merging what the directory holds."""
    with open_soul() as soul:
        attached = soul.attach_folder(name, path)
        if as_json:
            say_json({"folder": attached})
            return
        say(f'"{name}" is now in {describe_place(attached)}.')
        _say_what_is_left_out(soul, name)


@folder.command()
@click.argument("name")
@soul_option
@json_option
def detach(name: str, as_json: bool) -> None:
    """Stop mirroring a folder here. No file is deleted."""
    with open_soul() as soul:
        was = soul.detach_folder(name)
    if as_json:
        say_json({"detached": was})
    else:
        say(f'This device no longer mirrors "{name}". The files in {was.path} stay as they are, and so do the soul\'s.')


@folder.command()
@click.argument("name")
@soul_option
@json_option
def remove(name: str, as_json: bool) -> None:
    """Take a folder that holds no file off the soul's list."""
    with open_soul() as soul:
        soul.remove_folder(name)
    say_json({"removed": name}) if as_json else say(f'Removed "{name}".')


def describe_place(found: SoulFolder) -> str:
    return f"{found.path} ({count(found.files, 'file')})" if found.path else "not on this device"


def _say_what_is_left_out(soul: "Soul", name: str) -> None:
    from soulchain.features.ignored.cli import describe_left_out

    soul.use_folder(name)
    for line in describe_left_out({each.path: each.reason for each in soul.ignored()}):
        say(line)
    for problem in soul.status().problems:
        if problem.path == f"{name}://":
            say(problem.message)
