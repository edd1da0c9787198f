"""JSON as lines to search: each value under its name, with its escapes undone.

It goes by tokens, since a parser would lose the line numbers, and refuse comments, JSON Lines and a file cut short.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

NAME_LETTERS_MAX = 64

_TOKEN = re.compile(
    r"""(?P<string>"(?>[^"\\\n]++|\\.)*+"?)(?P<colon>\s*+:)?
    | (?P<comment>//[^\n]*+ | /\*(?s:.*?)(?:\*/|\Z))
    | [\[\]{}]
    | (?>-?\d[\d.eE+-]*+,\s*+)++-?\d[\d.eE+-]*+  # a vector is one value, or each number would be a passage
    | [^\s"\[\]{},](?>[^\n"\[\]{},/]++|/(?![/*]))*+""",
    re.VERBOSE,
)
_DECODER = json.JSONDecoder(strict=False)


class Value(NamedTuple):
    text: str
    line: int
    container: int
    """The same for the members of one object or array."""


@dataclass
class _Container:
    number: int
    name: str
    """Of the member that it is the value of, or else that of the array around it."""
    member: str = ""


def values(text: str) -> Iterator[Value]:
    numbers, line, offset = count(1), 1, 0
    opened = [_Container(0, "")]
    for token in _TOKEN.finditer(text):
        line, offset, inner = line + text.count("\n", offset, token.start()), token.start(), opened[-1]
        if token[0] in ("{", "["):
            opened.append(_Container(next(numbers), inner.member or inner.name))
        elif token[0] in ("}", "]"):
            del opened[max(len(opened) - 1, 1) :]
        elif token["colon"]:
            inner.member = _unquoted(token["string"])
        elif token["comment"]:
            yield Value(" ".join(token[0].strip("/*").split()), line, inner.number)
        elif token[0].strip() != "null":
            # A name that every value below it repeats is cut, or a small file could make a huge index.
            label = f"{inner.name[:NAME_LETTERS_MAX]} {inner.member}".strip()
            inner.member = inner.member[:NAME_LETTERS_MAX]
            if value := " ".join((_unquoted(token[0]) if token["string"] else token[0]).split()):
                yield Value(f"{label}: {value}" if label else value, line, inner.number)


def _unquoted(string: str) -> str:
    with suppress(ValueError):
        if "\\" in string:  # half an emoji cannot be encoded
            return str(_DECODER.decode(string)).encode(errors="replace").decode().replace("\0", " ")
    return string.strip('"')
