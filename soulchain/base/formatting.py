"""Numbers, sizes and times, as every message writes them."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches

_UNITS = {"TB": 10**12, "GB": 10**9, "MB": 10**6, "kB": 10**3}

NEAREST_SHOWN = 3


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], shown: int = 5) -> str:
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest


def escaped(text: str) -> str:
    """Text that can be encoded, though it quotes a name from the disk with bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def visible(text: str) -> str:
    """On one line, and without the characters that turn or hide text, which could make it look like another."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def size_text(size_bytes: int) -> str:
    unit, unit_bytes = next((each for each in _UNITS.items() if size_bytes >= each[1]), ("bytes", 1))
    return f"{round(size_bytes / unit_bytes, 1):g} {unit}"


def parse_size(text: str) -> int | None:
    """In bytes, from such as 500MB or 1.5 GiB."""
    if not (found := re.fullmatch(r"(\d{1,16}(?:\.\d+)?) ?([kmgt])(i?)b?", text.strip().lower())):
        return None
    return int(float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1))


def local_time(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"


def ago(then: datetime) -> str:
    seconds = (datetime.now(UTC) - then).total_seconds()
    for unit_s, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= unit_s:
            return f"{count(int(seconds // unit_s), unit)} ago"
    return "just now"


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence for someone who has misspelt a name, or nothing if there are none."""
    close = get_close_matches(name, list(names), NEAREST_SHOWN, cutoff=0)
    return f"The nearest: {', '.join(close)}." if close else ""
