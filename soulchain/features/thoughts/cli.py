"""The command that shows the companion's thoughts: `thoughts`."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args

import click

from soulchain.base.formatting import count
from soulchain.features.thoughts.api import Thought, Thoughts, Wish
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json, say_text

SHOWN_MAX = 10

_EAGERNESS = {-3: "far less", -2: "much less", -1: "less", 1: "more", 2: "much more"}
_ENDS = {"dead": "its premise is settled", "faded": "nothing new came"}


@click.command()
@click.option(
    "--feedback",
    type=click.Choice(get_args(Wish), case_sensitive=False),
    help='Have it write unasked less, more, or not at all. "more" also ends a stop.',
)
@click.option("--cancel", metavar="ID", help="Cancel this reminder.")
@soul_option
@json_option
def thoughts(feedback: Wish | None, cancel: str | None, as_json: bool) -> None:
    """Show what the companion thinks about, what it has said or held back and why, and its reminders."""
    with open_soul(hurry=not feedback and cancel is None) as soul:
        cancelled = None if cancel is None else soul.cancel_reminder(cancel)
        if feedback:
            soul.give_feedback(feedback)
        seen = soul.thoughts()
    if as_json:
        say_json(seen, messages=["obstacle", "reason"])
    elif cancelled or feedback:
        if cancelled:
            say_text(f"Cancelled: {_one_line(cancelled.text)}")
        if feedback:
            say(seen.obstacle if seen.is_stopped else _manners(seen))
    else:
        _print(seen)


def _print(seen: Thoughts) -> None:
    def when(time: datetime) -> str:
        return f"{time.astimezone(seen.hours.tzinfo):%Y-%m-%d %H:%M}"

    def lines_of(thought: Thought) -> Iterator[str]:
        is_spoken = thought.state in ("said", "ripe")
        yield f"{when(thought.time)}  {thought.message if is_spoken else thought.text or thought.message}"
        yield f"  about: {thought.premise or '(gone)'}"
        yield from (f"  from {reason}" for reason in thought.reasons if is_spoken)
        if hold := thought.hold:
            yield f"  held{f' until {when(hold.until)}' if hold.until else ''} ({hold.gate}): {hold.reason}"
        if thought.state in _ENDS:
            yield f"  ended: {_ENDS[thought.state]}"

    def of(*states: str) -> list[str]:
        return [
            line
            for each in [each for each in seen.pool if each.state in states][-SHOWN_MAX:]
            for line in lines_of(each)
        ]

    say(_manners(seen))
    if seen.obstacle:
        say(seen.obstacle)
    sections = {
        "Reminders": [f"{when(each.due)}  {each.text}  ({each.id})" for each in seen.reminders],
        "Said": of("said"),
        "Not said yet": of("ripe"),
        "Waiting for evidence": of("incubating"),
        "Never said": of("faded", "dead"),
        "Desires": [
            f"{each.strength:.2f}  {each.text}{' (dormant)' * each.is_dormant}" for each in seen.desires[:SHOWN_MAX]
        ],
    }
    for title, lines in sections.items():
        if lines:
            say()
            say(f"{title}:")
            for line in lines:
                say_text(f"  {_one_line(line)}")
    cost = seen.cost
    say()
    if not seen.pool:
        say("It has no thoughts yet. They come from the questions, problems and interests that you speak of.")
    say(f"Needs met:  {', '.join(f'{need} {met:.0%}' for need, met in seen.needs.items())}")
    tokens = f"{cost.input_tokens:,} tokens in and {cost.output_tokens:,} out"
    say(f"In 30 days: {count(cost.rounds, 'round')} with a model ({cost.without_thought} gave no thought), {tokens}")


def _manners(seen: Thoughts) -> str:
    zone = seen.hours.zone or 'UTC; "soulchain config timezone NAME" gives your zone'
    quiet = "at any hour" if seen.hours.quiet == "off" else f"and none in the hours {seen.hours.quiet} ({zone})"
    asked = f" You have asked for {_EAGERNESS[seen.eagerness]}." if seen.eagerness else ""
    return f"Unasked, it sends at most {count(seen.daily_messages, 'message')} a day, {quiet}.{asked}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
