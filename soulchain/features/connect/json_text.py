"""Editing the text of a JSON or JSON5 document in place.

An edit changes only the value that it names. Comments, order, spacing, line endings and a BOM stay as they are, which
a parser and a printer could not promise. Where a key is given twice, the last one counts, as in JavaScript.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Keys = Sequence[str | int]
"""The way to a value: the key in each object, and the index in each array."""

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\n\r]*|/\*.*?\*/)*", re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\\n]|\\\r\n|\\.)*"|'(?:[^'\\\n]|\\\r\n|\\.)*'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys(("\n", "\r", "\r\n"), "")
_NAME = re.compile(r"[\w$]+")
_NUMBER = re.compile(r"[+-]?(?:0[xX][0-9a-fA-F]+|Infinity|NaN|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_WORDS = {"true": True, "false": False, "null": None}
_CLOSERS = {"{": "}", "[": "]"}
_STRICT = json.JSONDecoder()


@dataclass(frozen=True)
class _Child:
    key: str | int
    value: Any
    start: int
    value_start: int
    end: int
    comma: int | None


def parse(text: str) -> Any:
    """Raises `json.JSONDecodeError`."""
    value, end = _value(text, _skip(text, 0))
    if (end := _skip(text, end)) < len(text):
        raise json.JSONDecodeError("Expected the end", text, end)
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Replace a value, or add it as the last of its object or array, which must exist."""
    opener = _locate(text, keys[:-1])
    children, closer = _children(text, opener)
    is_one_line = bool(children) and "\n" not in text[opener:closer]
    newline, step = "\r\n" if "\r\n" in text else "\n", _indent_step(text)
    outer = _indent_at(text, opener)
    inner = _indent_at(text, children[-1].start) if children else outer + step
    printed = json.dumps(value, indent=None if is_one_line else step, ensure_ascii=False).replace("\n", newline + inner)
    if old := _find(children, keys[-1]):
        return text[: old.value_start] + printed + text[old.end :]
    if isinstance(keys[-1], str):
        printed = f"{json.dumps(keys[-1], ensure_ascii=False)}: {printed}"
    printed = (" " if is_one_line else newline + inner) + printed
    at = len(text[:closer].rstrip())  # after any comment on the last child
    if not children:
        return text[:at] + printed + (text[at:] if "\n" in text[at:closer] else newline + outer + text[closer:])
    if (last := children[-1]).comma is not None:
        return f"{text[:at]}{printed},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{printed}{text[at:]}"


def remove(text: str, keys: Keys) -> str:
    """The inverse of a `put` that added the value, which must exist."""
    opener = _locate(text, keys[:-1])
    children, closer = _children(text, opener)
    child = _find(children, keys[-1])
    assert child
    before, after = text[: child.start], text[child.end : closer]
    if child.comma is not None:
        after = text[child.end : child.comma] + text[child.comma + 1 : closer]
    elif len(children) > 1 and (comma := children[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    may_follow_comment = "//" in before.rstrip().rpartition("\n")[2]
    if not may_follow_comment or after.lstrip(" \t\r").startswith("\n"):
        before = before.rstrip()
    inside = before[opener + 1 :] + after
    return text[: opener + 1] + (inside if inside.strip() else "") + text[closer:]


def _locate(text: str, keys: Keys) -> int:
    at = _skip(text, 0)
    for key in keys:
        child = _find(_children(text, at)[0], key)
        assert child
        at = child.value_start
    return at


def _find(children: list[_Child], key: str | int) -> _Child | None:
    return next((child for child in reversed(children) if child.key == key), None)


def _children(text: str, opener: int) -> tuple[list[_Child], int]:
    """Also gives where the closing bracket is."""
    children: list[_Child] = []
    closer, at = _CLOSERS[text[opener]], _skip(text, opener + 1)
    while not text.startswith(closer, at):
        if children and children[-1].comma is None:
            raise json.JSONDecodeError(f"Expected a comma or {closer}", text, at)
        key, value_start = _key(text, at) if closer == "}" else (len(children), at)
        value, end = _value(text, value_start)
        following = _skip(text, end)
        has_comma = text.startswith(",", following)
        children.append(_Child(key, value, at, value_start, end, following if has_comma else None))
        at = _skip(text, following + has_comma)
    return children, at


def _key(text: str, at: int) -> tuple[str | int, int]:
    """Also gives where its value starts."""
    if not (found := _STRING.match(text, at) or _NAME.match(text, at)):
        raise json.JSONDecodeError("Expected a key", text, at)
    if not text.startswith(":", colon := _skip(text, found.end())):
        raise json.JSONDecodeError("Expected a colon", text, colon)
    return _unquoted(found[0]) if found.re is _STRING else found[0], _skip(text, colon + 1)


def _value(text: str, at: int) -> tuple[Any, int]:
    if text[at : at + 1] in _CLOSERS:
        with suppress(json.JSONDecodeError):
            return _STRICT.raw_decode(text, at)  # far quicker, and Claude Code's file can have megabytes
        children, closer = _children(text, at)
        members = {child.key: child.value for child in children}
        return members if text[at] == "{" else list(members.values()), closer + 1
    if found := _STRING.match(text, at):
        return _unquoted(found[0]), found.end()
    if found := _NUMBER.match(text, at):
        return int(found[0], 16) if "x" in found[0].lower() else float(found[0]), found.end()
    if (found := _NAME.match(text, at)) and found[0] in _WORDS:
        return _WORDS[found[0]], found.end()
    raise json.JSONDecodeError("Expected a value", text, at)


def _unquoted(string: str) -> str:
    def unescape(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 2 else _ESCAPED.get(found[1], found[1])

    halves = _ESCAPE.sub(unescape, string[1:-1])  # an escaped emoji is two surrogates
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    assert gap
    return gap.end()


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    found = re.search(r"""^([ \t]+)["'\w]""", text, re.MULTILINE)
    return found[1] if found else "  "
