"""The command that sets agents up: `connect` (docs/guides/connect.md)."""

from contextlib import nullcontext

import click

from soulchain.base.errors import UserError
from soulchain.features.connect import journal, plan
from soulchain.features.connect.agents import AGENTS
from soulchain.features.connect.plan import AgentPlan
from soulchain.features.folders.api import SoulFolder
from soulchain.frontends.cli.options import json_option, open_soul, soul_name, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, say, say_json
from soulchain.sync.home import Home


@click.command()
@click.argument("agents", metavar="[AGENT]...", nargs=-1, type=click.Choice(list(AGENTS), case_sensitive=False))
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--undo", is_flag=True, help="Take it all back. No memory is deleted.")
@click.option("--observe/--no-observe", "observes", default=None, help="Whether exchanges are kept. At first they are.")
@yes_option
@soul_option
@json_option
def connect(
    agents: tuple[str, ...], dry_run: bool, undo: bool, observes: bool | None, yes: bool, as_json: bool
) -> None:
    """Sync an agent's memory folders, and give it the MCP server and hooks.

    AGENT is claude-code, openclaw, claude-desktop or projectsoul. With none, all that are found here.
    """
    if undo and observes is not None:
        raise click.UsageError("--observe and --no-observe do not go with --undo.")
    if as_json and not (yes or dry_run):
        raise click.UsageError("--json goes with --dry-run or --yes.")
    home, refusals = Home.find(soul_name()), []
    has_soul = home.has_soul or not undo
    # The soul is closed again before the question, so that nothing waits for the user.
    with open_soul(hurry=True) if has_soul else nullcontext() as soul:
        folders = soul.folders() if soul else []
    chosen = list(dict.fromkeys(agents)) or _unnamed(home, folders, is_undoing=undo)
    plans = [
        plan.plan_undoing(home, agent, folders) if undo else plan.plan_connecting(home, agent, folders, observes)
        for agent in chosen
    ]
    changing = [each for each in plans if each.has_changes]
    if not as_json:
        for each in plans:
            _show(each)
    if not dry_run:
        if changing and not yes:
            confirm("Make these changes?")
        with open_soul(hurry=True) if has_soul else nullcontext() as soul:
            for each in plans:
                if undo:
                    plan.undo(soul, home, each)
                elif soul and each.has_changes:
                    refusals += plan.connect(soul, home, each)
    if as_json:
        described = [_described(each) for each in plans]
        say_json({"agents": described, "is_changed": bool(changing) and not dry_run}, messages=["notes"])
    elif not (plans or undo):
        say(f"Found no agent on this device. To set one up anyway, name it: {', '.join(AGENTS)}.")
    elif not changing:
        say("Nothing to undo." if undo else "Nothing to change.")
    elif dry_run:
        say("Nothing was changed.")
    else:
        titles = ", ".join(AGENTS[each.agent].TITLE for each in changing)
        say(f"{'Disconnected' if undo else 'Connected'} {titles}. Restart any that is running.")
    if refusals:
        raise UserError(f"Not every folder was added. {' '.join(refusals)}")


def _unnamed(home: Home, folders: list[SoulFolder], *, is_undoing: bool) -> list[str]:
    if is_undoing and ((connected := list(journal.read(home))) or home.has_soul):
        return connected
    return [name for name, agent in AGENTS.items() if agent.is_present(folders)]


def _show(planned: AgentPlan) -> None:
    say(AGENTS[planned.agent].TITLE + ("" if planned.has_changes else ": nothing to change"))
    for folder in planned.attach:
        if folder.replaces:
            say(f'  detach "{folder.replaces}", and leave its files')
        say(f'  sync {folder.path} as "{folder.name}" ({folder.origin})')
    for name in planned.detach:
        say(f'  detach "{name}", and leave its files')
    for path, changes in planned.files.items():
        if changes in (["write"], ["delete"]):
            say(f"  {changes[0]} {path}")
            continue
        say(f"  in {path}")
        for change in changes:
            say(f"    {change}")
    if planned.observes is not None:
        say("  keep excerpts of exchanges (--no-observe does not)" if planned.observes else "  keep no exchanges")
    for note in planned.notes:
        say(f"  Note: {note}")


def _described(planned: AgentPlan) -> dict[str, object]:
    return {
        "agent": planned.agent,
        "attach": [{"name": each.name, "path": str(each.path), "origin": each.origin} for each in planned.attach],
        "detach": planned.detach + [each.replaces for each in planned.attach if each.replaces],
        "files": planned.files,
        "observes": planned.observes,
        "notes": planned.notes,
    }
