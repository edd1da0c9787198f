"""Commands for what a merge cannot decide alone: `conflicts`, `undo` and `deletions`."""

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, local_time
from soulchain.features.files.api import Conflict
from soulchain.frontends.cli.options import folder_option, json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_file, say_json, say_text

LINES_SHOWN_MAX = 12
FILES_SHOWN_MAX = 20


@click.command()
@click.argument("conflict_id", metavar="[ID]", required=False)
@click.option("--keep", metavar="N|current", help="Resolve it: keep version N, or the file as it is now.")
@click.option("--show", metavar="N", type=int, help="Print the whole of version N.")
@soul_option
@json_option
def conflicts(conflict_id: str | None, keep: str | None, show: int | None, as_json: bool) -> None:
    """List conflicts, or resolve one."""
    if (keep is not None or show is not None) and not conflict_id:
        raise click.UsageError('Name a conflict. "soulchain conflicts" lists their ids.')
    if keep is not None and (show is not None or not (keep == "current" or keep.isdecimal())):
        raise click.UsageError('--keep takes a version\'s number or "current", and does not go with --show.')
    with open_soul() as soul:
        if conflict_id and show is not None:
            say_file(soul.conflict_version(conflict_id, show))
        elif conflict_id and keep is not None:
            soul.resolve(conflict_id, None if keep == "current" else int(keep))
            say_json({"resolved": conflict_id}) if as_json else say(f"Resolved {conflict_id}.")
        else:
            found = [conflict for conflict in soul.conflicts() if conflict_id in (None, conflict.id)]
            if conflict_id and not found:
                raise UserError(f'No conflict {conflict_id} is open. "soulchain conflicts" lists those that are.')
            say_json({"conflicts": found}) if as_json else _list(found)


@click.command()
@click.argument("guess_id", metavar="ID")
@soul_option
@json_option
def undo(guess_id: str, as_json: bool) -> None:
    """Reverse a guess about a save. "soulchain status" gives the ID."""
    with open_soul() as soul:
        path = soul.undo(guess_id)
    say_json({"undone": guess_id, "path": path}) if as_json else say(f"Reversed in {path}. Later edits stay.")


@click.command()
@click.option("--confirm", is_flag=True, help="Delete the files on every device.")
@click.option("--restore", is_flag=True, help="Bring the files back here.")
@folder_option
@soul_option
@json_option
def deletions(confirm: bool, restore: bool, as_json: bool) -> None:
    """Confirm or undo a mass deletion that is being held."""
    if confirm and restore:
        raise click.UsageError("Choose one of --confirm and --restore.")
    with open_soul() as soul:
        outcome = "deleted" if confirm else "restored" if restore else "held"
        paths = soul.confirm_deletions() if confirm else soul.restore_deletions() if restore else soul.held_deletions()
    if as_json:
        say_json({outcome: paths})
        return
    say(f"{count(len(paths), 'file')} {outcome}.")
    if paths and outcome == "held":
        for path in paths[:FILES_SHOWN_MAX]:
            say(f"  {path}")
        if len(paths) > FILES_SHOWN_MAX:
            say(f"  and {len(paths) - FILES_SHOWN_MAX:,} more")
        say('Run "soulchain deletions --restore" or "soulchain deletions --confirm".')


def _list(found: list[Conflict]) -> None:
    for conflict in found:
        say(f"{conflict.id}  {conflict.path}, {conflict.where}")
        for number, version in enumerate(conflict.versions, 1):
            say(f"  {number}. {version.device}, {local_time(version.time)}")
            lines = (
                [f"({count(version.size, 'byte')} of binary)"] if version.text is None else version.text.splitlines()
            )
            for line in lines[:LINES_SHOWN_MAX] or ["(nothing)"]:
                say_text(f"     {line.expandtabs(4)}")
            if len(lines) > LINES_SHOWN_MAX:
                say(f'     ... "soulchain conflicts {conflict.id} --show {number}" prints it all')
        say()
    say('Choose with "soulchain conflicts ID --keep N", or "--keep current".' if found else "No conflicts.")
