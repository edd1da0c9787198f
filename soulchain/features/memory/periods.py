"""The time that a question or an option names, such as "last Tuesday", "am 2. März" or "in March 2026".

This runs in the caller's process, whose zone is the user's. A node may run in another.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import inf
from typing import NamedTuple

from soulchain.features.memory import dates
from soulchain.features.memory.dates import DAY, MONTH, YEAR

QUERY_LETTERS_MAX = 4000
PHRASES_MAX = 4
YEARS_BACK = 30
"""A date without a year is meant in each of so many."""


@dataclass(frozen=True)
class Period:
    """Its end is not part of it."""

    start_s: float = -inf
    end_s: float = inf
    local_start_s: float = -inf
    """What the user's clock showed, read as if that were UTC. Notes that give no zone are compared with this."""
    local_end_s: float = inf


@dataclass(frozen=True)
class NamedTime:
    periods: tuple[Period, ...] = ()
    phrases: tuple[str, ...] = ()
    """The words that name it, in lower case."""
    is_relative: bool = False
    """Whether those words would mean another time in a note, as "yesterday" does."""


class Span(NamedTuple):
    """Without a zone, its times are local."""

    start: datetime
    end: datetime

    def has_begun(self, now: datetime) -> bool:
        return self.start <= (now.astimezone() if self.start.tzinfo else now)

    def period(self) -> Period:
        local = ((time.astimezone() if time.tzinfo else time).replace(tzinfo=UTC).timestamp() for time in self)
        return Period(self.start.timestamp(), self.end.timestamp(), *local)


def _table(rows: dict[str, int]) -> dict[str, int]:
    return {word: value for words, value in rows.items() for word in words.split("|")}


_DAYS_FROM_TODAY = _table(
    {
        "day before yesterday|vorgestern": -2,
        "yesterday|last night|gestern|letzte nacht|gestrigen|gestrige": -1,
        "today|tonight|this morning|this afternoon|this evening|heute|heutigen|heutige": 0,
        "day after tomorrow|übermorgen": 2,
        "tomorrow|morgen": 1,
    }
)
_NUMERALS = """an|a|one|einem|einer two|zwei three|drei four|vier five|fünf six|sechs seven|sieben eight|acht nine|neun
ten|zehn eleven|elf twelve|zwölf"""
_COUNTS = _table({"a couple of": 2, "a few|ein paar": 3} | {words: n for n, words in enumerate(_NUMERALS.split(), 1)})
_UNITS = {
    "minutes": "minutes?|minuten",
    "hours": "hours?|stunden?",
    "days": "days?|tag(?:en?)?",
    "weeks": "weeks?|wochen?",
    "months": "months?|monat(?:en?|s)?",
    "years": "years?|jahr(?:en?|es)?",
}
_WEEKDAYS = {name: number for number, names in enumerate(dates.WEEKDAYS) for name in names.split()}
_LAST = "last|past|previous|(?:letzt|vorig|vergangen)e[nmrs]?"
_NEXT = "next|(?:nächst|kommend)e[nmrs]?"
_WHICH = rf"(?:(?P<last>{_LAST})|(?P<before>vorletzte[nmrs]?)|(?P<next>{_NEXT})|(?P<this>this|diese[nmrs]?))"
_COUNT = rf"(?P<count>\d{{1,4}}|{'|'.join(_COUNTS)})"
_UNIT = rf"(?P<unit>{'|'.join(_UNITS.values())})"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_PART_OF_DAY = r"(?: ?(?:morning|afternoon|evening|night|morgen|früh|vormittag|mittag|nachmittag|abend|nacht))?"
_WEEK = r"(?P<unit>week|woche)"
# Every command imports this module, so the long patterns are compiled only when they are used.
_RELATIVE = [
    rf"(?<!\w)(?:{form})(?!\w)"
    for form in (
        rf"{_WHICH} {_WEEK},? (?:on |am )?{_WEEKDAY}",
        rf"{_WEEKDAY},? (?:of |der )?{_WHICH} {_WEEK}",
        rf"(?:{_WHICH} )?{_WEEKDAY}{_PART_OF_DAY}",
        rf"(?<!guten )(?<!jeden )(?<!\bam )(?P<day>{'|'.join(_DAYS_FROM_TODAY)}){_PART_OF_DAY}",
        rf"{_COUNT} {_UNIT} ago",
        rf"vor {_COUNT} {_UNIT}",
        rf"(?P<recent>{_LAST}) (?:a )?(?:{_COUNT}|few|paar) {_UNIT}",
        rf"(?P<recent>the (?:last|past)|past) {_UNIT}(?! of)",
        rf"(?:{_WHICH}|the|am) (?P<weekend>weekend|wochenende)",
        rf"{_WHICH} {_UNIT}(?! of)",
    )
]
# The most exact form comes first. A month's name alone may be another word, as in "you may".
_PARTIAL = [
    (rf"(?<!\w)(?:{form})(?!\w)", unit)
    for form, unit in (
        (rf"(?<![\d.])\d\d?\.\d\d?\.\d\d(?![\d.])|{DAY}\.? (?:of )?{MONTH}|{MONTH}\.? {DAY}", "days"),
        (r"(?<=\bam )\d\d?\.\d\d?\.", "days"),
        (rf"{YEAR}-\d\d|{MONTH}\.?,? {YEAR}", "months"),
        (rf"(?:(?<=\bin )|(?<=\bim )|(?<=\bof )|(?<=during )|(?<=last )|(?<=letzten )){MONTH}(?<!\bjan)", "months"),
        (YEAR, "years"),
    )
]
_CLOCK = re.compile(r"\d:\d|\d ?(?:[ap]\.?m|uhr)\b")
_SINCE = re.compile(r"\b(?:since|seit)(?: the| dem)? $")
_RANGE = re.compile(r" ?(?:to|until|till|through|bis(?: zum)?|[-–])(?: the)? ?")
_BETWEEN = re.compile(r"\b(?:between|zwischen)(?: the| dem)? $")


