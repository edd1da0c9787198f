"""Time zones, and hours of the day that are kept quiet in one."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

_HOUR = r"([01]?\d|2[0-3])(?::([0-5]\d))?"
_SPAN = re.compile(rf"{_HOUR} ?[-\u2013] ?{_HOUR}", re.ASCII)
_LEAD = timedelta(minutes=5)


def zone_of(name: str) -> tzinfo | None:
    """For a name such as "Europe/Berlin", or an offset such as "+05:30"."""
    with suppress(KeyError, ValueError, OSError):
        return datetime.strptime(name, "%z").tzinfo if name[:1] in "+-" else ZoneInfo(name)
    return None


def span_of(text: str) -> tuple[time, time] | None:
    """For "22:00-08:00" or "22-8"."""
    if not (found := _SPAN.fullmatch(text)):
        return None
    start, end = time(int(found[1]), int(found[2] or 0)), time(int(found[3]), int(found[4] or 0))
    return None if start == end else (start, end)


@dataclass(frozen=True)
class OwnerHours:
    zone: str
    """Empty while it is not known. UTC then stands in."""
    quiet: str
    """Such as "22:00-08:00", or "off"."""

    @property
    def tzinfo(self) -> tzinfo:
        return zone_of(self.zone) or UTC

    def is_quiet(self, moment: datetime) -> bool:
        """The quiet hours begin a little early, since sending takes time."""
        if not (span := span_of(self.quiet)):
            return False
        start, end = span
        walls = ((moment.astimezone(UTC) + lead).astimezone(self.tzinfo).time() for lead in (timedelta(), _LEAD))
        return any(start <= wall < end if start < end else not end <= wall < start for wall in walls)

    def free_from(self, moment: datetime) -> datetime:
        """The moment, or the end of its quiet hours. It steps through real time: summer time moves wall clocks."""
        for _ in range(timedelta(days=1) // _LEAD):
            if not self.is_quiet(moment):
                break
            moment = datetime.fromtimestamp((moment.timestamp() // _LEAD.seconds + 1) * _LEAD.seconds, UTC)
        return moment
