"""Refusing a caller's values before anything is written, with a message that says what would do."""

import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import inner_of
from soulchain.base.times import parse_ago
from soulchain.features.memory.entry import RANGES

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
    try:
        if isinstance(value, str) and (ago_ms := parse_ago(value)) is not None:
            return (datetime.now() - timedelta(milliseconds=ago_ms)).astimezone().isoformat(timespec="seconds")
        parsed = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value.strip())
        return (parsed if parsed.tzinfo else parsed.astimezone()).isoformat()
    except (ValueError, OverflowError):
        examples = '2026-03-02, 2026-03-02T14:30 or "2 days ago"'
        raise UserError(f"{name} cannot be {value!r}. Give a date such as {examples}.") from None
