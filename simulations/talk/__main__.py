"""Run the companion on simulated devices, through partitions, wrong clocks and kills. Each seed is one run."""

import gc
import sys
import time
from collections import Counter
from functools import partial
from multiprocessing import Pool

import click

from simulations.talk.run import run_seed


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(1), default=100, show_default=True, help="How many seeds to run.")
@click.option("--first", type=int, default=0, show_default=True, help="The first seed.")
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="How many processes to use.")
@click.option("--trace", is_flag=True, help="Print all that happens.")
def main(seeds: int, first: int, jobs: int, trace: bool) -> None:
    gc.freeze()
    began_s, tally, failed = time.monotonic(), Counter[str](), 0
    with Pool(jobs) as pool:
        for result in pool.imap(partial(run_seed, keeps_trace=trace), range(first, first + seeds)):
            for line in [*result.trace, *([f"Seed {result.seed}: {result.failure}"] if result.failure else [])]:
                click.echo(line)
            tally, failed = tally + result.tally, failed + bool(result.failure)
    for name, count in sorted(tally.items()):
        click.echo(f"{count:>12,}  {name}")
    click.echo(f"{seeds:,} seeds from {first}: {failed} failed. It took {time.monotonic() - began_s:.0f} s.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
