"""Run many seeds and print a summary, or replay one and print its trace."""

import gc
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from math import inf
from multiprocessing import Pool
from pathlib import Path

import click

from simulations.seeded.run import Outcome, action_names, run_seed, shrink


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(1), default=100, show_default=True, help="How many seeds to run.")
@click.option("--first", type=int, default=0, show_default=True, help="The first seed.")
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="How many processes to use.")
@click.option("--minutes", type=click.FloatRange(0), default=inf, help="Stop after this long, with seeds to spare.")
@click.option("--replay", type=int, metavar="SEED", help="Run this seed alone, and print all that happens.")
@click.option("--shrink", "shrinks", is_flag=True, help="With --replay, leave out what its failure does not need.")
@click.option("--focus", type=click.Choice(action_names()), multiple=True, help="Make this action frequent.")
def main(
    seeds: int, first: int, jobs: int, minutes: float, replay: int | None, shrinks: bool, focus: tuple[str, ...]
) -> None:
    if shrinks and replay is None:
        raise click.UsageError("--shrink goes with --replay SEED.")
    gc.freeze()  # the collector need not go through the imported modules again and again
    began_s, commit = time.monotonic(), _commit()
    tally, sizes, failed, cpu_s = Counter[str](), Counter[int](), 0, 0.0
    for outcome in _outcomes(range(first, first + seeds) if replay is None else [replay], focus, jobs):
        if shrinks and outcome.failure:
            outcome = shrink(outcome)
        if replay is not None:
            click.echo("\n".join(outcome.trace))
        if outcome.failure:
            failed += 1
            click.echo(outcome.report)
        tally += outcome.tally
        sizes[outcome.device_count] += 1
        cpu_s += outcome.cpu_s
        if time.monotonic() - began_s > 60 * minutes:
            break
    for name, count in sorted(tally.items()):
        click.echo(f"{count:>12,}  {name}")
    click.echo(
        f"{sizes.total():,} seeds at commit {commit}, with {min(sizes)} to {max(sizes)} devices: {failed} failed. "
        f"It took {time.monotonic() - began_s:.0f} s, and {cpu_s / sizes.total():.2f} s of CPU for each."
    )
    sys.exit(bool(failed))


def _outcomes(seeds: Iterable[int], focus: tuple[str, ...], jobs: int) -> Iterator[Outcome]:
    run = partial(run_seed, focus=focus)
    if jobs == 1:
        yield from map(run, seeds)
        return
    with Pool(jobs) as pool:
        yield from pool.imap(run, seeds)


def _commit() -> str:
    describe = ["git", "describe", "--always", "--dirty"]
    try:
        return (
            subprocess.run(describe, cwd=Path(__file__).parent, capture_output=True, check=True).stdout.decode().strip()
        )
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
