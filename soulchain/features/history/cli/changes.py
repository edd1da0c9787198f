"""Commands that look back and go back: `log`, `diff`, `blame` and `restore`."""

import shlex

import click

from soulchain.base.formatting import count, local_time
from soulchain.base.soul_paths import whole
from soulchain.client.soul import Soul
from soulchain.features.history.api import Difference, Restoration
from soulchain.frontends.cli.options import (
    folder_name,
    folder_option,
    json_option,
    open_soul,
    soul_option,
    soul_path,
    working_folder_name,
    yes_option,
)
from soulchain.frontends.cli.output import confirm, say, say_json, say_patch, say_table

FILES_SHOWN_MAX = 20

_all_option = click.option("--all", "is_all", is_flag=True, help="Every folder, even if this is run inside one.")


@click.command()
@click.argument("path", required=False)
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many changes.")
@_all_option
@folder_option
@soul_option
@json_option
def log(path: str | None, is_all: bool, limit: int, as_json: bool) -> None:
    """Show who changed what, and when."""
    with open_soul() as soul:
        changes = soul.log(_scope(soul, path, is_all), limit)
    if as_json:
        say_json({"changes": changes})
    else:
        say_table([[c.id, local_time(c.time), c.device, c.action, f"+{c.added} -{c.removed}", c.path] for c in changes])


@click.command()
@click.argument("path", required=False)
@click.option(
    "--since", "--at", metavar="TIME", help="From this time or change. Default: just before the latest change."
)
@click.option("--until", metavar="TIME", help="Up to this time or change. Default: now.")
@click.option("--snapshot", metavar="NAME", help="From this snapshot.")
@_all_option
@folder_option
@soul_option
@json_option
def diff(
    path: str | None, is_all: bool, since: str | None, until: str | None, snapshot: str | None, as_json: bool
) -> None:
    """Show how files have changed."""
    if until and not (since or snapshot):
        raise click.UsageError("--until needs --since or --snapshot.")
    with open_soul() as soul:
        say_differences(soul.diff(_scope(soul, path, is_all), since=since, until=until, snapshot=snapshot), as_json)


@click.command()
@click.argument("path")
@folder_option
@soul_option
@json_option
def blame(path: str, as_json: bool) -> None:
    """Show which device wrote each line of a file."""
    with open_soul() as soul:
        lines = soul.blame(soul_path(soul, path))
    if as_json:
        say_json({"lines": lines})
    else:
        say_table(
            [
                [n.change, local_time(n.time), n.device or "(earlier)", str(n.number), n.text.expandtabs(4)]
                for n in lines
            ]
        )


@click.command()
@click.argument("path", required=False)
@click.option("--at", metavar="TIME", help='Such as 2026-03-02T18:00, "2 hours ago" or a change\'s id.')
@click.option("--snapshot", metavar="NAME")
@yes_option
@_all_option
@folder_option
@soul_option
@json_option
def restore(path: str | None, is_all: bool, at: str | None, snapshot: str | None, yes: bool, as_json: bool) -> None:
    """Bring back a file, a folder or the whole soul as it was."""
    if (at is None) == (snapshot is None):
        raise click.UsageError("Give either --at or --snapshot.")
    if not yes:
        with open_soul() as soul:
            plan = soul.restore(_scope(soul, path, is_all), at=at, snapshot=snapshot, preview=True)
        if path is None or plan.deleted or len(plan.changed) > 1:
            if not as_json:
                _say_restoration(plan)
            confirm("Restore these?")
    with open_soul() as soul:
        scope, has_several = _scope(soul, path, is_all), len(soul.folders()) > 1
        done = soul.restore(scope, at=at, snapshot=snapshot)
    if as_json:
        say_json(done)
        return
    _say_restoration(done)
    if done.changed or done.deleted:
        undo_at = done.undo_at.astimezone().isoformat(timespec="milliseconds")
        what = f"{shlex.quote(scope)} " if scope else "--all " if has_several else ""
        say(f"To undo this, run: soulchain restore {what}--at {undo_at}")


def say_differences(differences: list[Difference], as_json: bool) -> None:
    if as_json:
        say_json({"differences": differences})
        return
    for each in differences:
        say_patch(each.patch or f"{each.path} was {each.action}, in a way that lines do not show.")
    if not differences:
        say("No differences.")


def _scope(soul: Soul, path: str | None, is_all: bool) -> str:
    """A path that means the same wherever it is used. Empty for the whole soul."""
    if is_all and (path or folder_name()):
        raise click.UsageError("--all goes with neither a PATH nor --folder.")
    if path:
        return soul_path(soul, path)
    folder = None if is_all else folder_name() or working_folder_name(soul)
    return whole(folder) if folder else ""


def _say_restoration(found: Restoration) -> None:
    restored, deleted = ("Restored", "Deleted") if found.is_done else ("Would restore", "Would delete")
    too_old = "Left alone, since history does not reach that far:"
    for verb, paths in ((restored, found.changed), (deleted, found.deleted), (too_old, found.unreachable)):
        if paths:
            say(f"{verb} {count(len(paths), 'file')}")
            say_table([[path] for path in paths[:FILES_SHOWN_MAX]] + [["..."]] * (len(paths) > FILES_SHOWN_MAX))
    if not found.changed and not found.deleted:
        say("Nothing differs from then.")
