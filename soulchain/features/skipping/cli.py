"""`skip`, `unskip`, `skipped` and `fetch`."""

import os
from typing import TYPE_CHECKING, Any

import click

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import count, size_text, some_of
from soulchain.features.skipping.api import FETCH_TIMEOUT_S, Fetched, SkippedFile, Skipping
from soulchain.frontends.cli.options import SIZE, folder_option, json_option, open_soul, soul_option, soul_path
from soulchain.frontends.cli.output import say, say_json, say_table
from soulchain.frontends.cli.running import network_options, sync_once

if TYPE_CHECKING:
    from soulchain.client.soul import Soul

_STATES = {"skipped": "", "fetching": "being fetched", "leaving": "still here"}


@click.command()
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--over", type=SIZE, help="Skip every file that is larger than this, such as 20MB.")
@folder_option
@soul_option
@json_option
def skip(patterns: tuple[str, ...], over: int | None, as_json: bool) -> None:
    """Keep files off this device, to save room.

    A pattern is written as in .gitignore, such as videos/ or '*.mp4'. NAME:// is a whole folder.

    Other devices keep them. This hides nothing: whoever has the token can fetch them.
    """
    if not patterns and over is None:
        raise click.UsageError("Give a pattern, or --over SIZE.")
    with open_soul() as soul:
        found = soul.skip(*(_pattern(soul, each) for each in patterns), over_bytes=over)
    if as_json:
        say_json(found)
        return
    _say_rules(found)
    if leaving := _in_state(found, "leaving"):
        say(f"{_amount(leaving)} will leave this device, at the next sync with a device that skips nothing.")
        say("Do not delete them yourself: until they leave, that deletes them on every device.")


@click.command()
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--size", is_flag=True, help="Take back the size limit.")
@click.option("--all", "everything", is_flag=True, help="Take back every rule.")
@folder_option
@soul_option
@json_option
def unskip(patterns: tuple[str, ...], size: bool, everything: bool, as_json: bool) -> None:
    """Stop skipping files, so that they come to this device."""
    if not (patterns or size or everything):
        raise click.UsageError("Give a pattern, --size or --all.")
    with open_soul() as soul:
        found = soul.unskip(*(_pattern(soul, each) for each in patterns), size=size, everything=everything)
    if as_json:
        say_json(found)
        return
    _say_rules(found)
    if fetching := _in_state(found, "fetching"):
        say(f"{_amount(fetching)} will come with the next sync.")


@click.command()
@soul_option
@json_option
def skipped(as_json: bool) -> None:
    """List what this device skips."""
    with open_soul(hurry=True) as soul:
        found = soul.skipped()
    if as_json:
        say_json(found)
        return
    _say_rules(found)
    say_table([[each.path, size_text(each.size_bytes), _STATES[each.state]] for each in found.files])
    if found.snapshots:
        say(f"Snapshots that are not here: {', '.join(found.snapshots)}")


@click.command()
@click.argument("path", required=False)
@click.option("--snapshot", metavar="NAME", help="Fetch this snapshot, with all the files in it.")
@click.option("--give-up", is_flag=True, help="Stop waiting for files that no remaining device has.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=FETCH_TIMEOUT_S,
    help="Stop after this long with no device that has it.",
)
@network_options
@folder_option
@soul_option
@json_option
def fetch(path: str | None, snapshot: str | None, give_up: bool, timeout: float, as_json: bool, **chosen: Any) -> None:
    """Get a skipped file, or all under a directory. It then stays in sync here."""
    if [bool(path), bool(snapshot), give_up].count(True) != 1:
        raise click.UsageError("Give one of PATH, --snapshot and --give-up.")
    if give_up:
        with open_soul() as soul:
            dropped = soul.give_up_fetching()
        named = f" Given up: {some_of(dropped)}." if dropped else ""
        say_json({"given_up": dropped}) if as_json else say(f"This device no longer waits for any file.{named}")
        return

    def ask(soul: "Soul") -> Fetched:
        if snapshot:
            return soul.fetch_snapshot(snapshot, timeout_s=timeout)
        return soul.fetch(soul_path(soul, path or ""), timeout_s=timeout)

    with open_soul() as soul:
        found, is_running = ask(soul), soul.status().is_running
    if found.awaited and not is_running:
        sync_once(timeout, chosen, is_quiet=as_json)
        with open_soul() as soul:
            found = ask(soul)
    if found.awaited:
        raise UserError(
            f"No device in reach has {some_of(found.awaited)}. Start one that skips nothing, and it comes with the "
            "next sync."
        )
    say_json(found) if as_json else say(f"Here now: {some_of(found.arrived)}.")


def _pattern(soul: "Soul", typed: str) -> str:
    """A path on the disk stands for just that file or directory. Anything else is a pattern."""
    if not (os.path.isabs(typed) or typed in (".", "..") or typed.startswith(("~/", "./", "../"))):
        return typed
    folder, inner = soul_paths.split(soul_path(soul, typed))
    return soul_paths.whole(folder) + (inner and "/" + "".join(f"\\{c}" if c in "\\*?[" else c for c in inner))


def _say_rules(found: Skipping) -> None:
    rules = [*found.patterns, *([f"files over {size_text(found.over_bytes)}"] if found.over_bytes else [])]
    say(f"This device skips: {', '.join(rules)}" if rules else "This device skips nothing.")


def _in_state(found: Skipping, state: str) -> list[SkippedFile]:
    return [each for each in found.files if each.state == state]


def _amount(files: list[SkippedFile]) -> str:
    return f"{count(len(files), 'file')} ({size_text(sum(each.size_bytes for each in files))})"
