"""Calendar dates as people and note apps write them, in English and German.

The patterns here only find a date among other words, and dateutil reads it. Nothing depends on the current time or on
this device's zone, so all devices read a file alike.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dateutil.parser import parser

DATE_LETTERS_MAX = 100

MONTHS = (
    "january januar jänner jan",
    "february februar feb",
    "march märz maerz mar mär mrz",
    "april apr",
    "may mai",
    "june juni jun",
    "july juli jul",
    "august aug",
    "september sept sep",
    "october oktober oct okt",
    "november nov",
    "december dezember dec dez",
)
WEEKDAYS = (
    "monday montag",
    "tuesday dienstag",
    "wednesday mittwoch",
    "thursday donnerstag",
    "friday freitag",
    "saturday samstag sonnabend",
    "sunday sonntag",
)

MONTH = rf"(?:{'|'.join(' '.join(MONTHS).split())})(?![^\W\d_])"
YEAR = r"(?:19|20)\d\d"
DAY = r"\d\d?(?:st|nd|rd|th)?"
_GAP = r"[ ,._/-]{1,2}"
WHOLE_DATE = rf"""(?xi)(?<!\d){YEAR}[-_./ ]\d\d?[-_./ ]\d\d?(?!\d)
    | (?<![^\W_])(?:
        {YEAR}(?:0[1-9]|1[0-2])[0-3]\d(?=(?:t?\d{{4}}(?:\d\d)?z?)?(?![^\W_]))
        | (?: \d\d?[-_./]\d\d?[-_./]{YEAR} | \d\d?\.\ \d\d?\.\ {YEAR}
            | {DAY}(?:{_GAP})?(?:of\ )?{MONTH}(?:{_GAP})?{YEAR}
            | {MONTH}{_GAP}{DAY}{_GAP}{YEAR}
            | {YEAR}{_GAP}(?:\d\d{_GAP})?{MONTH}{_GAP}{DAY}
        )(?!\d)
    )"""

_NUMBERS_ONLY = re.compile(r"(?<![\d:./-])\d\d?([-/ ])\d\d?\1(\d\d|\d{4})(?![\d:])")
_MONTH_FOLDER = rf"(?i)(?<=\d{{4}}[/-])\d\d{_GAP}(?={MONTH})"  # as in 2026/03-March/02
_EPOCH = re.compile(r"1\d{9}(\d{3})?")
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"\(.*\)|[\[\]]", ""),  # the name of a zone, and a wiki's link
        (r"_", "-"),
        (r"(?<![\d:])(\d\d?)\. ?(\d\d?)\. ?(?=\d\d)", r"\1.\2."),
        (r"(?<=[^\W\d])\.|\.(?!\d)", " "),
        (r"(?:GMT|UTC)(?=[+-]\d)", ""),  # dateutil would reverse the sign, as POSIX does
        (r"(?<![\d:.])(\d\d?)(?:[:.](\d\d))? ?uhr\b", lambda found: f"{found[1]}:{found[2] or '00'}"),
    )
]
_ZONE_HOURS = {"CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
_LEAP_YEARS = datetime(2000, 1, 1), datetime(2004, 3, 2)  # they differ in every part, which shows what a text lacks


def readings(text: str) -> list[datetime]:
    """What a date, perhaps with a time, can mean: nothing if it is none, and several things if it is ambiguous.

    Each has a zone only if the text gives one.
    """
    if not (text := text.strip()) or len(text) > DATE_LETTERS_MAX:
        return []
    if _EPOCH.fullmatch(text):
        return [datetime.fromtimestamp(int(text[:10]), UTC)]
    with suppress(ValueError):
        if not text.isdigit() or len(text) == len("20260302"):
            return [datetime.fromisoformat(text)]
    text = re.sub(_MONTH_FOLDER, "", text)
    orders = [(not re.search(r"(?<![\d:+-])\d{4}[-_./ ]\d\d?[-_./ ]\d|\d{8}", text), False)]
    if numbers := _NUMBERS_ONLY.search(text.replace("_", "-")):
        orders = [(True, False), (False, False)] + [(False, True)] * (numbers[1] == "-" and len(numbers[2]) == 2)
    found = set()
    for is_day_first, is_year_first in orders:
        one, other = (read(text, base, is_day_first=is_day_first, is_year_first=is_year_first) for base in _LEAP_YEARS)
        if one and one == other and (is_day_first or numbers or _is_in_order(one, text)):
            found.add(one)
    return sorted(found)


def read(text: str, base: datetime, *, is_day_first: bool = True, is_year_first: bool = False) -> datetime | None:
    """`base` gives the parts that the text lacks."""
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    with suppress(ValueError, ArithmeticError):
        time: datetime = _parser().parse(text, base, tzinfos=_zone, dayfirst=is_day_first, yearfirst=is_year_first)
        time.utcoffset()  # fails if that is a day or more
        return time
    return None


def ambiguity(text: str, meanings: list[datetime]) -> str:
    return f"{text!r} can mean {' or '.join(str(each.date()) for each in meanings)}"


def _is_in_order(time: datetime, text: str) -> bool:
    """dateutil would take 2026-13-02 for the 13th of February."""
    numbers = re.search(r"\d{4}[-_./ ](\d\d?)[-_./ ]\d", text)
    return not numbers or int(numbers[1]) == time.month


def _zone(name: str | None, offset_s: int | None) -> int | None:
    return _ZONE_HOURS[name] * 3600 if offset_s is None and name in _ZONE_HOURS else offset_s


@cache
def _parser() -> "parser":
    from dateutil.parser import parser, parserinfo  # most dates are in ISO form, and need no import

    months, weekdays = MONTHS, WEEKDAYS

    class Words(parserinfo):  # type: ignore[misc]
        JUMP = (*parserinfo.JUMP, "the", "am", "um", "den", "der", "dem")
        MONTHS = tuple(tuple(names.split()) for names in months)
        WEEKDAYS = tuple((*names.split(), names[:3], names.split()[1][:2]) for names in weekdays)

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified or year > 99 else year + (2000 if year < 70 else 1900)

    return parser(Words())
