"""The command that shows and corrects beliefs (docs/guides/learning.md)."""

from itertools import groupby

import click

from soulchain.features.learning.api import Belief
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json, say_text


@click.command()
@click.argument("words", metavar="[NAME]", nargs=-1)
@click.option("--past", is_flag=True, help="Also show what was replaced, resolved or withdrawn, or has lapsed.")
@click.option("--correct", nargs=2, metavar="ID TEXT", help="Replace a belief by your own words.")
@click.option("--withdraw", metavar="ID", help="Stop believing something.")
@soul_option
@json_option
def about(
    words: tuple[str, ...], past: bool, correct: tuple[str, str] | None, withdraw: str | None, as_json: bool
) -> None:
    """List what the companion believes, and why. With NAME, only what names that person or thing."""
    if sum((bool(words or past), correct is not None, withdraw is not None)) > 1:
        raise click.UsageError('Either list, correct or withdraw. Put a correction in quotes: --correct ID "TEXT".')
    name = " ".join(words)
    with open_soul() as soul:
        if correct is not None:
            beliefs = [soul.correct_belief(*correct)]
        elif withdraw is not None:
            beliefs = [soul.withdraw_belief(withdraw)]
        else:
            beliefs = soul.about(name, past=past)
    if as_json:
        say_json({"beliefs": beliefs})
        return
    for who, some in groupby(sorted(beliefs, key=lambda each: each.about.casefold()), lambda each: each.about):
        say_text(who or "You")
        for belief in some:
            _say_belief(belief)
    if not beliefs:
        say(f"Nothing is believed about {name}." if name else "Nothing is believed yet. It learns from what you say.")
    elif withdraw is not None and (old := beliefs[0].replaces):
        say(f'What it replaced stays ended. If that is true, say it again: soulchain about --correct {old} "TEXT"')
    elif correct is None and withdraw is None:
        say('To mend one: soulchain about --correct ID "TEXT", or --withdraw ID')


def _say_belief(belief: Belief) -> None:
    why = [": ".join(filter(None, (belief.kind, belief.topic)))]
    why.append(f"{'said' if belief.sources else 'corrected'} {belief.since.astimezone():%Y-%m-%d}")
    if belief.mentions > 1:
        why.append(f"{belief.mentions} times, last {belief.last_mentioned.astimezone():%Y-%m-%d}")
    if belief.until:
        why.append(f"{belief.ending} {belief.until.astimezone():%Y-%m-%d}")
    details = [", ".join(why)]
    details += [f"your words: {belief.quote}"] * (belief.quote != belief.text)
    details += [f"in place of: {belief.replaced_text}"] * bool(belief.replaces)
    say_text(f"  {belief.id}  {' '.join(belief.text.split())}")
    for line in details:
        say_text(f"  {' ' * len(belief.id)}  {' '.join(line.split())}")
