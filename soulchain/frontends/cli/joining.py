"""Commands that give this device a soul or a folder: `init`, `join` and `attach`."""

import os
import re
import sys
from pathlib import Path

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, size_text
from soulchain.base.jobs import finish
from soulchain.base.secret_variables import PASSPHRASE_VARIABLE
from soulchain.base.text import as_saved
from soulchain.client.overview import Overview
from soulchain.features.ignored.cli import describe_folder, describe_left_out
from soulchain.frontends.cli.options import (
    SIZE,
    default_folder,
    json_option,
    name_option,
    named_folder,
    soul_name,
    soul_option,
)
from soulchain.frontends.cli.output import present_token, progress_bar, say, say_json
from soulchain.net.invitation import PREFIX, is_cut_short, is_invitation, parse_invitation, read_any
from soulchain.sync.home import Home
from soulchain.system.console import has_typeahead
from soulchain_protocol.credential import is_credential
from soulchain_protocol.keys import Access
from soulchain_protocol.token import WORD_COUNT

WORDS_NOT_A_PATH = 8
PASTE_PAUSE_S = 0.1

passphrase_option = click.option("--passphrase", is_flag=True, help="Keep the token under a passphrase here.")


@click.command()
@click.argument("folder", required=False)
@name_option
@passphrase_option
@click.option("--dry-run", is_flag=True, help="List what would sync and what would not, and change nothing.")
@soul_option
@json_option
def init(folder: str | None, name: str | None, passphrase: bool, dry_run: bool, as_json: bool) -> None:
    """Create a soul from a folder (default: ~/soul), and show its token."""
    from soulchain.frontends.cli.preview import left_out_of, show_preview
    from soulchain.node import enrol

    path = named_folder(folder) or default_folder()
    if dry_run:
        show_preview(*enrol.preview(Home.find(soul_name()), path, name), as_json=as_json)
        return
    secret = new_passphrase() if passphrase else None
    with enrol.create(Home.find(soul_name()), path, name, secret) as open_store:
        open_store.is_hurried = True
        open_store.settle()
        words, status = open_store.member.token.words, open_store.assembly.reporter.status()
        unread = open_store.member.mounts.unread
        found = finish(open_store.member.ignoring.survey())
    files = status.files + unread
    if as_json:
        made = {"token": words, "folder": status.folder, "files": files, "unread": unread, "peer_id": status.peer_id}
        say_json(made | {"ignored": left_out_of(found)})
        return
    say(f"Created a soul from {status.folder} ({count(files, 'file')}).")
    if unread:
        say(f"{unread:,} of them are not read yet. The node reads them as it syncs.")
    for line in describe_left_out(found.left_out):
        say(line)
    present_token(words)
    if status.problems:
        say(f'{count(len(status.problems), "problem")}: run "soulchain status".')
    say('Run "soulchain start" here to begin syncing.')


@click.command()
@click.argument("arguments", metavar="[FOLDER]", nargs=-1)
@name_option
@passphrase_option
@click.option("--old-words", is_flag=True, help="The words are from the Node.js soul-chain, and have no checksum.")
@click.option("--rotated", is_flag=True, help="The words are of this same soul, rotated more than once.")
@click.option("--quota", type=SIZE, help="For a keeper: how much it may store, such as 500MB. Default: 10GB.")
@soul_option
@json_option
def join(
    arguments: tuple[str, ...],
    name: str | None,
    passphrase: bool,
    old_words: bool,
    rotated: bool,
    quota: int | None,
    as_json: bool,
) -> None:
    """Join a soul with its 16 words or an invitation, from a prompt or standard input.

    What the folder holds is merged. With no folder, this device keeps only sealed records. With a keeper's
    credential in place of the words, it becomes a keeper.
    """
    from soulchain.node import enrol
    from soulchain.sync import keeper_store, store_switch

    home, (folder, words) = Home.find(soul_name()), folder_and_words(arguments)
    path = named_folder(folder) or (default_folder() if words and not home.has_soul else None)
    words = words or read_words(", or paste an invitation or a keeper's credential")
    if old_words and not is_invitation(words):
        from soulchain.features.legacy.soul_chain import upgraded_token

        words = upgraded_token(words).words
    if is_credential(words) or (is_invitation(words) and isinstance(parse_invitation(words).key, Access)):
        path = Path(folder) if folder else None  # $SOUL_PATH is not meant for a keeper
        keeper_store.check_quota(keeper_store.DEFAULT_QUOTA_BYTES if quota is None else quota)
    elif quota is not None:
        raise click.UsageError("--quota goes with a keeper's credential.")
    token, secret = enrol.token_from(words, path), new_passphrase() if passphrase else None
    with Overview(open_store := enrol.join(home, token, path, name, secret, is_rotated=rotated)) as soul:
        with progress_bar("Reading") as progress:
            open_store.settle(progress)
        if quota is not None:
            soul.set_quota(quota)
        status, usage, is_moving = (
            soul.status(),
            soul.usage(),
            store_switch.is_migration_due(open_store.core.local_state),
        )
        about_folder = [] if as_json else describe_folder(open_store)
    if as_json:
        say_json({"folder": status.folder, "device": status.device, "peer_id": status.peer_id, "usage": usage})
    elif usage:
        say(f"Joined as a keeper, which stores up to {size_text(usage.quota_bytes)} and cannot read any of it.")
        say('Run "soulchain start" to begin.')
    elif is_moving:
        say('Took the new words. Run "soulchain start": the folder and unsynced edits follow after the first sync.')
    else:
        where = f"with the folder {status.folder}" if status.folder else "with no folder: it keeps only sealed records"
        say(f'Joined as "{status.device}", {where}. Run "soulchain start" to begin syncing.')
        for line in about_folder:
            say(line)