class _Phrase(NamedTuple):
    found: re.Match[str]
    spans: list[Span]


def named_time(query: str, now: datetime) -> NamedTime:
    """`now` is local, and has no zone. An ambiguous date stands for each of its meanings."""
    if re.fullmatch(YEAR, text := normal(query)):  # it may as well be a door's code
        return NamedTime()
    exact = _calendar_phrases(text, now)
    relative = [] if exact and not re.fullmatch(YEAR, exact[0].found[0]) else _relative_phrases(text, now)
    phrases = (relative or exact)[:PHRASES_MAX]
    spans = [span for phrase in phrases for span in phrase.spans]
    for one, other in pairwise(phrases):
        is_range = _RANGE.fullmatch(text, one.found.end(), other.found.start())
        if is_range or _BETWEEN.search(text, 0, one.found.start()):
            spans += [Span(first.start, last.end) for first, last in zip(one.spans, other.spans, strict=False)]
    for phrase in phrases:
        if _SINCE.search(text, 0, phrase.found.start()):
            spans += [Span(span.start, now) for span in phrase.spans if span.has_begun(now)][-1:]
    periods = []
    for span in spans:
        with suppress(ValueError, OverflowError, OSError):  # before the system's calendar begins
            periods.append(span.period())
    is_relative = any(phrase.found[0] not in _WEEKDAYS for phrase in relative)
    return NamedTime(tuple(periods), tuple(phrase.found[0] for phrase in phrases), is_relative)


def ambiguities(query: str) -> list[str]:
    """A sentence for each date in the query that can be read in two ways."""
    phrases = (found[0] for found in re.finditer(dates.WHOLE_DATE, normal(query)))
    return [
        f"{dates.ambiguity(text, meanings)}, so both were searched. Write it as YYYY-MM-DD to choose."
        for text in dict.fromkeys(phrases)
        if len(meanings := dates.readings(text)) > 1
    ]


def spans_of(value: str, now: datetime) -> list[Span]:
    """The meanings of a text that is a time and nothing else. One with a time of day lasts a second."""
    text = normal(value)
    if meanings := dates.readings(value):
        has_clock = not re.fullmatch(dates.WHOLE_DATE, text) and (
            _CLOCK.search(text) or re.search(r"\dt\d|^\d{10}", text)
        )
        return [_lasting(time, "seconds" if has_clock or time != _midnight(time) else "days") for time in meanings]
    if text in ("now", "jetzt"):
        return [_lasting(now, "seconds")]
    text = f"in {text}" if re.fullmatch(MONTH, text) else text
    day, rest = _lasting(_midnight(now), "days"), text
    if phrases := _relative_phrases(text, now, is_exact=True) or _calendar_phrases(text, now):
        found, spans = phrases[0]
        if not spans:
            return []
        day = next((span for span in reversed(spans) if span.has_begun(now)), spans[0])
        rest = f"{text[: found.start()]} {text[found.end() :]}"
    if phrases and not set(rest.split()) - {"in", "im", "on", "am", "the"}:
        return [day]
    rest = re.sub(r"\b(?:noon|mittag)\b", "12:00", rest)
    time = dates.read(rest, day.start) if _CLOCK.search(rest) else None
    return [_lasting(time, "seconds")] if time and time.date() == day.start.date() else []


