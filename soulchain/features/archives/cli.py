"""`import` and `export`. A password is never an argument, because other users can read those."""

import os
import sys
from typing import TextIO

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.base.secret_variables import ARCHIVE_PASSWORD_VARIABLE
from soulchain.frontends.cli.options import (
    folder_option,
    json_option,
    open_soul,
    soul_option,
)
from soulchain.frontends.cli.output import progress_bar, say, say_json

_password_file_option = click.option(
    "--password-file",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    help="Take the password from this file's first line; - is standard input.",
)


@click.command("import")
@click.argument("file")
@_password_file_option
@click.option("--again", is_flag=True, help="Bring back what was deleted after an earlier import.")
@folder_option
@soul_option
@json_option
def import_(file: str, password_file: TextIO | None, again: bool, as_json: bool) -> None:
    """Add a soul-protocol .soul archive to the soul."""
    with open_soul() as soul, progress_bar("Decrypting") as progress:
        done = soul.import_archive(file, password=lambda: _password(password_file), again=again, progress=progress)
    if as_json:
        say_json(done)
        return
    if done.memories or done.graph_items or done.files:
        parts = count(done.memories, "memory file"), count(done.graph_items, "graph item")
        say(f"Imported {done.name}: {', '.join(parts)} and {count(done.files, 'other file')}.")
    else:
        say(f"Nothing in {done.name}'s archive is new.")
    if done.proposal:
        say(f'Its personality differs from this soul\'s. To take it, run "soulchain approve {done.proposal}".')
    if done.withheld:
        say(f"Left as you changed or deleted them: {count(done.withheld, 'item')}. --again brings back deleted ones.")
    if done.left_out:
        say(f"Left out as secret or ignored, so keep the archive if you need them: {', '.join(done.left_out)}")


@click.command()
@click.argument("file")
@click.option("--encrypt", is_flag=True, help=f"Ask for a password, or take it from {ARCHIVE_PASSWORD_VARIABLE}.")
@_password_file_option
@click.option("--name", default="Soul", show_default=True, help="The soul's name, if no import has given it one.")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@folder_option
@soul_option
@json_option
def export(file: str, encrypt: bool, password_file: TextIO | None, name: str, overwrite: bool, as_json: bool) -> None:
    """Write the memories and the graph as a soul-protocol .soul archive."""
    if os.path.lexists(file) and not overwrite:
        raise UserError(f"{file} exists. Choose another name, or add --overwrite.")
    is_secret = encrypt or password_file or os.environ.get(ARCHIVE_PASSWORD_VARIABLE)
    password = _password(password_file, is_new=True) if is_secret else None
    with open_soul() as soul:
        done = soul.export_archive(file, password=password, name=name, overwrite=overwrite)
    memories = "1 memory" if done.memories == 1 else f"{done.memories:,} memories"
    state = "encrypted" if done.is_encrypted else "not encrypted"
    say_json(done) if as_json else say(f"Wrote {file}: {done.name}, with {memories}, {state}.")


def _password(file: TextIO | None, *, is_new: bool = False) -> str:
    if file:
        return file.readline().rstrip("\r\n")
    if password := os.environ.get(ARCHIVE_PASSWORD_VARIABLE):
        return password
    if not sys.stdin.isatty():
        raise UserError(f"That needs a password. Use a terminal, --password-file or {ARCHIVE_PASSWORD_VARIABLE}.")
    return str(click.prompt("Password of the archive", hide_input=True, confirmation_prompt=is_new, err=True))
