"""Cuts JSON, with comments and trailing commas, into pieces that spell it exactly.

A member is keyed by its name, and an object in an array by its id. Any other element is keyed by all that it says, and
so merges whole. A comment between items is a piece of its own, and one inside an item is part of that item's value.

A container of plain JSON is only split into its items, each of which is parsed if and when it is needed.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.patterns import regex
from soulchain_crdt.tree import NESTING_MAX, Form, Piece, digest
from soulchain_crdt.tree.pieces import squeezed

Rule = Callable[[Piece, str, str], None]  # may adjust a member, given its name and its scalar's spelling

_STRING = r'"(?>[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_COMMENT = regex(r"//[^\n]*+\n|/\*.*?\*/", re.DOTALL)  # the line break too, so that it never swallows an item
_GAP = rf"(?>[ \t\r\n]++|{_COMMENT.pattern})*+"
_REMARK = regex(r"//[^\n]*+\n|/\*.*?\*/(?:[ \t\r]*+\n)?", re.DOTALL)  # a comment between items
_SPACE = regex(r"[ \t\r\n]*")
_NAME = regex(rf"({_STRING})({_GAP}:{_GAP})", re.DOTALL)
_SCALAR = regex(rf"{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null")
_COMMA = regex(rf"({_GAP}),", re.DOTALL)
_WHOLE_NUMBER = regex(r"(-?[0-9]+)\.0+")
_NULL = digest("null")
_CLOSERS = {"{": "}", "[": "]"}
_ID_NAMES = {"projectContexts": "root", "associations": "targetId"}  # by the array's name; otherwise "id"

_SPLIT_DEPTH_MAX = 12
_ANY_STRING = r'"[^"\\]*+(?>\\.[^"\\]*+)*+"'


def _brackets(depth: int) -> str:
    """A pattern for a pair of brackets and all between them, which may nest so deep."""
    inner = f"|{_brackets(depth - 1)}" if depth > 1 else ""
    return rf'[\[{{](?>[^\[\]{{}}"]++|{_ANY_STRING}{inner})*+[\]}}]'


_CONTAINER = regex(_brackets(_SPLIT_DEPTH_MAX))
_ITEM = regex(rf'(?>[^\[\]{{}}",]++|{_ANY_STRING}|{_brackets(_SPLIT_DEPTH_MAX - 1)})++')
_SLIGHT_CHARACTERS_MAX = 64  # of an element with no string in it, such as a number, that needs no id in a pack
_DENSE_COMMAS_MIN = 128  # of an element that is keyed by its tokens, which spares parsing it
_read_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_check = msgspec.json.Decoder(msgspec.Raw).decode


def parse(text: str, rule: Rule | None = None) -> Piece:
    """The pieces of `text` and one more line break. Raises `UnparsableError`."""
    return _Parser(text + "\n", rule).document()


def member_name(text: str) -> str | None:
    """The name in a piece's text, if it is a member."""
    return _unquoted(match[1]) if (match := _NAME.match(text)) else None


def _unquoted(string: str) -> str:
    return json.loads(string) if "\\" in string else string[1:-1]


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


@dataclass(slots=True)
class _Items:
    """Reads the items of a container that is known to be plain JSON."""

    rule: Rule | None
    opener: str
    id_name: str
    depth: int

    def parse(self, source: str) -> Piece:
        item = _Parser(source + ",", self.rule, is_plain=True).lone_item(self.opener, self.depth)
        return _as_element(item, self.id_name) if self.opener == "[" else item

    def key(self, source: str) -> str | None:
        if self.opener == "{":
            return _member_key(source)
        if '"' not in source:
            return "" if len(source) <= _SLIGHT_CHARACTERS_MAX else _key_by_tokens(source)
        if source.lstrip()[0] == "{":
            members = _read_members(source)
            name = self.id_name if self.id_name in members else "id"
            if name in members and (scalar := bytes(members[name]).decode())[0] not in "{[n":
                return "id " + digest(_meaning(scalar))
        return _key_by_tokens(source)


