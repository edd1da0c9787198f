"""`personality`."""

from dataclasses import asdict

import click

from soulchain.base.formatting import count
from soulchain.features.psyche.api import Psyche, Style, Traits
from soulchain.frontends.cli.options import folder_option, json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json, say_table

DOMAINS_SHOWN = 5


@click.command()
@click.argument("changes", metavar="[NAME=VALUE]…", nargs=-1)
@click.option("--reset", is_flag=True, help="Go back to the defaults first.")
@folder_option
@soul_option
@json_option
def personality(changes: tuple[str, ...], reset: bool, as_json: bool) -> None:
    """Show the personality, mood, bond and self-model, or set traits and style.

    \b
    Traits, from 0 to 1: openness, conscientiousness, extraversion, agreeableness, neuroticism
    Style: warmth and verbosity (low, natural, high), humor (none, natural, playful),
           emoji (none, natural, frequent), or a few words of your own
    """
    if wrong := next((each for each in changes if "=" not in each), None):
        raise click.UsageError(f"{wrong!r} is no change. Write one like openness=0.8 or verbosity=low.")
    settings = asdict(Traits()) | asdict(Style()) if reset else {}
    settings.update(each.partition("=")[::2] for each in changes)
    with open_soul() as soul:
        if settings:
            soul.set_personality(settings)
        psyche, waiting = soul.psyche(), soul.proposals()
    if as_json:
        say_json(psyche, messages=["problems"])
        return
    say_table([[name, str(value)] for name, value in (asdict(psyche.traits) | asdict(psyche.style)).items()])
    say()
    say_table(_state_of(psyche))
    for problem in psyche.problems:
        say(f"{psyche.path}: {problem}")
    for each in waiting:
        if each.kind == "personality" or each.path == psyche.path:
            say(f'A change waits: {each.summary}. Run "soulchain approve" to see it.')


def _state_of(psyche: Psyche) -> list[list[str]]:
    mood, silent = psyche.mood, psyche.days_silent
    talk = f"after {count(psyche.days_talked, 'day')} of talk here" if psyche.days_talked else "before any talk here"
    silence = f", and {count(silent, 'day')} of silence" if silent and silent > 1 else ""
    domains = [f"{each.domain} ({count(each.evidence, 'remark')})" for each in psyche.self_model[:DOMAINS_SHOWN]]
    return [
        ["mood", f"{mood.label} (valence {mood.valence}, energy {mood.energy})"],
        ["bond", f"{psyche.bond:g} of 100, {talk}{silence}"],
        ["self-model", ", ".join(domains) or "nothing yet"],
    ]
