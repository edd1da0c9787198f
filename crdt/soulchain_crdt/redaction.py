"""Taking every line or fact that holds something out of a file, such that a structured file stays valid."""

from bisect import bisect_left
from collections.abc import Callable

from soulchain_crdt.encoding import decode, encode
from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.tree import Form, Piece, TreeKind

Holds = Callable[[str], bool]


def redact(path: str, content: bytes, holds: Holds) -> tuple[bytes, list[str]]:
    """What remains, and the pieces that went. Binary content stays as it is."""
    if (decoded := decode(content)) is None or not holds(decoded[0]):
        return content, []
    (text, style), gone = decoded, list[str]()
    if isinstance(kind := kind_for(path), TreeKind):
        try:
            root = kind.parse(text)
            text = kind.unwrap(_children_without(root, holds, gone) + root.close)
        except UnparsableError:
            pass  # it is not valid as it is, so it goes by line
        else:
            text = text if _parses(kind, text) else "null"
    if holds(text):
        text = _lines_without(text, holds, gone)
    return encode(text, style), gone


def _lines_without(text: str, holds: Holds, gone: list[str]) -> str:
    lines: list[str] = []
    for line in text.split("\n"):
        (gone if holds(line) else lines).append(line)
    while holds("\n".join(lines)):
        start, end = _shortest_run(lines, holds)
        gone += lines[start:end]
        del lines[start:end]
    return "\n".join(lines)


def _shortest_run(lines: list[str], holds: Holds) -> tuple[int, int]:
    """The first lines that hold it together, as where a phrase is wrapped."""
    end = bisect_left(range(len(lines)), True, key=lambda n: holds("\n".join(lines[:n])))
    return bisect_left(range(end), True, key=lambda n: not holds("\n".join(lines[n:end]))) - 1, end


def _piece_without(piece: Piece, inside: Form, holds: Holds, gone: list[str]) -> str | None:
    if not holds(piece.source):
        return piece.source
    # An object in an array is one fact, such as a memory with its id and time.
    members = map(piece.parsed, piece.children) if (inside, piece.form) == (Form.ARRAY, Form.OBJECT) else ()
    is_fact = any(member.form is Form.LEAF and holds(member.source) for member in members)
    if piece.children and not is_fact:
        inner = list[str]()
        rest = piece.before + piece.text + _children_without(piece, holds, inner) + piece.close
        if not holds(rest):
            gone += inner
            return rest
    gone.append(piece.source[len(piece.before) :].strip())
    return None


def _children_without(parent: Piece, holds: Holds, gone: list[str]) -> str:
    pieces = map(parent.parsed, parent.children)
    kept = [
        (each.form, rest) for each in pieces if (rest := _piece_without(each, parent.form, holds, gone)) is not None
    ]
    sources = [source for _, source in kept]
    if parent.form in (Form.OBJECT, Form.ARRAY):
        for n in [n for n, (form, _) in enumerate(kept) if form is not Form.REMARK][:-1]:
            sources[n] += ","
    joined = "".join(sources)
    return joined[1:] if parent.form is Form.FIELDS else joined.removeprefix("|" * (parent.form is Form.FACETS))


def _parses(kind: TreeKind, text: str) -> bool:
    try:
        kind.check(text)
    except UnparsableError:
        return False
    return True
