"""`consolidate`."""

import click

from soulchain.base.formatting import count
from soulchain.frontends.cli.options import folder_option, json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json


@click.command()
@folder_option
@soul_option
@json_option
def consolidate(as_json: bool) -> None:
    """Do now what is due tonight: propose facts, condense and archive old episodes, and renew the seed."""
    with open_soul() as soul:
        done = soul.consolidate()
    if as_json:
        say_json(done)
        return
    for paths, noun, outcome in (
        (done.proposed, "fact", "proposed"),
        (done.archived, "episode", "archived"),
        (done.to_review, "fact", "to review"),
    ):
        say(f"{count(len(paths), noun)} {outcome}.")
        for path in paths:
            say(f"  {path}")
    for path in done.condensed:
        say(f"New core memory: {path}")
    if done.is_seed_renewed:
        say("The seed is renewed.")
    if done.is_left_to_model:
        say("The rest takes the model. The device that thinks does it, within a minute if its node runs.")
    if done.proposed:
        say('Run "soulchain approve" to decide on the proposals.')
