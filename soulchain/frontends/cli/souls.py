"""Commands about this device's souls as wholes: `souls` and `stop`."""

import os
from dataclasses import dataclass, field

import click

from soulchain.base.errors import UserError
from soulchain.base.hints import for_soul
from soulchain.base.secret_variables import PASSPHRASE_VARIABLE
from soulchain.base.soul_paths import MAIN
from soulchain.client.soul import Soul
from soulchain.frontends.cli.options import json_option, soul_name, soul_option
from soulchain.frontends.cli.output import say, say_json, say_table
from soulchain.frontends.cli.units import installed_units
from soulchain.node.stopping import is_running, stop_node
from soulchain.sync.home import Home


@dataclass(frozen=True)
class SoulSummary:
    name: str
    directory: str
    is_selected: bool
    is_running: bool
    is_keeper: bool | None = None
    folders: dict[str, str] = field(default_factory=dict)
    """The place of each folder that this device mirrors, by its name."""
    problem: str | None = None
    """Why no more is known."""


@click.command()
@soul_option
@json_option
def souls(as_json: bool) -> None:
    """List the souls on this device, with their folders. A star marks the one that commands use."""
    selected = Home.find(soul_name())
    found = [_summary(home, is_selected=home == selected) for home in selected.neighbours()]
    if as_json:
        say_json({"souls": found})
    elif found:
        say_table([row for each in found for row in _rows(each)])
    else:
        say(f'There is no soul in {selected.root}. Run "soulchain start FOLDER" or "soulchain join FOLDER".')


@click.command()
@soul_option
@json_option
def stop(as_json: bool) -> None:
    """Stop the running node, however it was started."""
    home = Home.find(soul_name())
    home.require_soul()
    lock, was_running = stop_node(home)
    lock.release()
    if as_json:
        say_json({"was_running": was_running})
        return
    say("Stopped the node." if was_running else "No node was running.")
    for unit in installed_units(home):
        say(f'The service {unit.path} starts it again at the next login or boot. "soulchain service" can remove that.')


def _summary(home: Home, *, is_selected: bool) -> SoulSummary:
    """One soul that cannot be opened must not hide the others, and a list asks for no passphrase."""
    from soulchain.sync.store.secrets import has_passphrase

    known = home.name, str(home.directory), is_selected, (runs := is_running(home))
    if not runs and has_passphrase(home.secrets) and not os.environ.get(PASSPHRASE_VARIABLE):
        return SoulSummary(*known, problem="It is under a passphrase.")
    try:
        with Soul.open(home.name, home=home.root, hurry=True) as soul:
            if soul.usage():
                return SoulSummary(*known, is_keeper=True)
            mirrored = {each.name: each.path for each in soul.folders() if each.path}
            return SoulSummary(*known, is_keeper=False, folders=mirrored)
    except UserError as error:
        return SoulSummary(*known, problem=for_soul(str(error), home.name))


def _rows(soul: SoulSummary) -> list[list[str]]:
    places = [place if name == MAIN else f"{place} ({name})" for name, place in soul.folders.items()]
    first, *rest = places or [soul.problem or ("a keeper" if soul.is_keeper else "no folder")]
    head = ["*" if soul.is_selected else "", soul.name, "running" if soul.is_running else "stopped"]
    return [[*head, first], *(["", "", "", place] for place in rest)]
