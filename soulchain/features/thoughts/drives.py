"""Needs, desires and impulses. They are derived from events and the time, and never stored."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from math import exp
from typing import NamedTuple

from soulchain.features.thoughts.api import Desire, Impulse, Need
from soulchain.features.thoughts.journal import Excerpt, Said
from soulchain.features.thoughts.outlook import Outlook

DESIRES_ACTIVE = 4
DORMANT_BELOW = 0.2
DESIRE_HALF_LIFE = timedelta(days=21)
DAY_PART_HOURS = 6
MORNING, AFTERNOON, EVENING = 1, 2, 3

_HOUR, _DAY, _WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)


class _Kind(NamedTuple):
    weight: float
    need: Need
    valence: int
    """Whether a good mood speaks for it, or against it. Likewise `energy`."""
    energy: int
    day_part: int
    needs_tool: bool = False


IMPULSES: dict[Impulse, _Kind] = {
    "share_thought": _Kind(0.4, "meaning", 1, 0, AFTERNOON),
    "ask_question": _Kind(0.35, "connection", 0, 1, EVENING),
    "news_research": _Kind(0.3, "growth", 0, 1, MORNING, needs_tool=True),
    "tech_suggestion": _Kind(0.3, "security", 0, 1, AFTERNOON, needs_tool=True),
    "hobby_pursuit": _Kind(0.25, "growth", 1, 1, EVENING, needs_tool=True),
    "server_check": _Kind(0.2, "survival", -1, 0, MORNING, needs_tool=True),
    "dream_share": _Kind(0.2, "meaning", 0, -1, MORNING),
    "memory_reflect": _Kind(0.2, "connection", -1, -1, EVENING),
    "express_emotion": _Kind(0.15, "connection", -1, 1, EVENING),
    "provoke": _Kind(0.08, "growth", 1, 1, AFTERNOON),
}


def engagement(outlook: Outlook) -> float:
    return _filled(outlook, (each.time for each in outlook.remarks), 6 * _HOUR, 3)


def needs(outlook: Outlook) -> dict[Need, float]:
    """How well each is met."""
    beliefs, known, reach = outlook.beliefs, outlook.known, outlook.reach
    learned = [*(each.since for each in beliefs), *(each.time for each in known.of(Excerpt))]
    helped = [*(each.time for each in known.of(Said)), *(x.until for x in beliefs if x.until and x.ending != "lapsed")]
    worries = (each.last_mentioned for each in outlook.premises.values() if each.kind == "problem")
    return {
        "survival": 1 - len(reach.absent) / max(1, len(reach.present) + len(reach.absent)),
        "connection": _filled(outlook, (each.time for each in outlook.remarks), 2 * _DAY, 4),
        "growth": _filled(outlook, learned, _WEEK, 6),
        "meaning": _filled(outlook, helped, _WEEK, 2),
        "security": 1 - _filled(outlook, worries, _WEEK, 2),
    }


def desires(outlook: Outlook) -> list[Desire]:
    """What has come up more than once, the strongest first."""
    found = []
    for each in outlook.premises.values():
        experience = each.mentions + 2 * outlook.stance.liked[each.id]
        if experience > 1 and each.kind not in ("fact", "feeling"):
            found.append(((1 - exp(-experience / 4)) * outlook.fade(each.last_mentioned, DESIRE_HALF_LIFE), each))
    found.sort(key=lambda pair: (-pair[0], pair[1].id))
    return [
        Desire(each.id, each.text, round(strength, 2), rank >= DESIRES_ACTIVE or strength < DORMANT_BELOW)
        for rank, (strength, each) in enumerate(found)
    ]


def urges(outlook: Outlook) -> dict[Impulse, float]:
    """From 0 to 1."""
    met, mood, engaged = needs(outlook), outlook.mood, engagement(outlook)
    day_part = outlook.now.astimezone(outlook.presence.hours.tzinfo).hour // DAY_PART_HOURS

    def urge(impulse: Impulse, kind: _Kind) -> float:
        pull = 0.2 * (1 - met[kind.need]) + 0.2 * engaged + 0.15 * (day_part == kind.day_part)
        pull += 0.15 * kind.valence * mood.valence + 0.3 * kind.energy * (mood.energy - 0.5)
        used = sum(outlook.fade(each.time, _DAY) for each in outlook.known.of(Said) if each.impulse == impulse)
        return max(0, min(1, kind.weight + pull + 0.25 * outlook.stance.liked[impulse] - 0.3 * used))

    return {impulse: urge(impulse, kind) for impulse, kind in IMPULSES.items()}


def next_day_part(outlook: Outlook) -> datetime:
    local = outlook.now.astimezone(outlook.presence.hours.tzinfo).replace(minute=0, second=0, microsecond=0)
    return local + (DAY_PART_HOURS - local.hour % DAY_PART_HOURS) * _HOUR


def _filled(outlook: Outlook, times: Iterable[datetime], half_life: timedelta, plenty: int) -> float:
    return 1 - exp(-sum(outlook.fade(time, half_life) for time in times) / plenty)
