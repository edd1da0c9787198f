"""The `task` command."""

from pathlib import Path

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import ago, count, visible
from soulchain.base.paths import located
from soulchain.features.tasks.api import CommandLeave, Task, TaskFolder, TaskStep
from soulchain.frontends.cli.options import json_option, open_soul, soul_name, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, say, say_json, say_table, say_text

GOAL_LETTERS_SHOWN = 60
RESULT_LINES_SHOWN = 4
RESULT_LINE_LETTERS_SHOWN = 160

_BASES = {"plan": "planned", "check": "the check", "model": "chosen on the way"}
_COMMANDS = {"off": "", "sandboxed": ", run commands in a sandbox", "unsandboxed": ", run commands with NO SANDBOX"}


@click.group(invoke_without_command=True)
@soul_option
@json_option
@click.pass_context
def task(context: click.Context, as_json: bool) -> None:
    """List the companion's tasks."""
    if context.invoked_subcommand:
        return
    with open_soul(hurry=True) as soul:
        tasks = soul.tasks()
    if as_json:
        say_json({"tasks": tasks}, messages=["waits_for"])
    elif tasks:
        say_table([[each.id, each.state, each.device, ago(each.time), _brief(each)] for each in tasks])
    else:
        say('There is no task. Start one with "soulchain task start GOAL".')


@task.command()
@click.argument("goal", nargs=-1, required=True)
@click.option("--in", "directory", metavar="DIR", help="The allowed directory of this device to work in.")
@click.option("--device", metavar="DEVICE", help="The device that is to do it. Default: this one, if it has a model.")
@soul_option
@json_option
def start(goal: tuple[str, ...], directory: str | None, device: str | None, as_json: bool) -> None:
    """Start a task. Its result comes in the conversation."""
    with open_soul(hurry=True) as soul:
        started = soul.task(soul.start_task(" ".join(goal), folder=directory, device=device))
    if as_json:
        say_json(started, messages=["waits_for"])
        return
    say(f'Started on {started.device}. Follow it with "soulchain task show {started.id}".')
    _say_obstacle(started)


@task.command()
@click.argument("id")
@soul_option
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a task's steps, evidence and cost."""
    with open_soul(hurry=True) as soul:
        found = soul.task(id)
    if as_json:
        say_json(found, messages=["waits_for"])
        return
    where = f", in {found.plan.folder}" if found.plan and found.plan.folder else ""
    say_text(_goal_of(found))
    say_text(f"{found.state.capitalize()}, on {found.device}{where}.")
    _say_obstacle(found)
    for number, step in enumerate(found.steps, 1):
        _say_step(number, step, found.has_ended)
    for line in found.report.splitlines():
        say_text(line)
    for quote in found.evidence:
        say_text(f"Evidence from step {quote.step}: {quote.text}")
    cost = found.cost
    say(f"Cost: {count(cost.calls, 'model call')}, {count(cost.tokens, 'token')}, {cost.seconds:.0f} s.")


@task.command()
@click.argument("id")
@soul_option
def cancel(id: str) -> None:
    """End a task. What it has changed stays changed."""
    with open_soul(hurry=True) as soul:
        soul.cancel_task(id)
    say("Cancelled.")


@task.command()
@click.argument("id")
@soul_option
@yes_option
def yes(id: str, yes: bool) -> None:
    """Show the step that a task asks about, and let it run."""
    _decide(id, is_approved=True, is_sure=yes)


@task.command()
@click.argument("id")
@soul_option
def no(id: str) -> None:
    """Refuse the step that a task asks about. The task then asks no more."""
    _decide(id, is_approved=False, is_sure=True)


@task.command()
@soul_option
@json_option
def folders(as_json: bool) -> None:
    """List the directories in which tasks may work on this device."""
    with open_soul(hurry=True) as soul:
        allowed = soul.task_folders()
    if as_json:
        say_json({"folders": allowed})
    elif allowed:
        say_table([[each.path, _leave_in(each)] for each in allowed])
    else:
        say('Tasks can read no file on this device. Allow a directory with "soulchain task allow DIR".')


