"""Lines that only say when a file was last changed (FORMAT.md, "Timestamps"). Of rival ones the later is right.

Readers decide this, so unlike the times of structured files, every pattern here is format.
"""

import re
from datetime import date

from soulchain_crdt.patterns import regex

_LINE_LENGTH_MAX = 120
_EVENT = (
    "modified|modification|updated?|edited|changed|revised|reviewed|accessed|saved|synced|checked|seen|refreshed"
    "|mod|mtime|timestamp|geändert|aktualisiert|bearbeitet"
)
_LABEL = rf"(?:(?:last|date|zuletzt)[-_ ]?)?(?:{_EVENT})(?:[-_ ]?(?:at|on|am|date|time))?|(?:last|letzte)[-_ ]?[a-zä_]+"
_LINE = regex(rf"""[-*_>#<!/("' \t]*({_LABEL})[*_"']*[:= ](.*[0-9].*)""", re.DOTALL)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"({_MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_WORD = regex(r"""[^-0-9+:=.,/*_>()"' \t]+""")
_DATE_WORD = regex(
    rf"{_MONTH}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|t|z|utc|gmt|[ecmp][sd]?t|ces?t|[ap]m|uhr|at|on|st|nd|rd|th"
)
_NUMBER = regex(r"""[ :="']*([0-9]{1,15})[ ,"']*""")
_DATES = [  # each with the groups of its year, month and day
    (regex(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})"), (1, 2, 3)),
    (regex(r"([0-9]{1,2})\.([0-9]{1,2})\.([0-9]{4})"), (3, 2, 1)),
    (regex(rf"([0-9]{{1,2}})(?:st|nd|rd|th|\.)? {_MONTH},? ([0-9]{{4}})"), (3, 2, 1)),
    (regex(rf"{_MONTH}\.? ([0-9]{{1,2}})(?:st|nd|rd|th)?,? ([0-9]{{4}})"), (3, 1, 2)),
]
_CLOCK = regex(r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.([0-9]+))?)? ?([ap]m)?(?:([-+])([0-9]{2}):?([0-9]{2}))?")
_CAPITAL = regex("[A-ZÄ]")


def is_timestamp(line: str) -> bool:
    return _read(line) is not None


def latest(lines: list[str]) -> int | None:
    """Which of these lines, the oldest save first, is the latest. None unless all are timestamps with one label."""
    read = [each for each in map(_read, lines) if each]
    if len(read) < len(lines) or len({label for label, _ in read}) != 1:
        return None
    times = [time for _, time in read if time is not None]
    return max(range(len(lines)), key=lambda n: (times[n] if len(times) == len(lines) else 0, n))


def _read(line: str) -> tuple[str, int | None] | None:
    """The label, and the time if its spelling leaves no doubt."""
    if len(line) > _LINE_LENGTH_MAX:
        return None
    match = _LINE.fullmatch(_CAPITAL.sub(lambda capital: capital[0].lower(), line))
    if not match or not all(map(_DATE_WORD.fullmatch, _WORD.findall(match[2]))):
        return None
    number = _NUMBER.fullmatch(match[2])
    time = int(number[1]) if number else _time_ms(match[2])
    # "last_page: 12" and "checked: 3" count something else.
    is_time = len(number[1]) >= 10 if number else time is not None or re.search("[0-9][:/][0-9]", match[2])
    return (match[1], time) if is_time else None


def _time_ms(value: str) -> int | None:
    for pattern, groups in _DATES:
        if match := pattern.search(value):
            year, month, day = (int(it) if it.isdigit() else _MONTHS.index(it) // 4 + 1 for it in match.group(*groups))
            if year < 1970 or not 1 <= month <= 12:
                return None
            days = (date(year, month, 1) - date(1970, 1, 1)).days + day - 1
            return days * 86_400_000 + _time_of_day_ms(value[match.end() :])
    return None


def _time_of_day_ms(value: str) -> int:
    if not (clock := _CLOCK.search(value)):
        return 0
    hour, minute, second, zone_hours, zone_minutes = (int(it or 0) for it in clock.group(1, 2, 3, 7, 8))
    hour = hour % 12 + 12 * (clock[5] == "pm") if clock[5] else hour
    zone = (zone_hours * 60 + zone_minutes) * (-1 if clock[6] == "-" else 1)
    return ((hour * 60 + minute - zone) * 60 + second) * 1000 + int(f"{clock[4] or ''}000"[:3])
