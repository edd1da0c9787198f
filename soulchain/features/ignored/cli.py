"""`ignored`, and what the commands that take a folder say about it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from soulchain.base.formatting import count, size_text, some_of
from soulchain.base.jobs import finish
from soulchain.base.soul_paths import MAIN, in_full, inner_of
from soulchain.frontends.cli.options import folder_option, json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from soulchain.node.open_store import OpenStore

ADDITIONS_SHOWN = 20


@click.command()
@folder_option
@soul_option
@json_option
def ignored(as_json: bool) -> None:
    """List what this device does not sync, and why."""
    with open_soul(hurry=True) as soul:
        entries, has_several = soul.ignored(), len(soul.folders()) > 1
    if as_json:
        say_json({"ignored": entries})
        return
    from soulchain.sync.ignoring import ERASING, erasing_command

    say("This device leaves out:" if entries else "Nothing is left out.")
    say_table([[each.path, each.reason] for each in entries])
    if any(each.reason in ("code", "not memory") for each in entries):
        say('To sync code or more than memory, list it in ".soulallow" on each device that is to have it.')
    if held := [each.path for each in entries if each.is_in_soul]:
        say(f"The soul already holds some of these. {ERASING}")
        for path in held:
            say(f"  {erasing_command(in_full(path) if has_several else path)}")


def describe_folder(open_store: "OpenStore") -> list[str]:
    """What a folder that has just been attached will bring into the soul, and what is left out of it."""
    from soulchain.sync.folder.identity import FIRST_RUN
    from soulchain.sync.folder.marker import awaits_history

    if not open_store.disk:
        return []
    found, lines = finish(open_store.member.ignoring.survey(MAIN)), []
    if found.taken and awaits_history(open_store.member.local_state):
        lines += _additions(found.taken)
        if FIRST_RUN in found.left_out:
            lines.append(f"Delete {FIRST_RUN} here, or this agent will begin by choosing a new identity.")
    return lines + describe_left_out(found.left_out)


def describe_left_out(reasons: Mapping[str, str]) -> list[str]:
    from soulchain.sync.folder.ignore import Reason
    from soulchain.sync.folder.paths import MARKER

    found = {inner_of(path): why for path, why in reasons.items() if inner_of(path) != MARKER}
    decided = (why for why in Reason if why is not Reason.UNDECIDED)
    by_reason = {why: sorted(path for path, each in found.items() if each == why) for why in decided}
    lines = [f"  {why}: {some_of(paths)}" for why, paths in by_reason.items() if paths]
    return ['Left out, and kept on this device (see "soulchain ignored"):', *lines] if lines else []


def _additions(sizes: dict[str, int]) -> list[str]:
    from soulchain.sync.folder.identity import is_identity

    paths = sorted(sizes, key=lambda path: (not is_identity(path), path.count("/"), path))
    rest, total = len(paths) - ADDITIONS_SHOWN, size_text(sum(sizes.values()))
    return [
        f"The first sync adds to the soul what is new in {count(len(paths), 'file')} ({total}):",
        *(f"  {path}" for path in paths[:ADDITIONS_SHOWN]),
        *[f"  and {rest:,} more"] * (rest > 0),
        "An identity file that is no copy of the soul's is not merged, but listed as a conflict.",
        "To keep a file out, move it away before the first sync.",
    ]
