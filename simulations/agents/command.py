"""Run three real nodes on copies of each FOLDER, under agents that read, think and save whole files.

A FOLDER is a clone of projectSoul or an OpenClaw workspace, and is only read. This needs root, for network namespaces.
"""

import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from simulations import lab
from simulations.agents.layouts import layout_of
from simulations.agents.run import Outcome, Plan, run
from simulations.processes import PROGRAM

FAULTS_SHOWN_MAX = 20


@click.command(help=__doc__)
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(True, False, path_type=Path))
@click.option("--command", help="The soulchain to run, such as one installed elsewhere.  [default: this checkout's]")
@click.option("--minutes", type=click.FloatRange(0), default=10, show_default=True, help="How long the agents work.")
@click.option("--think", type=click.FloatRange(0), default=60, show_default=True, help="Longest thought, in seconds.")
@click.option("--seed", type=int, default=1, show_default=True, help="Fixes what each agent does, and how slowly.")
def main(folders: tuple[Path, ...], command: str | None, minutes: float, think: float, seed: int) -> None:
    if unknown := [folder for folder in folders if not layout_of(folder)]:
        raise click.UsageError(f"{unknown[0]} is no git clone of projectSoul and no OpenClaw workspace. Name one.")
    if reason := lab.available():
        raise click.ClickException(f"Cannot run here: {reason}.")
    plan = Plan(_program(command), 60 * minutes, think, seed)
    root = Path(tempfile.mkdtemp(prefix="soulchain-agents-"))
    with ThreadPoolExecutor(len(folders)) as pool:
        runs = [pool.submit(run, folder, root / str(number), plan) for number, folder in enumerate(folders, 1)]
    outcomes = [each.result() for each in runs]
    for folder, outcome in zip(folders, outcomes, strict=True):
        _report(folder, outcome)
    if any(outcome.faults for outcome in outcomes):
        sys.exit(f"FAILED. The folders, stores and logs are in {root}")
    shutil.rmtree(root)


def _program(command: str | None) -> list[str]:
    if command is None:
        return list(PROGRAM)
    name, *arguments = shlex.split(command) or [""]
    if not (found := shutil.which(name)):
        raise click.UsageError(f'There is no program "{name}". Give --command the path of a soulchain.')
    # Neither the working directory nor PYTHONPATH may lead it back to this checkout.
    return ["env", "--chdir=/", "--unset=PYTHONPATH", str(Path(found).absolute()), *arguments]


def _report(folder: Path, outcome: Outcome) -> None:
    click.echo(folder)
    for name, number in outcome.figures.items():
        click.echo(f"{number:>8,}  {name}")
    for fault in outcome.faults[:FAULTS_SHOWN_MAX]:
        click.echo(f"  {fault}")
    if len(outcome.faults) > FAULTS_SHOWN_MAX:
        click.echo(f"  and {len(outcome.faults) - FAULTS_SHOWN_MAX:,} more faults")
