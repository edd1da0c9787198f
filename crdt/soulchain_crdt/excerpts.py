"""Cutting two versions of a file down to where they differ. Each excerpt is a small file of the same kind."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.text.diff import diff, is_blank
from soulchain_crdt.text.front_matter import split_front_matter
from soulchain_crdt.three_way import Merge
from soulchain_crdt.tree import Form, Piece, TreeKind


def excerpts(path: str, ours: str, theirs: str) -> tuple[str, str]:
    """Merging the step from the first to the second into `ours` gives `theirs`. Where it would not, they are whole."""
    kind = kind_for(path)
    with suppress(UnparsableError):
        if isinstance(kind, TreeKind):
            mine, other = map(kind.unwrap, _prune(kind.parse(ours), kind.parse(theirs)))
        else:
            mine, other = _around_changes(ours.split("\n"), theirs.split("\n"))
        if _letters(Merge(path, mine, ours, other).prefer_theirs()) == _letters(theirs):
            return mine, other
    return ours, theirs


def _letters(text: str) -> list[str]:
    """An excerpt need not give back order and spacing."""
    return sorted(text.replace(",", " ").replace("|", " ").split())


def _around_changes(ours: list[str], theirs: list[str]) -> tuple[str, str]:
    """The lines that differ, with the nearest line of text on either side. Front matter stays whole or goes whole."""
    (front, body), (other_front, other_body) = split_front_matter(ours), split_front_matter(theirs)
    mine, other = ([], []) if front == other_front else (ours[: -len(body) or None], theirs[: -len(other_body) or None])
    hunks, taken = diff(body, other_body), 0
    for n, (i, j, k, m) in enumerate(hunks):
        start = next((at for at in reversed(range(taken, i)) if not is_blank(body[at])), taken)
        limit = hunks[n + 1].i if n + 1 < len(hunks) else len(body)
        taken = next((at + 1 for at in range(j, limit) if not is_blank(body[at])), limit)
        mine += body[start:taken]
        other += body[start:i] + other_body[k:m] + body[j:taken]
    return "\n".join(mine), "\n".join(other)


def _prune(ours: Piece, theirs: Piece) -> tuple[str, str]:
    if ours.form is not theirs.form or ours.form in (Form.LEAF, Form.REMARK):
        return ours.source, theirs.source
    mine, other = _by_key(ours), _by_key(theirs)
    kept: dict[tuple[str, int], tuple[str, str]] = {}
    for key in mine.keys() & other.keys():
        if _body(mine[key]) != _body(other[key]):
            kept[key] = _prune(mine[key], other[key])
        elif key[0] == ours.record_key:
            kept[key] = mine[key].source, other[key].source
    return (
        _source(ours, [kept[k][0] if k in kept else c.source for k, c in mine.items() if k in kept or k not in other]),
        _source(
            theirs, [kept[k][1] if k in kept else c.source for k, c in other.items() if k in kept or k not in mine]
        ),
    )


def _by_key(piece: Piece) -> dict[tuple[str, int], Piece]:
    counts, found = defaultdict[str, int](int), {}
    for child in map(piece.parsed, piece.children):
        counts[child.key] += 1
        found[child.key, counts[child.key]] = child
    return found


def _body(piece: Piece) -> str:
    return piece.source.strip().strip("|,")


def _source(piece: Piece, children: Sequence[str]) -> str:
    inside = ("," if piece.form in (Form.OBJECT, Form.ARRAY) else "").join(children)
    if piece.form is Form.FACETS:
        inside = inside.removeprefix("|")
    return piece.before + piece.text + (inside[1:] if piece.form is Form.FIELDS else inside) + piece.close