@task.command()
@click.argument("directory", metavar="DIR")
@click.option("--edits", is_flag=True, help="They may also create and edit files there.")
@click.option("--commands", is_flag=True, help="They may also run commands there, which can change any file in it.")
@click.option("--with", "programs", metavar="DIR", multiple=True, help="A directory of programs that commands need.")
@click.option("--no-sandbox", is_flag=True, help="Commands run as you, with your files and your network.")
@soul_option
def allow(directory: str, edits: bool, commands: bool, programs: tuple[str, ...], no_sandbox: bool) -> None:
    """Let tasks on this device read in a directory. It replaces what was allowed there."""
    from soulchain.companion.tools.fence import Fence
    from soulchain.sync.home import Home
    from soulchain.system import sandbox

    if (programs or no_sandbox) and not commands:
        raise click.UsageError("--with and --no-sandbox go with --commands.")
    leave: CommandLeave = "unsandboxed" if no_sandbox else "sandboxed" if commands else "off"
    if leave == "sandboxed" and (obstacle := sandbox.obstacle()):
        raise UserError(f"{obstacle} Or add --no-sandbox, and commands can do all that you can.")
    for path in filter(Path.is_dir, map(located, (directory, *programs))):
        Fence(path, [Home.find(soul_name()).root])  # which refuses now what a task would be refused later
    with open_soul(hurry=True) as soul:
        allowed = soul.allow_task_folder(directory, edits=edits, commands=leave, programs=programs)
    say_text(f"In {allowed.path}, tasks on this device may {_leave_in(allowed)}.")


@task.command()
@click.argument("directory", metavar="DIR")
@soul_option
def revoke(directory: str) -> None:
    """Take back all that "allow" gave for a directory."""
    with open_soul(hurry=True) as soul:
        soul.revoke_task_folder(directory)
    say("Tasks can no longer work there.")


def _decide(id: str, *, is_approved: bool, is_sure: bool) -> None:
    with open_soul(hurry=True) as soul:
        found = soul.task(id)
    if found.state != "asking":
        raise UserError(f'That task does not wait for your word. See "soulchain task show {found.id}".')
    say_text(str(call := found.steps[-1].call))
    if not is_sure:
        confirm(f"Run this on {found.device}?")
    with open_soul(hurry=True) as soul:
        soul.decide_step(found.id, call, is_approved)
    say("It will run." if is_approved else "It will not run.")


def _say_obstacle(found: Task) -> None:
    if found.waits_for:
        say(f"It waits for {found.waits_for}.")


def _say_step(number: int, step: TaskStep, has_ended: bool) -> None:
    is_cut_off = has_ended and step.state in ("asking", "running")
    state = {"asking": "not run", "running": "broken off"}[step.state] if is_cut_off else step.state
    say_text(f"{number:2}. {step.call} ({_BASES[step.by]}; {state})")
    lines = [line for line in step.result.splitlines() if line.strip()]
    for line in lines[:RESULT_LINES_SHOWN]:
        say_text(f"    | {line.expandtabs(4)[:RESULT_LINE_LETTERS_SHOWN]}")
    if len(lines) > RESULT_LINES_SHOWN:
        say(f"    and {count(len(lines) - RESULT_LINES_SHOWN, 'more line')}, which --json shows")


def _goal_of(found: Task) -> str:
    return "Its own idea: " * found.is_own_idea + visible(" ".join(found.goal.split()))


def _brief(found: Task) -> str:
    return goal if len(goal := _goal_of(found)) <= GOAL_LETTERS_SHOWN else f"{goal[: GOAL_LETTERS_SHOWN - 3]}..."


def _leave_in(folder: TaskFolder) -> str:
    programs = f" with {', '.join(folder.programs)}" if folder.programs else ""
    return f"read{', edit' * folder.edits}{_COMMANDS[folder.commands]}{programs}"
