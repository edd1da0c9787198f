"""The time that a query names, such as "in March 2026", "am 2. März" or "2026-03-02"."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
)
_MONTHS = {name: number for names in _NAMES for number, name in enumerate(names.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?(?!\w)"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The most exact form comes first. A month's name alone may be another word, as in "you may".
_FORMS = [
    re.compile(rf"\b{form}")
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
        rf"{_MONTH},? {_YEAR}",
        rf"(?:in|im|of|during|last) {_MONTH}",
        _YEAR,
    )
]


def periods(query: str, years: Iterable[int]) -> list[tuple[date, date]]:
    """First and last days. A period without a year is meant in each of `years`."""
    if not (found := next(filter(None, (form.search(query.lower()) for form in _FORMS)), None)):
        return []
    named = {part: _MONTHS.get(text) or int(text) for part, text in found.groupdict().items() if text}
    spans = []
    for year in [named["year"]] if "year" in named else years:
        with suppress(ValueError):  # no such day
            first, month = date(year, named.get("month", 1), named.get("day", 1)), named.get("month", 12)
            spans.append((first, date(year, month, named.get("day", monthrange(year, month)[1]))))
    return spans
