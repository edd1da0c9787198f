"""Which packed members a file still has, found from their text alone, so that only what differs is ever parsed."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from rapidfuzz.distance import Levenshtein, MatchingBlock

from soulchain_crdt.tree.packs import Pack, Span
from soulchain_crdt.tree.pieces import Piece, squeezed
from soulchain_crdt.tree.view import Child, Slot

_EXPECTED_MOVES = 16  # lets the diff try a narrow band first
_SURE_MEMBERS_MIN = 16  # as many equal ones in a row are no chance
_COMPARISONS_MAX = 4 * 10**9  # lengths times differences; past it, two lists count as having nothing in common


@dataclass
class Match:
    """A span that is in both lists stays. One that is only in `old` has changed, moved or gone."""

    old: list[Child] = field(default_factory=list)
    new: list[Piece | str | Span] = field(default_factory=list)
    respelled: list[tuple[Pack, int, str]] = field(default_factory=list)  # members that stay, with other spaces

    def between(self, head: Sequence[Child], tail: Sequence[Child]) -> "Match":
        """With unchanged children at either end."""
        first, last = ([child if isinstance(child, Span) else child.source for child in run] for run in (head, tail))
        return Match([*head, *self.old, *tail], [*first, *self.new, *last], self.respelled)

    def staying(self) -> set[Span]:
        return {child for child in self.new if isinstance(child, Span)}


def match(old: Sequence[Child], new: Sequence[Piece | str]) -> Match:
    if not any(isinstance(child, Span) for child in old):
        return Match(list(old), list(new))
    sources = [child if isinstance(child, str) else child.source for child in new]
    head, start = _common_run(old, sources, 1)
    tail, size = _common_run(old[len(head) :], sources[start:], -1)
    stop, middle = len(new) - size, old[len(head) : len(old) - len(tail)]
    found = Match(head.copy(), _in_place_of(head, new[:start]))
    done = 0
    for n, span, at in _whole_spans(middle, sources, start, stop):
        _match_middle(found, middle[done:n], new[start:at], sources[start:at])
        found.old.append(span)
        found.new.append(span)
        done, start = n + 1, at + len(span.indexes)
    _match_middle(found, middle[done:], new[start:stop], sources[start:stop])
    found.old += tail
    found.new += _in_place_of(tail, new[stop:])
    return found


def _sources_of(child: Child) -> list[str]:
    return child.sources() if isinstance(child, Span) else [child.source]


def _common_run(old: Sequence[Child], sources: list[str], direction: int) -> tuple[list[Child], int]:
    """The children at one end that have not changed, and how many of `sources` they make up."""
    run, size = [], 0
    for child in old[::direction]:
        count = len(child.indexes) if isinstance(child, Span) else 1
        if size + count > len(sources):
            break
        start = size if direction > 0 else len(sources) - size - count
        # A span keeps its text, while its members would have to be decoded.
        if child.source != (
            child.joined(sources[start : start + count]) if isinstance(child, Span) else sources[start]
        ):
            break
        run.append(child)
        size += count
    return run[::direction], size


def _whole_spans(old: Sequence[Child], sources: list[str], start: int, stop: int) -> list[tuple[int, Span, int]]:
    """The spans that stand unchanged between `start` and `stop`, each with its index in `old` and in `sources`.

    There are none unless most do, because a span that has moved hides all that it has passed.
    """
    found: list[tuple[int, Span, int]] = []
    text = "\0".join(["", *sources[start:stop], ""])
    offset = misses = 0
    for n, child in enumerate(old):
        if not isinstance(child, Span) or len(child.indexes) < _SURE_MEMBERS_MIN:
            continue
        # A search that fails reads all the text, so they get rarer while they do.
        own = "\0".join(["", *child.sources(), ""]) if misses.bit_count() <= 1 else None
        if own is None or (at := text.find(own, offset)) < 0:
            misses += 1
            continue
        start += text.count("\0", offset, at)
        found.append((n, child, start))
        start, offset, misses = start + len(child.indexes), at + len(own) - 1, 0
    return found if 2 * len(found) > sum(isinstance(child, Span) for child in old) else []


def _in_place_of(run: list[Child], new: Sequence[Piece | str]) -> list[Piece | str | Span]:
    entries: list[Piece | str | Span] = []
    at = 0
    for child in run:
        entries.append(child if isinstance(child, Span) else new[at])
        at += len(child.indexes) if isinstance(child, Span) else 1
    return entries


def _match_middle(found: Match, old: Sequence[Child], new: Sequence[Piece | str], sources: list[str]) -> None:
    if not old and not new:
        return
    numbers: dict[str, int] = {}  # so that each text is squeezed and kept once
    tokens: dict[str, int] = {}

    def numbered(texts: list[str]) -> list[int]:
        for text in set(texts).difference(numbers):
            numbers[text] = tokens.setdefault(squeezed(text), len(tokens))
        return [numbers[text] for text in texts]

    shifts = _shifts([number for child in old for number in numbered(_sources_of(child))], numbered(sources))
    at = taken = 0  # in the old members, and in `new`
    for child in old:
        if isinstance(child, Slot):
            found.old.append(child)
            at += 1
            continue
        start, own = 0, child.sources()
        for shift, run in groupby(shifts[at : at + len(own)]):
            stop = start + len(list(run))
            found.old.append(span := child.part(start, stop))
            if shift is not None:
                found.new += [*new[taken : at + start + shift], span]
                taken = at + stop + shift
                pairs = zip(span.indexes, own[start:stop], sources[at + start + shift : taken], strict=True)
                found.respelled += [(child.pack, index, now) for index, was, now in pairs if was != now]
            start = stop
        at += len(own)
    found.new += new[taken:]


def _shifts(old: list[int], new: list[int]) -> list[int | None]:
    """For each old item that stays, by how much its index changes."""
    shifts: list[int | None] = [None] * len(old)
    for i, k in _common_items(old, new):
        shifts[i] = k - i
    return shifts


def _common_items(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    if (blocks := _matching_blocks(old, new)) is not None:
        for i, k, size in blocks:
            yield from zip(range(i, i + size), range(k, k + size), strict=True)
        return
    # Leaving out what only one side has makes the lists equal, unless something moved or is repeated.
    common = set(old).intersection(new)
    lefts, rights = (array("L", (n for n, item in enumerate(items) if item in common)) for items in (old, new))
    for i, k, size in _matching_blocks([old[n] for n in lefts], [new[n] for n in rights]) or ():
        yield from zip(lefts[i : i + size], rights[k : k + size], strict=True)


def _matching_blocks(old: list[int], new: list[int]) -> list[MatchingBlock] | None:
    """None if they would take too long to find."""
    most = _COMPARISONS_MAX // (1 + max(len(old), len(new)))
    if Levenshtein.distance(old, new, score_cutoff=most, score_hint=_EXPECTED_MOVES) > most:
        return None
    return Levenshtein.opcodes(old, new, score_hint=_EXPECTED_MOVES).as_matching_blocks()
