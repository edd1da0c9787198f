"""Cuts any text into the pieces of a seed, which spell it exactly.

Blocks are keyed by name, `key:value` facets by key, and memories by what follows their tag. Everything else is keyed by
its own text, and so merges by line. No block reaches past the next one's head, whatever its braces do.
Letter case makes no difference to a name or key.
"""

import re
from collections import Counter

from soulchain_crdt.patterns import regex
from soulchain_crdt.tree import NESTING_MAX, Form, Piece, digest
from soulchain_crdt.tree.times import is_timestamp_name, read_time_ms

# What a key starts with.
HEADER, BLOCK, KEYED, LISTED = "#", "@", ":", "-"
CONDENSED, SESSIONS = KEYED + "condensed", KEYED + "sessions"

_FIELD_NAMES = {"seed": "SEED", "geboren": "born", "verdichtet": "condensed", "sitzungen": "sessions"}
_BLOCK_NAMES = {"BEZIEHUNG": "BONDS", "RELATIONSHIP": "BONDS"}
_FIELD_START = r"#(?:SEED\b|(?:born|geboren|condensed|verdichtet|sessions|sitzungen)[ \t]*+:)"
_HEADER = regex(rf"{_FIELD_START}[^\n]*(?:\n\s*+{_FIELD_START}[^\n]*)*", re.IGNORECASE)
_FIELD = regex(r"(\s++)(#(\w*+)(?:[ \t]*+:)?((?>\S++|\s++(?!#))*+))")
_NATURAL = regex("0|[1-9][0-9]{0,14}")
_USUAL_BLOCKS = (
    "META|KERN|SELF|STATE|MEM|BONDS|BEZIEHUNG|RELATIONSHIP|SHADOW|DREAMS|GROWTH|OPEN|VORSCHLAG|INTERESTS|CONNECTIONS"
)
# Any other name in lower case needs a brace, or it is more likely somebody's handle.
_BLOCK_NAME = rf"[A-ZÄÖÜ][\w-]*+|(?i:{_USUAL_BLOCKS})|[a-zäöü][\w-]*+(?=[ \t]*+\{{)"
_HEAD = regex(rf"@({_BLOCK_NAME})(?:[ \t]*+(\{{)|(?=[ \t\r]*+(?:\n|\Z)))")
_NEXT_HEAD = regex(rf"\n[ \t]*+{_HEAD.pattern}")
_SUB_BLOCK = regex(r"(\w[\w .@+-]{0,80}+):?[ \t]*+\{")
_BRACE = regex("[{}]")
_SPACE = regex(r"\s*")
_LINE = regex(r"[^\n]*")
_SEPARATOR = regex(r"(?:[ \t]*[,;])?[\s|]*")
_FACET = regex(r"(?:\[[^\[\]\n]*+\]|[^|\n])+")
_TAG = r"\[(?i:kern|core|aktiv|active|archiv|archive)[|\]]"
_MEMORY = regex(rf"[^\n](?>(?![ |]{_TAG})[^\n])*+")
_MEMORY_TAG = regex(r"\[[^\]]*+\](?:\|[^\[\]]*+\])?\s*")
_KEY = regex(r"(?!\d{4}[-.]\d\d|\d\d?[-.]\d\d?[-.]\d\d)(\w[\w.-]*+):(?!//)")  # a date starts an entry in a list
_MEMORIES = "MEM"


def parse(text: str) -> Piece:
    """The pieces of a line break and `text`. All rank by the header's `#condensed`."""
    source, at = "\n" + text, 0
    end = len(source.rstrip())
    children: list[Piece] = []
    header = None
    while at < end:
        before = _match(_SPACE, source, at, end)
        start = at + len(before)
        if head := _HEAD.match(source, start, end):
            piece = _block(before, head, end)
        elif header is None and (lines := _HEADER.match(source, start, end)):
            piece = header = _header(before, lines[0].rstrip())
        else:
            line = _match(_LINE, source, start, end)
            piece = Piece.leaf(LISTED + line.rstrip(), "", before, line)
        children.append(piece)
        at += len(piece.source)
    root = Piece("", Form.PLAIN, "", source, "", "", source[end:], children)
    if header:
        ranks = (field.rank for field in map(header.parsed, header.children) if field.key == CONDENSED)
        _rank(root, max(ranks, default=0))
    return root


def _match(pattern: re.Pattern[str], source: str, start: int, end: int) -> str:
    found = pattern.match(source, start, end)
    return found[0] if found else ""


