"""Which new line each replaced one became, so that a dispute over one line takes in no other."""

import re
from collections.abc import Container, Iterator
from itertools import product

from soulchain_crdt.text.diff import diff, is_blank

_COMPARED_PAIRS_MAX = 4096
_COMPARED_LENGTH_MAX = 400
_PIECE_LENGTH_MIN = 4
_MOST = 0.5  # of two lines' words
_MARKUP = re.compile(r"[ \t]*(?:(?:[-*+>]|#{1,6}|[0-9]{1,9}[.)]) +)?(?:\[[ xX]\] +)?")
_LEVEL = re.compile(r"[ \t]*#*")

Pair = tuple[int, int]


def wording(line: str) -> str:
    """What a line says, without its indentation, bullet, number, checkbox and closing punctuation."""
    return _MARKUP.sub("", line, count=1).rstrip(" \t.,;:!")


def is_alike(old: str, new: str) -> bool:
    before, after = wording(old), wording(new)
    return before == after or _likeness(_bigrams(before), _bigrams(after)) > 0


def shares_most_words(old: str, new: str) -> bool:
    return _dice(_words(old), _words(new)) > _MOST


def may_replace(old: str, new: str) -> bool:
    """At another level of the outline it is another line, unless one has all the wording of the other."""
    before, after = wording(old), wording(new)
    return _LEVEL.findall(old)[0] == _LEVEL.findall(new)[0] or before in after or after in before


def pair_up(old: list[str], new: list[str]) -> list[Pair]:
    """By equal wording, then by words and likeness, then by position where as many lines came as went. In order."""
    went, came = ([n for n, line in enumerate(lines) if not is_blank(line)] for lines in (old, new))
    if not went or not came:
        return []
    before, after = [wording(old[n]) for n in went], [wording(new[n]) for n in came]
    pairs, a, b = list[Pair](), 0, 0
    for i, j, k, m in diff(before, after):
        pairs += zip(range(a, i), range(b, k), strict=True)
        pairs += [(i + x, k + y) for x, y in _by_likeness(before[i:j], after[k:m])]
        a, b = j, m
    pairs += zip(range(a, len(before)), range(b, len(after)), strict=True)
    return [(went[a], came[b]) for a, b in pairs]


def doubtful(pairs: list[tuple[str, str]], others: list[str]) -> list[bool]:
    """For each pair of an old and a new line, whether one of the other new lines has more of the old one's words."""
    rivals = list(map(_words, others)) if len(pairs) * len(others) <= _COMPARED_PAIRS_MAX else []
    compared = ((_words(old), _words(new)) for old, new in pairs)
    return [any(_dice(old, rival) > max(_dice(old, new), _MOST) for rival in rivals) for old, new in compared]


def pieces_of(whole: str, lines: list[str], n: int, free: Container[int]) -> range:
    """Line `n`, and those of the free lines around it that hold other parts of `whole`."""
    ends = []
    for step in (-1, 1):
        end = at = n
        while (at := at + step) in free:
            if is_blank(lines[at]):
                continue
            words = wording(lines[at])
            if len(words) < _PIECE_LENGTH_MIN or words not in whole or words in lines[n]:
                break
            end = at
        ends.append(end)
    return range(ends[0], ends[1] + 1)


def _by_likeness(old: list[str], new: list[str]) -> Iterator[Pair]:
    pairs = list[Pair]()
    if 1 < len(old) * len(new) <= _COMPARED_PAIRS_MAX:
        before, after = ([(_words(line), _bigrams(line)) for line in lines] for lines in (old, new))
        scored = (
            (-_dice(v, w), -_likeness(x, y), abs(a - b), a, b)
            for (a, (v, x)), (b, (w, y)) in product(enumerate(before), enumerate(after))
        )
        for _, score, _, a, b in sorted(scored):
            if score and all((a - c) * (b - d) > 0 for c, d in pairs):
                pairs.append((a, b))
    i = k = 0
    for j, m in [*sorted(pairs), (len(old), len(new))]:
        if j - i == m - k:
            yield from zip(range(i, j), range(k, m), strict=True)
        if j < len(old):
            yield j, m
        i, k = j + 1, m + 1


def _words(line: str) -> set[str]:
    return set(wording(line)[:_COMPARED_LENGTH_MAX].split(" "))


def _dice(a: set[str], b: set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b))


def _bigrams(text: str) -> set[str]:
    padded = f" {text[:_COMPARED_LENGTH_MAX]} "
    return {padded[n : n + 2] for n in range(len(padded) - 1)}


def _likeness(a: set[str], b: set[str]) -> float:
    """Dice's coefficient, or 0 unless half of the shorter is in the longer."""
    return _dice(a, b) if 2 * len(a & b) >= min(len(a), len(b)) else 0
