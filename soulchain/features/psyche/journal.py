"""The psyche's events: a line for each day of talk, for what an archive has brought, and for a proposal's reason.

The lines form a set, so a day on which two devices talked counts once, and so does an archive that comes twice.
"""

from bisect import bisect_right
from datetime import UTC, date, datetime
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from soulchain.base import json_lines
from soulchain.features.psyche.api import BOND_AT_FIRST, Mood

BOND_MAX = 100.0
GAIN = 0.01  # of what is left to gain, for a day of talk
GRACE_DAYS = 7
HALF_LIFE_DAYS = 180


class Talk(Struct, frozen=True):
    day: date
    """In UTC, which is the same day on every device."""


class Inherited(Struct, frozen=True, omit_defaults=True):
    time: Annotated[datetime, Meta(tz=True)]
    bond: Annotated[float, Meta(ge=0, le=BOND_MAX)] | None = None
    mood: Mood | None = None


class InheritedDomain(Struct, frozen=True):
    """A line of its own, so that a forget takes no more than it must."""

    domain: str
    evidence: int


class OwnersWish(Struct, frozen=True):
    """The owner's words on which a proposal rests."""

    id: str
    quote: str
    sources: list[str]


class Bond(NamedTuple):
    strength: float = BOND_AT_FIRST
    days_talked: int = 0
    last_day: date | None = None

    def after_silence(self, until: date) -> "Bond":
        neglected_days = max(0, (until - (self.last_day or until)).days - GRACE_DAYS)
        return self._replace(strength=self.strength * 0.5 ** (neglected_days / HALF_LIFE_DAYS))


class PsycheJournal:
    """All is worked out as it is read, so that asking costs the same after years."""

    def __init__(self, content: bytes) -> None:
        self.days = {each.day for each in json_lines.items(content, Talk)}
        self.inherited = [each for each in json_lines.items(content, Inherited) if 1 < each.time.year < 9999]
        domains = sorted(json_lines.items(content, InheritedDomain), key=lambda each: each.evidence)
        self.evidence = {each.domain: each.evidence for each in domains}
        self.quotes = {each.id: each.quote for each in json_lines.items(content, OwnersWish)}
        brought = sorted((day_of(each.time), each.bond) for each in self.inherited if each.bond is not None)
        self._bonds = self._history(dict(brought))

    def bond_on(self, today: date) -> Bond:
        """Tomorrow may have begun on another device. Any later day is from a wrong clock, and waits."""
        known = bisect_right(self._bonds, today.toordinal() + 1, key=lambda bond: (bond.last_day or today).toordinal())
        return self._bonds[known - 1].after_silence(today) if known else Bond()

    def _history(self, brought: dict[date, float]) -> list[Bond]:
        """An archive's bond includes the talk of its day. It never weakens one that is there."""
        bonds = [Bond()]
        for day in sorted(self.days | brought.keys()):
            strength, days_talked, last_day = bonds[-1].after_silence(day)
            if day in self.days:
                strength, days_talked = strength + GAIN * (BOND_MAX - strength), days_talked + 1
            if day in brought:
                strength = max(strength, brought[day]) if last_day else brought[day]
            bonds.append(Bond(strength, days_talked, day))
        return bonds[1:]


def day_of(time: datetime) -> date:
    return time.astimezone(UTC).date()