@click.command()
@click.argument("folder")
@soul_option
@json_option
def attach(folder: str, as_json: bool) -> None:
    """Mirror the soul to another folder, merging what it holds."""
    from soulchain.node.open_store import OpenStore
    from soulchain.sync import attaching

    home = Home.find(soul_name())
    home.require_soul()
    with OpenStore(home, home.lock()) as open_store, progress_bar("Merging") as progress:
        attaching.attach(open_store.member, Path(folder))
        open_store.settle(progress)
        status, about_folder = open_store.assembly.reporter.status(), [] if as_json else describe_folder(open_store)
    if as_json:
        say_json({"folder": status.folder, "files": status.files})
    else:
        say(f"The soul's folder is now {status.folder} ({count(status.files, 'file')}).")
        for line in about_folder:
            say(line)


def folder_and_words(arguments: tuple[str, ...]) -> tuple[str | None, str | None]:
    """The older tool took the words as arguments, so they are accepted there, though never asked for."""
    if any(map(is_credential, arguments)):
        raise click.UsageError("Others can read a command's arguments. Give the credential at the prompt instead.")
    if any(each.lower().lstrip().startswith(PREFIX) and not os.path.isdir(each) for each in arguments):
        raise click.UsageError("Others can read a command's arguments. Give the invitation at the prompt instead.")
    folder = None
    if arguments and (os.sep in arguments[0] or len(arguments) in (2, WORD_COUNT + 1) or os.path.isdir(arguments[0])):
        folder, arguments = arguments[0], arguments[1:]
    words = " ".join(arguments)
    if len(words.replace(",", " ").split()) >= WORDS_NOT_A_PATH:
        return folder, words
    if len(arguments) > (0 if folder else 1):
        raise click.UsageError("Give one folder. The words are asked for next.")
    return folder or words or None, None


def read_words(alternatives: str = "") -> str:
    if not sys.stdin.isatty():
        return as_saved(sys.stdin.buffer.read(1 << 16), errors="replace")
    click.echo(f"Type the {WORD_COUNT} words, on one line or several{alternatives}:", err=True)
    typed = ""
    while len(re.findall(r"[^\W\d_]+", typed)) < WORD_COUNT and (line := sys.stdin.readline()).strip():
        if is_credential(typed := typed + line) or is_invitation(typed):
            break
    pasted = typed + _rest_of_paste()
    blank_lines = 0  # a paste can have one after each line, and two in a row are the user's
    while is_invitation(pasted) and is_cut_short(pasted) and blank_lines < 2 and (line := sys.stdin.readline()):
        pasted, blank_lines = pasted + line + _rest_of_paste(), 0 if line.strip() else blank_lines + 1
    return typed if pasted == typed or _is_whole(typed) else pasted


def _is_whole(typed: str) -> bool:
    try:
        return bool(read_any(typed))
    except UserError:
        return False


def _rest_of_paste() -> str:
    """What we left unread, the shell would run and keep in its history."""
    rest = ""
    while has_typeahead(PASTE_PAUSE_S) and (line := sys.stdin.readline()):
        rest += line
    return rest


def new_passphrase() -> str:
    if passphrase := os.environ.get(PASSPHRASE_VARIABLE):
        return passphrase
    if not sys.stdin.isatty():
        raise UserError("There is no terminal to ask for a passphrase. Set SOULCHAIN_PASSPHRASE.")
    return str(click.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True))
