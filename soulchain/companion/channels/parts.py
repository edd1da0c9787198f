"""Cutting a long text into messages."""

import re

_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"\n"), re.compile(r"[.!?]\s|[。！？]"), re.compile(r"\s"))


def first_part(text: str, units_max: int) -> str:
    """As much as fits in `units_max` UTF-16 code units, ending at the best break in its second half."""
    fitting = text[:units_max].encode("utf-16-le")[: 2 * units_max].decode("utf-16-le", "ignore")
    if len(fitting) == len(text):
        return text
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(fitting, len(fitting) // 2)]:
            return fitting[: ends[-1]]
    return fitting
