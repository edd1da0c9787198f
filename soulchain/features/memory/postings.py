"""Which passages hold each term. A term that no passage holds any more is gone from here too.

A posting is one number, with the term's in its upper half and the slot in its lower. Postings lie in a few sorted runs,
each with later slots than the one before. Those of vacant slots stay until `renumber`, and the caller leaves them out.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PART_LETTERS_MIN = 4
RELATIVES_MAX = 32
MERGED_POSTINGS_MAX = 1 << 18  # so that no merge takes long
UNSORTED_BATCHES_MAX = 256

Slots = NDArray[np.intp]
_Run = NDArray[np.int64]

_SLOT_BITS = 32
_SLOT_MASK = (1 << _SLOT_BITS) - 1


class _Vocabulary(dict[str, int]):
    """Numbers each new term."""

    def __init__(self) -> None:
        self.numbers_used = 0
        self.by_ending: dict[str, list[str]] = {}  # by their first letters, and by their last

    def __missing__(self, term: str) -> int:
        number = self[term] = self.numbers_used
        self.numbers_used += 1
        for ending in _endings(term):
            self.by_ending.setdefault(ending, []).append(term)
        return number

    def discard(self, term: str) -> None:
        del self[term]
        for ending in _endings(term):
            self.by_ending[ending].remove(term)
            if not self.by_ending[ending]:
                del self.by_ending[ending]


class Postings:
    def __init__(self) -> None:
        self._vocabulary = _Vocabulary()
        self._counts = np.zeros(0, np.int64)
        self._runs: list[_Run] = []
        self._unsorted: list[_Run] = []
        self._unsorted_count = 0

    def add(self, terms: Sequence[str], slots: Slots) -> None:
        """Each term with its slot, which is above those of earlier calls."""
        numbers = np.fromiter(map(self._vocabulary.__getitem__, terms), np.int64, len(terms))
        if len(self._counts) < self._vocabulary.numbers_used:
            self._counts = np.concatenate([self._counts, np.zeros(self._vocabulary.numbers_used, np.int64)])
        np.add.at(self._counts, numbers, 1)
        self._unsorted.append(numbers << _SLOT_BITS | slots)
        self._unsorted_count += len(terms)
        if len(self._unsorted) >= UNSORTED_BATCHES_MAX or self._unsorted_count >= MERGED_POSTINGS_MAX // 2:
            self._sort()

    def remove(self, terms: Sequence[str]) -> None:
        """All that were added with slots that are now vacant."""
        for term in terms:
            self._counts[number := self._vocabulary[term]] -= 1
            if not self._counts[number]:
                self._vocabulary.discard(term)

    def renumber(self, is_live: NDArray[np.bool_], new_slots: Slots) -> None:
        self._sort()
        live = (run[is_live[run & _SLOT_MASK]] for run in self._runs)
        self._runs = [run & ~_SLOT_MASK | new_slots[run & _SLOT_MASK] for run in live if len(run)]

    def of(self, terms: Sequence[str]) -> Slots:
        """A slot once for each occurrence. Those of one term ascend."""
        self._sort()
        numbers = np.array([self._vocabulary[term] for term in terms if term in self._vocabulary], np.int64)
        bounds, found = np.add.outer(numbers, (0, 1)) << _SLOT_BITS, [np.zeros(0, np.int64)]
        for run in self._runs if len(numbers) else ():
            found += [run[start:stop] for start, stop in run.searchsorted(bounds).tolist() if start < stop]
        return (np.concatenate(found) & _SLOT_MASK).astype(np.intp, copy=False)

    def count(self, term: str) -> int:
        return int(self._counts[self._vocabulary[term]]) if term in self._vocabulary else 0

    def relatives(self, term: str) -> list[str]:
        """Terms that begin or end with this one, or the reverse: compounds, and forms that stemming misses."""
        near = {other for ending in _endings(term) for other in self._vocabulary.by_ending.get(ending, ())} - {term}
        related = (other for other in near if _is_part(term, other) or _is_part(other, term))
        return sorted(related, key=lambda other: (len(other), other))[:RELATIVES_MAX]

    def _sort(self) -> None:
        if not self._unsorted:
            return
        run = np.sort(np.concatenate(self._unsorted))
        self._unsorted, self._unsorted_count = [], 0
        while self._runs and len(self._runs[-1]) <= min(2 * len(run), MERGED_POSTINGS_MAX - len(run)):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")  # which only merges the two
        self._runs.append(run)


def _endings(term: str) -> set[str]:
    return (
        {term[:PART_LETTERS_MIN], term[-PART_LETTERS_MIN:]}
        if len(term) >= PART_LETTERS_MIN and term.isalpha()
        else set()
    )


def _is_part(part: str, whole: str) -> bool:
    return whole.startswith(part) or whole.endswith(part)