class _Parser:
    def __init__(self, source: str, rule: Rule | None, is_plain: bool = False) -> None:
        self._source, self._rule, self._is_plain = source, rule, is_plain
        self._at = 0

    def document(self) -> Piece:
        children: list[Piece] = []
        children.append(self._item(self._skip(children), None, 0))
        close = self._skip(children)
        if self._at < len(self._source):
            raise self._error("not valid JSON")
        return Piece("", Form.PLAIN, "", self._source, "", "", close, children)

    def lone_item(self, inside: str, depth: int) -> Piece:
        return self._item(self._expect(_SPACE)[0], inside, depth)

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
        name = _unquoted(name)
        opener, scalar, close = self._source[self._at : self._at + 1], "", ""
        children: list[Piece] | list[str] = []
        items = None
        if opener in _CLOSERS:
            form, text, id_name = Form(opener), self._source[start : self._at + 1], _ID_NAMES.get(name, "id")
            if split := self._split(depth):
                (children, close), items = split, _Items(self._rule, opener, id_name, depth + 1)
            else:
                children, close = self._container(opener, id_name, depth + 1)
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
        if items:
            piece.parse_child, piece.key_of_child = items.parse, items.key
            piece.title_of_child = _title if form is Form.ARRAY else None
        if self._rule and inside == "{" and scalar and not comments:
            self._rule(piece, name, scalar)
        return piece

    def _split(self, depth: int) -> tuple[list[str], str] | None:
        """As `_container`, with the items' sources. None unless the container is plain JSON."""
        found = _CONTAINER.match(self._source, self._at)
        if not found or not (self._is_plain or (depth + _SPLIT_DEPTH_MAX <= NESTING_MAX and is_plain_json(found[0]))):
            return None
        end = self._at + len(found[0][:-1].rstrip())
        sources, self._at = _ITEM.findall(self._source, self._at + 1, end), found.end()
        return sources, self._source[end : self._at]

    def _container(self, opener: str, id_name: str, depth: int) -> tuple[list[Piece], str]:
        """The children, and the text from the last of them to the end of the closing bracket."""
        if depth > NESTING_MAX:
            raise self._error(f"JSON nested more than {NESTING_MAX} deep")
        self._at += 1
        children, item, has_comma = list[Piece](), None, False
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
        return children, space + _CLOSERS[opener]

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


def is_plain_json(text: str) -> bool:
    try:
        _check(text)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _title(source: str) -> str:
    """The longest string of an object, leaving aside times and other numbers."""
    try:
        values = [bytes(value).decode() for value in _read_members(source).values()]
    except msgspec.DecodeError:
        return ""
    return _meaning(max((each for each in values if each[0] == '"' and not each[1].isdigit()), key=len, default=""))


def _key_by_tokens(source: str) -> str:
    return "tokens " + squeezed(source).removesuffix(",")


def _as_element(piece: Piece, id_name: str) -> Piece:
    children = piece.children if piece.form is Form.OBJECT else ()
    members = {_member_key(child): child for child in children}
    found = members.get("name " + id_name) or members.get("name id")
    identifier = piece.parsed(found) if found else None
    if identifier and identifier.form is Form.LEAF and identifier.sense != _NULL:
        piece.key, piece.record_key = "id " + identifier.sense, identifier.key
        return piece
    text = piece.source[len(piece.before) :]
    by_tokens = _key_by_tokens(text)
    key = by_tokens if text.count(",") >= _DENSE_COMMAS_MIN else "element " + _content(piece)
    return Piece(key, Form.LEAF, "", piece.source, piece.before, text, sequential=True, other_key=by_tokens)


def _member_key(member: Piece | str) -> str:
    return member.key if isinstance(member, Piece) else f"name {member_name(member.lstrip())}"