def _rank(piece: Piece, rank: float) -> None:
    if not piece.quiet:
        piece.rank = rank
    for child in piece.children:
        _rank(piece.parsed(child), rank)


def _header(before: str, lines: str) -> Piece:
    fields = []
    for space, text, written, value in _FIELD.findall(" " + lines):
        name = _FIELD_NAMES.get(written.lower(), written.lower())
        fields.append(field := Piece.leaf(KEYED + name, digest(value), space, text))
        field.other_key = KEYED + written
        if name == "sessions" and _NATURAL.fullmatch(value.lstrip()) and text.endswith(":" + value):
            field.count = int(value)
        else:
            _rank_timestamp(field, name, value)
    return Piece(HEADER, Form.FIELDS, "", before + lines, before, "", "", fields)


def _rank_timestamp(piece: Piece, name: str, value: str) -> None:
    if is_timestamp_name(name) and (time_ms := read_time_ms(value)) is not None:
        piece.rank, piece.quiet = time_ms / 1000, True


def _block(before: str, head: re.Match[str], end: int) -> Piece:
    source, name, start = head.string, _BLOCK_NAMES.get(head[1].upper(), head[1].upper()), head.end()
    if following := _NEXT_HEAD.search(source, start, end):
        end = following.start()
    if head[2] and (closer := _find_closer(source, start, end)) is not None:
        body, rest = source[start:closer], _match(_LINE, source, closer + 1, end)
        tail = "}" if _HEAD.match(rest.lstrip()) else "}" + rest
    else:
        body, tail = source[start:end].rstrip(), ""
    form = Form.FACETS if head[2] else Form.PLAIN
    block = _container(BLOCK + name, form, before, head[0], body, tail, name == _MEMORIES, 1)
    block.other_key = BLOCK + head[1]
    return block


def _find_closer(source: str, start: int, end: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(source, start, end):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return None


def _container(key: str, form: Form, before: str, text: str, body: str, tail: str, lists: bool, depth: int) -> Piece:
    """`tail` is the closing brace and whatever follows it on its line."""
    # The first facet gets a separator like the others, which rendering takes off again.
    marked = "|" + body if form is Form.FACETS and not body.startswith("\n") else body
    separator = _SEPARATOR if form is Form.FACETS else _SPACE
    children, at = [], 0
    while (start := at + len(_match(separator, marked, at, len(marked)))) < len(marked):
        children.append(child := _entry(marked, at, start, form, lists, depth))
        at += len(child.source)
    repeats = Counter(child.key for child in children)
    for child in children:
        if child.form is Form.LEAF and child.key.startswith(KEYED) and repeats[child.key] > 1:
            child.key, child.sense, child.quiet = LISTED + child.text, "", False  # a key that repeats makes a list
    folded = Counter(child.key.lower() for child in children)
    for child in children:
        if child.key.startswith(KEYED) and folded[child.key.lower()] == 1:
            child.key, child.other_key = child.key.lower(), child.key
    close = (marked[at:] if children else body) + tail
    remark = tail[1:].strip()
    return Piece(key, form, remark and digest(remark), before + text + body + tail, before, text, close, children)


def _entry(body: str, at: int, start: int, form: Form, lists: bool, depth: int) -> Piece:
    before, end, braced = body[at:start], len(body), form is Form.FACETS
    head = _SUB_BLOCK.match(body, start) if braced and depth < NESTING_MAX else None
    if head and (closer := _find_closer(body, head.end(), end)) is not None:
        after = closer + 1
        adjoins = _SUB_BLOCK.match(body, after + len(_match(_SEPARATOR, body, after, end)))
        tail = "}" if adjoins else "}" + _match(_FACET, body, after, end)
        inner = body[head.end() : closer]
        return _container(KEYED + head[1].rstrip(), form, before, head[0], inner, tail, lists, depth + 1)
    spelled = _match(_LINE if not braced else _MEMORY if lists else _FACET, body, start, end)
    text = spelled.rstrip()
    piece = Piece.leaf(LISTED + text, "", before, text, spelled[len(text) :])
    if lists and (tag := _MEMORY_TAG.match(text)):
        piece.key, piece.sense = LISTED + text[tag.end() :], digest(tag[0].rstrip())
    elif not lists and (named := _KEY.match(text)):
        piece.key, piece.sense = KEYED + named[1], digest(text[named.end() :].lstrip())
        _rank_timestamp(piece, named[1], text[named.end() :])
    return piece
