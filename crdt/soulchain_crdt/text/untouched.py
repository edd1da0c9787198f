"""Reading a text that has only been imported. Most notes stay so, and need none of what `View` keeps for edits."""

import re
from collections.abc import Collection

from soulchain_crdt.kind import STAMP_PATTERN
from soulchain_crdt.text.edits import EDIT_MARKS, IMPORT, NAME_LENGTH, TOP

_IMPORT = re.compile(rf"&{IMPORT}{STAMP_PATTERN}   {TOP};([-\w.,]+);;\w*;", re.ASCII)
_TEXT_AT = 1 + NAME_LENGTH + 1


def untouched_lines(rows: Collection[str]) -> list[str] | None:
    """What `View` would show. None unless the rows are one import of whole lines, with a text for each."""
    edits = [row for row in rows if row[0] in EDIT_MARKS]
    if len(edits) != 1 or not (match := _IMPORT.fullmatch(edits[0])):
        return None
    heads, written = [f"+{uid} " for uid in match[1].split(",")], [row for row in rows if row[0] == "+"]
    texts = {row[:_TEXT_AT]: row[_TEXT_AT:] for row in written}
    if len(heads) != len(written) or len(heads) != len(texts) or texts.keys() != set(heads):
        return None
    return [texts[head] for head in heads] if set(map(len, heads)) == {_TEXT_AT} else None
