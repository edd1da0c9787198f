"""Taking every line or fact that holds something out of a file, such that a structured file stays valid."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from soulchain_crdt.encoding import decode, encode
from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.tree import Form, Piece, TreeKind

Holds = Callable[[str], bool]


def redact(path: str, content: bytes, holds: Holds, keeps: Holds = lambda piece: False) -> tuple[bytes, list[str]]:
    """What remains, and the pieces that went. One that `keeps` accepts stays all the same, as does binary content."""
    if (decoded := decode(content)) is None or not holds(decoded[0]):
        return content, []
    (text, style), redaction = decoded, _Redaction(holds, keeps)
    rest = _Rest(text, text)
    if isinstance(kind := kind_for(path), TreeKind):
        try:
            root = kind.parse(text)
            rest = _Rest(*(kind.unwrap(source + root.close) for source in redaction.children(root)))
        except UnparsableError:
            pass  # it is not valid as it is, so it goes by line
        else:
            rest = rest if _parses(kind, rest.text) else _Rest("null", "null")
    text = redaction.lines(rest.text) if holds(rest.bare) else rest.text
    return (encode(text, style), redaction.gone) if redaction.gone else (content, [])


class _Rest(NamedTuple):
    text: str
    bare: str  # without the pieces that were kept


class _Redaction:
    def __init__(self, holds: Holds, keeps: Holds) -> None:
        self._holds = holds
        self._keeps = keeps
        self.gone: list[str] = []

    def lines(self, text: str) -> str:
        lines = dict(enumerate(text.split("\n")))
        others = [n for n, line in lines.items() if not self._holds(line)]
        runs = [[n] for n in sorted(lines.keys() - set(others))]
        while self._holds("\n".join(texts := [lines[n] for n in others])):
            start, end = _shortest_run(texts, self._holds)
            runs.append(others[start:end])
            del others[start:end]
        for run in runs:
            if self._takes(" ".join(lines[n] for n in run)):
                for n in run:
                    del lines[n]
        return "\n".join(lines.values())

    def children(self, parent: Piece) -> _Rest:
        rests = [(each.form, self._piece(each, parent.form)) for each in map(parent.parsed, parent.children)]
        texts, bares = [(form, rest.text) for form, rest in rests], [(form, rest.bare) for form, rest in rests]
        return _Rest(_joined(parent.form, texts), _joined(parent.form, bares))

    def _piece(self, piece: Piece, inside: Form) -> _Rest:
        if not self._holds(piece.source):
            return _Rest(piece.source, piece.source)
        # An object in an array is one fact, such as a memory with its id and time.
        members = map(piece.parsed, piece.children) if (inside, piece.form) == (Form.ARRAY, Form.OBJECT) else ()
        is_fact = any(member.form is Form.LEAF and self._holds(member.source) for member in members)
        if piece.children and not is_fact:
            inner = _Redaction(self._holds, self._keeps)
            rest = _Rest(*(piece.before + piece.text + source + piece.close for source in inner.children(piece)))
            if not self._holds(rest.bare):
                self.gone += inner.gone
                return rest
        return _Rest("" if self._takes(piece.source[len(piece.before) :].strip()) else piece.source, "")

    def _takes(self, piece: str) -> bool:
        if is_taken := not self._keeps(piece):
            self.gone.append(piece)
        return is_taken


def _shortest_run(lines: list[str], holds: Holds) -> tuple[int, int]:
    """The first lines that hold it together, as where a phrase is wrapped."""
    end = bisect_left(range(len(lines)), True, key=lambda n: holds("\n".join(lines[:n])))
    return bisect_left(range(end), True, key=lambda n: not holds("\n".join(lines[n:end]))) - 1, end


def _joined(parent: Form, children: list[tuple[Form, str]]) -> str:
    kept = [(form, source) for form, source in children if source]
    sources = [source for _, source in kept]
    if parent in (Form.OBJECT, Form.ARRAY):
        for n in [n for n, (form, _) in enumerate(kept) if form is not Form.REMARK][:-1]:
            sources[n] += ","
    joined = "".join(sources)
    return joined[1:] if parent is Form.FIELDS else joined.removeprefix("|" * (parent is Form.FACETS))


def _parses(kind: TreeKind, text: str) -> bool:
    try:
        kind.check(text)
    except UnparsableError:
        return False
    return True
