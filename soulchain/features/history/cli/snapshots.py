"""Commands that keep a state of the soul, or branch from it: `snapshot`, `fork` and `pull`."""

from pathlib import Path
from typing import TextIO

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, local_time, some_of
from soulchain.client.soul import Soul
from soulchain.features.history.api import Snapshot
from soulchain.features.history.cli.changes import say_differences
from soulchain.frontends.cli.options import (
    folder_option,
    json_option,
    open_soul,
    soul_option,
    yes_option,
)
from soulchain.frontends.cli.output import confirm, say, say_json, say_text, say_words


@click.command()
@click.argument("words", metavar="NAME | list | diff NAME [NAME] | delete NAME", nargs=-1)
@click.option("-m", "--message", default="", metavar="WHY")
@click.option("--changelog", type=click.File(encoding="utf-8-sig", errors="replace"), help="A file to keep with it.")
@click.option("--score", "scores", metavar="NAME=NUMBER", multiple=True, help="An evaluation's result to keep with it.")
@yes_option
@soul_option
@json_option
def snapshot(
    words: tuple[str, ...], message: str, changelog: TextIO | None, scores: tuple[str, ...], yes: bool, as_json: bool
) -> None:
    """Keep the soul as it is now, for good. Or list, compare or delete snapshots."""
    match words:
        case () | ("list",):
            with open_soul() as soul:
                _list(soul.snapshots(), as_json)
        case ("diff", name, *other) if len(other) < 2:
            with open_soul() as soul:
                say_differences(soul.diff(snapshot=name, until_snapshot=next(iter(other), None)), as_json)
        case ("delete", name):
            if not yes:
                confirm(f"Delete the snapshot {name} on every device?")
            with open_soul() as soul:
                soul.delete_snapshot(name)
            say_json({"deleted": name}) if as_json else say(f"Deleted the snapshot {name}.")
        case (name,) if name not in ("diff", "delete"):
            numbers = dict(map(_score, scores))
            with open_soul() as soul:
                made = soul.snapshot(name, message, changelog=changelog.read() if changelog else "", scores=numbers)
            say_json(made) if as_json else say(f"Kept {count(made.files, 'file')} as the snapshot {name}.")
        case _:
            raise click.UsageError("Give a new snapshot's name, or: list, diff NAME [NAME], delete NAME.")


@click.command()
@click.argument("name")
@click.argument("directory", metavar="FOLDER", type=click.Path(path_type=Path))
@click.option("--snapshot", metavar="NAME", help="Start from this snapshot rather than from now.")
@click.option(
    "--tiers",
    metavar="TIER,…",
    help="Take only these: core, episodic, semantic, procedural, emotional, personal, or none.",
)
@folder_option
@soul_option
@json_option
def fork(name: str, directory: Path, snapshot: str | None, tiers: str | None, as_json: bool) -> None:
    """Make a new soul from this one, with a token of its own."""
    chosen = None if tiers is None else [tier.strip() for tier in tiers.split(",") if tier.strip() != "none"]
    with open_soul() as soul, soul.fork(name, directory, snapshot=snapshot, tiers=chosen) as child:
        words, status, lineage = child.token(), child.status(), child.lineage()
        others = [each.name for each in soul.folders() if each.name != lineage[0].folder]
    if as_json:
        say_json({"soul": name, "token": words, "folder": status.folder, "files": status.files, "lineage": lineage})
        return
    if others:
        say(f"A fork takes one folder. This takes {lineage[0].folder}, and not {some_of(others)}.")
    say(f"Forked {count(status.files, 'file')} into {status.folder}. The new soul's token:")
    say_words(words)
    say(f'Use it with "--soul {name}", as in: soulchain start --soul {name}')


@click.command()
@click.option(
    "--parent", metavar="NAME", help="The parent's name on this device, if it is not what it was at the fork."
)
@soul_option
@json_option
def pull(parent: str | None, as_json: bool) -> None:
    """Add the parent's semantic memory and graph to a fork."""
    with open_soul() as soul:
        if not (lineage := soul.lineage()):
            raise UserError('This soul is no fork. Name one with "--soul NAME".')
        if (parent := parent or lineage[0].parent) == soul.status().soul:
            raise UserError('The parent has another name on this device. Give it with "--parent NAME".')
        with Soul.open(parent) as source:
            changed = soul.pull(source)
    say_json({"changed": changed}) if as_json else say(f"Took news from {parent} into {count(len(changed), 'file')}.")


def _score(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name, float(number)
    except ValueError:
        raise click.BadParameter(f"write it like recall=0.8, not {text!r}.", param_hint="--score") from None


def _list(snapshots: list[Snapshot], as_json: bool) -> None:
    if as_json:
        say_json({"snapshots": snapshots})
        return
    for each in snapshots:
        say(
            f"{each.name}  {local_time(each.time)}  {each.device}  {count(each.files, 'file')}  {each.message}".rstrip()
        )
        for line in [f"{name}: {score:g}" for name, score in each.scores.items()] + each.changelog.splitlines():
            say_text(f"  {line}")
    if not snapshots:
        say("No snapshots.")
