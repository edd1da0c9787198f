"""Items of a numbered list, whose numbers change with every item above (FORMAT.md, "Conflicts"). This is format."""

import re

from soulchain_crdt.text.names import digest

_SHIFT_MAX = 32
_MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"  # "3. Mai" is a date
_ITEM = re.compile(rf"([ \t]*)([0-9]{{1,3}})([.)] (?!{_MONTHS}).*)", re.DOTALL)


def is_renumbered(line: str, old_hash: str | None) -> bool:
    """Whether `line` is the item that had this hash, at most under another number. Its old text is gone."""
    if not (item := _ITEM.fullmatch(line)):
        return False
    numbers = range(max(0, int(item[2]) - _SHIFT_MAX), int(item[2]) + _SHIFT_MAX + 1)
    return any(digest(f"{item[1]}{number}{item[3]}") == old_hash for number in numbers)
