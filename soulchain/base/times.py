"""Moments as people give them."""

import re
from datetime import UTC, datetime, timedelta

from soulchain.base.errors import UserError

CHANGE_ID = re.compile("[0-9a-f]{12}")

_UNITS_S = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800, "month": 2592000, "year": 31536000}
_SHORT = {"s": "second", "sec": "second", "m": "minute", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_AGO = re.compile(r"(\d{1,9}(?:\.\d+)?|an?|one) ?([a-z]+?)s? ago")


def parse_ago(text: str) -> int | None:
    """How many milliseconds ago, if the text says so."""
    words = " ".join(text.lower().split())
    words = {"now": "0 seconds ago", "yesterday": "1 day ago", "last week": "1 week ago"}.get(words, words)
    if (found := _AGO.fullmatch(words)) and (unit_s := _UNITS_S.get(_SHORT.get(found[2], found[2]))):
        return round((float(found[1]) if found[1][0].isdigit() else 1) * unit_s * 1000)
    return None


def parse_time(text: str, now_ms: int) -> int | None:
    """Milliseconds since 1970, or None if it is no time. One without a zone is local."""
    if (ago_ms := parse_ago(text)) is not None:
        return now_ms - ago_ms
    try:
        return round(datetime.fromisoformat(text.strip()).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        return None


def time_of(ms: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=ms)


def as_text(moment: str | datetime) -> str:
    return moment.astimezone().isoformat() if isinstance(moment, datetime) else moment


def not_a_time(text: str, examples: list[str]) -> UserError:
    nearest = f" The latest changes are at {', '.join(examples)}." if examples else ""
    return UserError(
        f'{text!r} is not a time. Give one like 2026-03-02T18:00 or "2 hours ago", or a change\'s id.{nearest}'
    )
