"""Let a companion live for a year on three simulated devices, with a model that invents facts and returns rubbish."""

import sys

import click

from simulations.year.run import Month, Year


@click.command(help=__doc__)
@click.option("--seed", type=int, default=0, show_default=True, help="It decides all that is left to chance.")
@click.option("--months", type=click.IntRange(1), default=12, show_default=True, help="How long to live.")
def main(seed: int, months: int) -> None:
    def show(month: Month) -> None:
        each = f"{month.calls / month.messages:15.2f}  {month.input_tokens / month.messages:16,.0f}"
        click.echo(f"{month.messages:8}  {each}  {month.seed_bytes:10,}  {month.cpu_s:5.0f}  {'; '.join(month.faults)}")

    click.echo("messages  calls a message  tokens a message  seed bytes  CPU s")
    (year := Year(seed)).live(months, show)
    for name, count in sorted(year.model.tally.items()):
        click.echo(f"{count:8,}  {name}")
    click.echo("\n".join(f"Broken: {each}." for each in dict.fromkeys(year.faults)) or "Every promise has held.")
    sys.exit(bool(year.faults))


if __name__ == "__main__":
    main()
