"""`health`."""

import click

from soulchain.frontends.cli.options import folder_option, json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json


@click.command()
@folder_option
@soul_option
@json_option
def health(as_json: bool) -> None:
    """Score this soul from measurements, and say what would raise each score."""
    with open_soul() as soul:
        found = soul.health()
    if as_json:
        say_json(found, messages=["advice"])
        return
    for each in found.dimensions:
        say(f"{each.name:<12} {'-' if each.score is None else each.score:>3}  {each.measured}")
        for advice in each.advice:
            say(f"{'':<18}{advice}")
    share = f"{sum(each.score is not None for each in found.dimensions)} of {len(found.dimensions)} dimensions"
    say()
    say(f"No total: only {share} could be measured." if found.score is None else f"{found.score} of 100, over {share}.")
