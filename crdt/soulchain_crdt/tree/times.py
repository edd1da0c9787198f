"""Timestamps in a file's own values, of which the later wins with no conflict. Only a writer looks at them."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from soulchain_crdt.patterns import regex

_EVENT = (
    "modified|updated?|changed|edited|saved|seen|accessed|synced|checked|touched|refreshed|condensed"
    "|ge(?:ä|ae)ndert|aktualisiert|bearbeitet|gesehen|verdichtet"
)
_NAME = regex(rf"(?:last|zuletzt|letzte).+|(?:date)?(?:{_EVENT})(?:at|on|am|time|date)?(?:ms|utc)?|mtime(?:ms)?")
_NO_LETTER = regex(r"[\W_]")

_EPOCH = regex(r"[1-9](?:[0-9]{9}|[0-9]{12})(?:\.[0-9]+)?")  # seconds or milliseconds, from 2001 on
_SECONDS_MAX = 10**10
_CLOCK = regex(
    r"(?:[\s,_t]+|\s+(?:at|um)\s+)(?P<hour>\d\d?)(?:[:.-](?P<minute>\d\d)(?:[:.-](?P<second>\d\d(?:\.\d+)?))?)?"
    r"\s*(?P<half>[ap]m)?(?:uhr)?\s*(?P<zone>[a-z]*)(?P<offset>[+-]\d\d:?\d\d)?"
)
_WEEKDAY = r"(?:[^\W\d]+\.?,?\s+)??"
_DATES = [
    regex(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"),
    regex(rf"{_WEEKDAY}(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)[-/.] ?(?P<year>\d{{4}}|\d\d)"),
    regex(rf"{_WEEKDAY}(?P<day>\d\d?)(?:\.|st|nd|rd|th)?[ _-]?(?P<month>[^\W\d_]{{3,}})[ .,_-]*(?P<year>\d{{4}})"),
    regex(rf"{_WEEKDAY}(?P<month>[^\W\d_]{{3,}})[ ._]+(?P<day>\d\d?)(?:st|nd|rd|th)?[ ,_]+(?P<year>\d{{4}})"),
]
_MONTHS = "jan", "feb", "mar mär mae mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_ZONES = {"": "+0000", "z": "+0000", "utc": "+0000", "gmt": "+0000"}
_ZONES |= {"cet": "+0100", "mez": "+0100", "cest": "+0200", "mesz": "+0200"}
_CHARACTERS_MAX = 64


@lru_cache(maxsize=1024)
def is_timestamp_name(name: str) -> bool:
    """Whether a time under this name says when something last happened, as with `updatedAt` or `last_seen`."""
    return _NAME.fullmatch(_NO_LETTER.sub("", name.lower())) is not None


def read_time_ms(text: str) -> float | None:
    """None if `text` is no time, or could be either of two, as 03/04/2026. With no zone it counts as UTC."""
    if len(text := text.strip(" \t\"'")) > _CHARACTERS_MAX:
        return None
    if _EPOCH.fullmatch(text):
        return float(text) * (1000 if float(text) < _SECONDS_MAX else 1)
    for read in (datetime.fromisoformat, _read_written):
        with suppress(ValueError, KeyError):
            moment = read(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000
    return None


def _read_written(text: str) -> datetime:
    """A date as people write it in English or German."""
    text = text.lower()
    if not (date := next(filter(None, (pattern.match(text) for pattern in _DATES)), None)):
        raise ValueError("no date")
    year, day = int(date["year"]) + 2000 * (len(date["year"]) == 2), int(date["day"])
    month = int(date["month"]) if date["month"].isdigit() else _MONTH_NUMBERS[date["month"][:3]]
    if date.groupdict().get("mark", ".") != ".":  # only with dots does the day always come first
        if day != month and max(day, month) <= len(_MONTHS):
            raise ValueError("day and month could be swapped")
        month, day = sorted((month, day))
    if not (clock := _CLOCK.fullmatch(text[date.end() :] or " 0")):
        raise ValueError("no time of day")
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "pm") if clock["half"] else int(clock["hour"])
    time = f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{clock['offset'] or _ZONES[clock['zone']]}"
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{time}")
