"""The lines that tell of the companion's inner life. Each stands for a real event or thought, and costs no call."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date, datetime

from rich.text import Text

from soulchain.base.formatting import count
from soulchain.features.activity.api import Activity, Stimulus
from soulchain.features.companion.api import Thinking
from soulchain.features.psyche.api import Psyche
from soulchain.features.thoughts.api import Thought, Thoughts
from soulchain.frontends.monitor.panels import BUSY, GOOD, NAME, QUIET, colour, gauge, line

THOUGHT_HUE = 275
WHISPERS = {
    "session.started": "I am awake.",
    "message.received": "You have written. I am reading it.",
    "memory.recalled": "That brings something back.",
    "attention.context_built": "I am finding the words.",
    "mcp.toolCalled": "I reach for a tool.",
    "message.responded": "I have answered.",
    "message.failed": "I could not answer.",
    "message.volunteered": "I had something to tell you, and I have.",
    "performance.detected": "That draft rang hollow.",
    "correction.applied": "My first draft was not right, so I have mended it.",
    "mood.changed": "My mood has shifted.",
    "work.learning": "I go over what you told me, for what is worth keeping.",
    "work.personality": "I ask myself whether you have wished me different.",
    "work.summary": "I gather our talk into a few lines.",
    "work.upkeep": "I sort through my memories.",
    "work.evaluation": "I test whether I am still myself.",
    "work.thought": "I turn something over.",
    "work.task": "I work out the next step of a task.",
    "connected": "I can reach {device}.",
    "disconnected": "I have lost touch with {device}.",
    "conflict": "I hold two versions of {path}.",
}

_FATES = {
    "incubating": "I am waiting for more to go on.",
    "ripe": "I mean to tell you.",
    "said": "I have told you.",
    "faded": "Nothing came of it.",
    "dead": "That is settled now.",
}
_STATES = {
    "ripe": ("Not said yet", BUSY),
    "said": ("Said", GOOD),
    "incubating": ("Waiting for evidence", "cyan"),
    "faded": ("Faded", QUIET),
    "dead": ("Settled", QUIET),
}


def whisper(activity: Activity, thoughts: Thoughts | str) -> Iterator[Text]:
    """Newest first."""
    pool = [] if isinstance(thoughts, str) else thoughts.pool
    moments: list[Stimulus | Thought] = [*(each for each in activity.stimuli if each.name in WHISPERS), *pool]
    for each in sorted(moments, key=lambda each: each.time, reverse=True):
        when = f"{_when(each.time):>12}  ", QUIET
        if isinstance(each, Stimulus):
            yield line(when, (WHISPERS[each.name].format(device=each.device or "a device", path=each.path), "italic"))
        else:
            yield line(
                when,
                (each.text or each.message, f"bold italic {colour(THOUGHT_HUE, 0.75)}"),
                (f" {_FATES[each.state]}", QUIET),
            )


def character(psyche: Psyche | str) -> Iterator[Text]:
    if isinstance(psyche, str):
        yield line((psyche, QUIET))
        return
    yield line(("Mood ", "bold"), (psyche.mood.label, NAME))
    yield gauge("valence", (psyche.mood.valence + 1) / 2, f"{psyche.mood.valence:+.2f}")
    yield gauge("energy", psyche.mood.energy)
    yield line(("Bond ", "bold"), (f"{count(psyche.days_talked, 'day')} of talk", QUIET))
    yield gauge("strength", psyche.bond / 100)
    yield line(("Traits", "bold"))
    yield from (gauge(name, value) for name, value in asdict(psyche.traits).items())
    yield line(("Style", "bold"))
    yield from (line(f"{name:<18}", value) for name, value in asdict(psyche.style).items())
    if psyche.self_model:
        yield line(("Its place in your life", "bold"))
        yield from (gauge(each.domain, each.confidence) for each in psyche.self_model)


def drives(thoughts: Thoughts | str, thinking: Thinking) -> Iterator[Text]:
    if isinstance(thoughts, str):
        yield line((thoughts, QUIET))
        return
    if thoughts.obstacle:
        yield line((thoughts.obstacle, BUSY))
    yield line(("Needs met", "bold"))
    yield from (gauge(need, met) for need, met in thoughts.needs.items())
    yield line(("Unasked", "bold"))
    yield line(f"At most {count(thoughts.daily_messages, 'message')} a day")
    yield line("At any hour" if thoughts.hours.quiet == "off" else f"Quiet {thoughts.hours.quiet}")
    if thinking.model:
        budget = f" of {thinking.daily_tokens:,}" if thinking.daily_tokens else ""
        yield line(("Spent here today", "bold"))
        yield line(f"{thinking.tokens_today:,}{budget} tokens, {count(thinking.calls_today, 'call')}")
    if desires := [each for each in thoughts.desires if not each.is_dormant]:
        yield line(("Desires", "bold"))
        yield from (line((f"{each.strength:.2f} ", "cyan"), each.text) for each in desires)


def impulses(thoughts: Thoughts | str) -> Iterator[Text]:
    if isinstance(thoughts, str):
        return
    for reminder in thoughts.reminders:
        yield line(("Reminder ", BUSY), (f"{_when(reminder.due)} ", QUIET), reminder.text)
    for state, (title, style) in _STATES.items():
        for each in reversed([each for each in thoughts.pool if each.state == state]):
            ripeness = f", {each.maturity:.0%} ripe" if state == "incubating" else ""
            yield line((title, style), (f"  {_when(each.time)}, {each.impulse.replace('_', ' ')}{ripeness}", QUIET))
            yield line(each.message if state in ("ripe", "said") else each.text or each.message)
            if hold := each.hold:
                yield line((f"Held{f' until {_when(hold.until)}' if hold.until else ''}: {hold.reason}", QUIET))


def _when(time: datetime) -> str:
    local = time.astimezone()
    return f"{local:%H:%M}" if local.date() == date.today() else f"{local:%d %b %H:%M}"
