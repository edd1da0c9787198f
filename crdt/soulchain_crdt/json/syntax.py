"""Cuts JSON, with comments and trailing commas, into pieces that spell it exactly.

A member is keyed by its name, and an object in an array by its id. Any other element is keyed by all that it says, and
so merges whole. A comment between items is a piece of its own, and one inside an item is part of that item's value.
"""

import json
import re
from collections.abc import Callable

from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.tree import NESTING_MAX, Form, Piece, digest

Rule = Callable[[Piece, str, str], None]  # may adjust a member, given its name and its scalar's spelling

_STRING = r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_COMMENT = re.compile(r"//[^\n]*+\n|/\*.*?\*/", re.DOTALL)  # the line break too, so that it never swallows an item
_GAP = rf"(?:[ \t\r\n]++|{_COMMENT.pattern})*+"
_REMARK = re.compile(r"//[^\n]*+\n|/\*.*?\*/(?:[ \t\r]*+\n)?", re.DOTALL)  # a comment between items
_SPACE = re.compile(r"[ \t\r\n]*")
_NAME = re.compile(rf"({_STRING})({_GAP}:{_GAP})", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null")
_COMMA = re.compile(rf"({_GAP}),", re.DOTALL)
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")
_NULL = digest("null")
_CLOSERS = {"{": "}", "[": "]"}
_ID_NAMES = {"projectContexts": "root", "associations": "targetId"}  # by the array's name; otherwise "id"


def parse(text: str, rule: Rule | None = None) -> Piece:
    """The pieces of `text` and one more line break. Raises `UnparsableError`."""
    return _Parser(text + "\n", rule).document()


def member_name(text: str) -> str | None:
    """The name in a piece's text, if it is a member."""
    return json.loads(match[1]) if (match := _NAME.match(text)) else None


def _meaning(scalar: str) -> str:
    if "\\" in scalar:
        return json.dumps(json.loads(scalar), ensure_ascii=False)
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(scalar)) else scalar


def _content(piece: Piece) -> str:
    """A digest of all that a piece says."""
    parts = [f"{child.key!r}{_content(child)}" for child in map(piece.parsed, piece.children)]
    if piece.form is Form.OBJECT:
        parts.sort()
    return piece.form + piece.sense + (digest("".join(parts)) if parts else "")


class _Parser:
    def __init__(self, source: str, rule: Rule | None) -> None:
        self._source, self._rule = source, rule
        self._at = 0

    def document(self) -> Piece:
        children: list[Piece] = []
        children.append(self._item(self._skip(children), None, 0))
        close = self._skip(children)
        if self._at < len(self._source):
            raise self._error("not valid JSON")
        return Piece("", Form.PLAIN, "", self._source, "", "", close, children)

    def _skip(self, siblings: list[Piece]) -> str:
        """Make a piece of each comment ahead, and return the space behind the last."""
        while True:
            space = self._expect(_SPACE)[0]
            if not (comment := _REMARK.match(self._source, self._at)):
                return space
            self._at = comment.end()
            siblings.append(Piece.leaf("comment " + comment[0].rstrip(), "", space, comment[0], form=Form.REMARK))

    def _item(self, before: str, inside: str | None, depth: int) -> Piece:
        """A member or an element, up to its comma."""
        start = self._at
        name, colon = self._expect(_NAME).groups() if inside == "{" else ('""', "")
        name = json.loads(name) if "\\" in name else name[1:-1]
        opener, scalar, close = self._source[self._at : self._at + 1], "", ""
        children: list[Piece] = []
        if opener in _CLOSERS:
            self._at += 1
            form, text = Form(opener), self._source[start : self._at]
            close = self._container(opener, children, _ID_NAMES.get(name, "id"), depth + 1)
        else:
            scalar = self._expect(_SCALAR)[0]
            form, text = Form.LEAF, self._source[start : self._at]
        comma = _COMMA.match(self._source, self._at) if inside else None
        after = comma[1] if comma else ""
        self._at += len(after)
        comments = "".join(_COMMENT.findall(colon + after))
        sense = digest(_meaning(scalar) + comments) if scalar or comments else ""
        source = before + self._source[start : self._at]
        piece = Piece("name " + name, form, sense, source, before, text, close + after, children)
        if self._rule and inside == "{" and scalar and not comments:
            self._rule(piece, name, scalar)
        return piece

    def _container(self, opener: str, children: list[Piece], id_name: str, depth: int) -> str:
        """Fill `children`, and return the text from the last of them to the end of the closing bracket."""
        if depth > NESTING_MAX:
            raise self._error(f"JSON nested more than {NESTING_MAX} deep")
        item, has_comma = None, False
        while True:
            space = self._skip(children)
            if self._take(_CLOSERS[opener]):
                break
            if item and not has_comma:
                raise self._error("not valid JSON")
            item = self._item(space, opener, depth)
            children.append(item := _as_element(item, id_name) if opener == "[" else item)
            has_comma = self._take(",")
        if item and has_comma:
            item.close += ","
            item.source += ","
        return space + _CLOSERS[opener]

    def _take(self, character: str) -> bool:
        found = self._source.startswith(character, self._at)
        self._at += found
        return found

    def _expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if not (match := pattern.match(self._source, self._at)):
            raise self._error("not valid JSON")
        self._at = match.end()
        return match

    def _error(self, fault: str) -> UnparsableError:
        line = self._source.count("\n", 0, min(self._at, len(self._source) - 1)) + 1
        return UnparsableError(f"{fault} at line {line}")


def _as_element(piece: Piece, id_name: str) -> Piece:
    members = {child.key: child for child in map(piece.parsed, piece.children)}
    identifier = members.get("name " + id_name) or members.get("name id")
    if identifier and identifier.form is Form.LEAF and identifier.sense != _NULL:
        piece.key, piece.record_key = "id " + identifier.sense, identifier.key
        return piece
    text = piece.source[len(piece.before) :]
    return Piece("element " + _content(piece), Form.LEAF, "", piece.source, piece.before, text, sequential=True)
