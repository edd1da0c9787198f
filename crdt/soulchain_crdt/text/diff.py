"""Which runs of a list were replaced, found in bounded memory and placed so that equal edits give equal hunks."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from rapidfuzz.distance import Indel

_PAIRS_MAX = 1 << 29  # the exact method takes one bit for each pair of lines
_SLICE_LINES = 512
_RUN_LINES = 32  # as many equal lines in a row are no chance


class Hunk(NamedTuple):
    """`old[i:j]` becomes `new[k:m]`."""

    i: int
    j: int
    k: int
    m: int


def is_blank(line: str) -> bool:
    return not line or line.isspace()


def diff(old: list[str], new: list[str]) -> list[Hunk]:
    """A hunk that only adds or only removes stands as late as it can, but leads with its blank lines."""
    hunks: list[Hunk] = []
    i = k = 0
    for j, m, size in (*_matches(old, new, 0, 0), (len(old), len(new), 0)):
        resume = j + size, m + size
        while j < resume[0] and (i == j) != (k == m) and old[i] == new[k]:
            i, j, k, m = i + 1, j + 1, k + 1, m + 1
        if size and j == resume[0]:
            continue  # it slid into the next hunk
        while i and k and (i == j) != (k == m) and old[j - 1] == new[m - 1] and is_blank(new[m - 1]):
            i, j, k, m = i - 1, j - 1, k - 1, m - 1
            if hunks and hunks[-1].j == i:
                i, _, k, _ = hunks.pop()
        if i < j or k < m:
            hunks.append(Hunk(i, j, k, m))
        i, k = resume
    return hunks


def _matches(old: list[str], new: list[str], i: int, k: int) -> Iterator[tuple[int, int, int]]:
    """Equal runs as (start in old, start in new, size), for lists that begin at the offsets `i` and `k`."""
    if head := _common_head(old, new):
        yield i, k, head
        old, new, i, k = old[head:], new[head:], i + head, k + head
    if not old or not new:
        return
    if len(old) * len(new) <= _PAIRS_MAX:
        blocks = Indel.opcodes(old, new).as_matching_blocks()
        yield from ((i + block.a, k + block.b, block.size) for block in blocks if block.size)
    elif not set(old).isdisjoint(new):
        j, m = _cut(old, new)
        yield from _matches(old[:j], new[:m], i, k)
        yield from _matches(old[j:], new[m:], i + j, k + m)


def _common_head(old: list[str], new: list[str]) -> int:
    """Comparing slices is several times quicker than comparing their lines."""
    start, end = 0, min(len(old), len(new))
    while start + _SLICE_LINES < end and old[start : start + _SLICE_LINES] == new[start : start + _SLICE_LINES]:
        start += _SLICE_LINES
    return next(compress(count(start), map(ne, old[start:end], new[start:end])), end)


def _cut(old: list[str], new: list[str]) -> tuple[int, int]:
    """Where to halve two long lists: in a run that has stayed, or else at a line that each has once."""
    middle = len(old) // 2
    run = old[middle : middle + _RUN_LINES]
    for m in (middle, middle + len(new) - len(old)):  # where it is if all changes lie on one side of it
        if m > 0 and new[m : m + _RUN_LINES] == run and len(set(run)) > _RUN_LINES // 2:
            return middle, m
    in_old, in_new = Counter(old), Counter(new)
    unique = [j for j, line in enumerate(old) if in_old[line] == in_new[line] == 1]
    if not unique:
        return _cut_among_repeats(old, new)
    j = unique[len(unique) // 2]
    return j, new.index(old[j])


def _cut_among_repeats(old: list[str], new: list[str]) -> tuple[int, int]:
    """At the middle of `old`, and at the nearest place where `new` goes on in the same way."""
    j, middle = len(old) // 2, len(new) // 2
    run = old[j : j + _RUN_LINES]
    places = (m for m, line in enumerate(new) if line == run[0] and new[m : m + len(run)] == run)
    return j, min(places, key=lambda m: abs(m - middle), default=middle)
