"""Refusing a caller's values before anything is written, with a message that says what would do."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, timedelta

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import inner_of
from soulchain.base.times import parse_ago
from soulchain.features.memory.dates import ambiguity
from soulchain.features.memory.entry import RANGES
from soulchain.features.memory.periods import Period, Span, spans_of

TEXT_LETTERS_MAX = 100_000


def text(name: str, value: str, *, may_be_empty: bool = False) -> str:
    if not isinstance(value, str) or not (may_be_empty or value.strip()):
        raise UserError(f"{name} is empty. Give some words.")
    if len(value) > TEXT_LETTERS_MAX:
        raise UserError(
            f"{name} is over {TEXT_LETTERS_MAX:,} characters. Shorten it, or save it as a file of the soul."
        )
    if "\0" in value or value != readable(value):
        raise UserError(f"{name} holds bytes that are not text. Give it as UTF-8.")
    return value.strip().replace("\r\n", "\n")


def readable(value: str) -> str:
    """Without the lone surrogates that stand for undecodable bytes in a command's arguments."""
    return value.encode(errors="replace").decode()


def path(value: str) -> str:
    given = unicodedata.normalize("NFC", readable(value))
    inner = inner_of(given)
    return given.removesuffix(inner) + inner.removeprefix("./").rstrip("/")


def choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UserError(f"There is no {name} {value!r}. Choose one of {', '.join(choices)}.")
    return value


def number(name: str, value: float) -> float:
    lowest, highest = RANGES[name]
    if not (isinstance(value, int | float) and lowest <= value <= highest):
        raise UserError(f"{name} cannot be {value!r}. Give a number from {lowest} to {highest}.")
    return float(value)


def positive(name: str, value: int) -> int:
    if not isinstance(value, int) or value < 1:
        raise UserError(f"{name} cannot be {value!r}. Give a whole number, 1 or more.")
    return min(value, 1 << 31)


def time(name: str, value: datetime | date | str) -> str:
    """In ISO form. A time without a zone is in the caller's."""
    now = datetime.now().replace(microsecond=0)
    with _as_a_time(name, value):
        if isinstance(value, str) and (ago_ms := parse_ago(value)) is not None:
            return (now.astimezone() - timedelta(milliseconds=ago_ms)).astimezone().isoformat(timespec="seconds")
        start, end = _span(name, value, now)
        if start.tzinfo:
            return start.isoformat()
        # What happened "today" is no older than what was said this morning.
        return (now if start <= now < end and not str(value)[:1].isdigit() else start).astimezone().isoformat()


def period(since: datetime | date | str | None, until: datetime | date | str | None) -> Period | None:
    """From the start of the one to the end of the other."""
    now, whole = datetime.now().replace(microsecond=0), Period()
    with _as_a_time("since", since):
        first = whole if since is None else _span("since", since, now).period()
    with _as_a_time("until", until):
        last = whole if until is None else _span("until", until, now).period()
    if first.start_s >= last.end_s:
        raise UserError(f"since ({since}) is later than until ({until}). Swap them.")
    return None if first is last else Period(first.start_s, last.end_s, first.local_start_s, last.local_end_s)


def _span(name: str, value: datetime | date | str, now: datetime) -> Span:
    given = value.isoformat() if isinstance(value, date) else str(value)
    if (ago_ms := parse_ago(given)) is not None and not spans_of(given, now):  # a short form, such as "90m ago"
        then = now.astimezone() - timedelta(milliseconds=ago_ms)
        given = then.isoformat(timespec="seconds") if ago_ms < 24 * 3600 * 1000 else str(then.date())
    if len(spans := spans_of(given, now)) > 1:
        raise UserError(f"{name}: {ambiguity(given, [span.start for span in spans])}. Give it in one of those forms.")
    (span,) = spans
    return span


@contextmanager
def _as_a_time(name: str, value: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, OSError):
        examples = '2026-03-02, 2026-03-02T14:30, today, "last Tuesday" or "2 hours ago"'
        raise UserError(f"{name} cannot be {value!r}. Give a time such as {examples}.") from None