def normal(query: str) -> str:
    return " ".join(query[:QUERY_LETTERS_MAX].lower().split())


def _calendar_phrases(text: str, now: datetime) -> list[_Phrase]:
    """Those of the most exact form that the text has."""
    phrases = [
        _Phrase(found, [_lasting(time, "days") for time in dates.readings(found[0])])
        for found in [*re.finditer(dates.WHOLE_DATE, text)][:PHRASES_MAX]
    ]
    for form, unit in () if phrases else _PARTIAL:
        if matches := [*re.finditer(form, text)][:PHRASES_MAX]:
            return [_Phrase(found, [*_in_each_year(found[0], unit, now)]) for found in matches]
    return phrases


def _in_each_year(text: str, unit: str, now: datetime) -> Iterator[Span]:
    text = f"{text}2000" if (lacks_year := text.endswith(".")) else text
    if not (time := dates.read(text, datetime(2000, 1, 1))):
        return
    lacks_year = lacks_year or time != dates.read(text, datetime(2004, 1, 1))
    for year in range(now.year - YEARS_BACK, now.year + 2) if lacks_year else [time.year]:
        with suppress(ValueError):  # the 29th of February
            yield _lasting(time.replace(year=year), unit)


def _relative_phrases(text: str, now: datetime, *, is_exact: bool = False) -> list[_Phrase]:
    phrases: list[_Phrase] = []
    for found in (found for form in _RELATIVE for found in [*re.finditer(form, text)][:PHRASES_MAX]):
        if all(found.end() <= other.start() or other.end() <= found.start() for other, _ in phrases):
            with suppress(ValueError, OverflowError):  # thousands of years ago
                phrases.append(_Phrase(found, [_relative_span(found.groupdict(), now, is_exact)]))
    return sorted(phrases, key=lambda phrase: phrase.found.start())


def _relative_span(parts: dict[str, str | None], now: datetime, is_exact: bool) -> Span:
    today = _midnight(now)
    monday = _moved(today, "days", -today.weekday())
    step = -1 if parts.get("last") else -2 if parts.get("before") else 1 if parts.get("next") else 0
    unit = next((unit for unit, names in _UNITS.items() if re.fullmatch(names, parts.get("unit") or "")), "")
    if day := parts.get("day"):
        return _lasting(_moved(today, "days", _DAYS_FROM_TODAY[day]), "days")
    if name := parts.get("weekday"):
        day_of_this_week = _moved(monday, "days", _WEEKDAYS[name])
        if not unit:  # "last Tuesday" is the latest before today, in whichever week
            step += step < 0 and day_of_this_week < today
            step -= day_of_this_week > today and (bool(parts["next"]) or not (step or parts["last"] or parts["this"]))
        return _lasting(_moved(day_of_this_week, "weeks", step), "days")
    if parts.get("weekend"):
        is_over = not (step or parts["this"]) and today.weekday() < _WEEKDAYS["saturday"]
        saturday = _moved(monday, "days", _WEEKDAYS["saturday"] + 7 * (step - is_over))
        return Span(saturday, _moved(saturday, "days", 2))
    is_short = unit in ("minutes", "hours")
    base = now.astimezone() if is_short else today  # hours pass evenly when the clocks change, and days do not
    if "count" in parts or "recent" in parts:
        word = parts.get("count") or ("three" if "count" in parts else "one")
        then = _moved(base, unit, -(_COUNTS.get(word) or int(word)))
        if parts.get("recent"):
            return Span(then, _moved(base, "seconds" if is_short else "days", 1))
        if is_exact or unit == "days":
            return _lasting(then, "seconds" if is_short else "days")
        half = (_moved(then, unit, 1) - then) / 2  # "two weeks ago" is seldom meant to the day
        return Span(then - half, then + half)
    if is_short:
        return Span(_moved(base, unit, -1), _moved(base, "seconds", 1))
    first = {"days": today, "weeks": monday, "months": today.replace(day=1), "years": today.replace(month=1, day=1)}
    return _lasting(_moved(first[unit], unit, step), unit)


def _midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)


def _lasting(start: datetime, unit: str) -> Span:
    return Span(start, _moved(start, unit, 1))


def _moved(time: datetime, unit: str, count: int) -> datetime:
    if unit not in ("months", "years"):
        return time + timedelta(**{unit: count})
    from dateutil.relativedelta import relativedelta

    moved: datetime = time + relativedelta(**{unit: count})
    return moved
