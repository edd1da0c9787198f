"""Which passages hold each term. A term that no passage holds any more is gone from here too."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

PART_LETTERS_MIN = 4
RELATIVES_MAX = 32

Slots = NDArray[np.intp]


class Postings:
    def __init__(self) -> None:
        self._slots: dict[str, array[int]] = {}  # ascending, with a slot once for each occurrence
        self._by_ending: dict[str, set[str]] = {}  # by their first letters, and by their last

    def add(self, slot: int, terms: Iterable[str]) -> None:
        """`slot` is above all earlier ones."""
        for term in terms:
            if term not in self._slots:
                self._slots[term] = array("I")
                for ending in _endings(term):
                    self._by_ending.setdefault(ending, set()).add(term)
            self._slots[term].append(slot)

    def remove(self, slots: range, terms: set[str]) -> None:
        for term in terms:
            held = self._slots[term]
            del held[bisect_left(held, slots.start) : bisect_left(held, slots.stop)]
            if not held:
                del self._slots[term]
                for ending in _endings(term):
                    self._by_ending[ending].remove(term)
                    if not self._by_ending[ending]:
                        del self._by_ending[ending]

    def renumber(self, new_slots: Slots) -> None:
        for term in self._slots:
            self._slots[term] = array("I", new_slots[self.of(term)].tolist())

    def of(self, term: str) -> Slots:
        return np.array(self._slots.get(term, ()), np.intp)

    def count(self, term: str) -> int:
        return len(self._slots.get(term, ()))

    def relatives(self, term: str) -> list[str]:
        """Terms that begin or end with this one, or the reverse: compounds, and forms that stemming misses."""
        near = {other for ending in _endings(term) for other in self._by_ending.get(ending, ())} - {term}
        related = (other for other in near if _is_part(term, other) or _is_part(other, term))
        return sorted(related, key=lambda other: (len(other), other))[:RELATIVES_MAX]


def _endings(term: str) -> set[str]:
    return (
        {term[:PART_LETTERS_MIN], term[-PART_LETTERS_MIN:]}
        if len(term) >= PART_LETTERS_MIN and term.isalpha()
        else set()
    )


def _is_part(part: str, whole: str) -> bool:
    return whole.startswith(part) or whole.endswith(part)
