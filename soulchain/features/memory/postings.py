"""Which passages hold each term. A term that no passage holds any more is gone from here too.

Postings lie in a few runs, each sorted by the terms' numbers and then by slot, so that adding a million takes no
step for each. Those of vacant slots stay until `renumber`, and the caller leaves them out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain.features.memory.sections import Numbers, Section, number_of, numbers_in, terms_in

PART_LETTERS_MIN = 4
RELATIVES_MAX = 32
UNSORTED_POSTINGS_MAX = 1 << 15  # so that no sorting takes long
RUN_POSTINGS_MAX = 1 << 19  # nor any merging

Slots = NDArray[np.intp]

_SLOT_BITS = 32
_BOTH_ENDS = np.arange(2)


class _Run(NamedTuple):
    numbers: Numbers
    slots: Slots
    distinct_before: NDArray[np.int32]
    """How many different postings precede each, and at last how many there are."""

    @classmethod
    def of(cls, numbers: Numbers, slots: Slots) -> "_Run":
        is_new = np.ones(len(slots) + 1, np.bool_)
        is_new[0], is_new[2:] = False, (numbers[1:] != numbers[:-1]) | (slots[1:] != slots[:-1])
        return cls(numbers, slots, is_new.cumsum(dtype=np.int32))


class Postings:
    def __init__(self) -> None:
        self.terms: set[str] = set()
        self._listed = ""  # the same between line feeds, or empty if they have changed since
        self._runs: list[_Run] = []
        self._vacated: Counter[int] = Counter()
        self._unsorted: list[Section] = []
        self._unsorted_slots: list[Slots] = []
        self._unsorted_count = 0

    def add(self, sections: Sequence[Section], slots: Slots) -> None:
        """`slots` has one for each of their terms, and all are above those of earlier calls."""
        self._unsorted += sections
        self._unsorted_slots.append(slots)
        self._unsorted_count += len(slots)
        if self._unsorted_count >= UNSORTED_POSTINGS_MAX:
            self._sort()

    def remove(self, section: Section, slots: Slots) -> None:
        self._sort()
        numbers = numbers_in([section])
        self._vacated.update(number for number, _ in set(zip(numbers.tolist(), slots.tolist(), strict=True)))
        counted = zip(terms_in([section]), self._counts(numbers, self._spans(numbers)), strict=True)
        self.terms.difference_update(term for term, count in counted if not count)
        self._listed = ""

    def renumber(self, is_live: NDArray[np.bool_], new_slots: Slots) -> None:
        self._sort()
        runs, self._runs, self._vacated = self._runs, [], Counter()
        for numbers, slots, _ in runs:
            self._append(_Run.of(numbers[is_live[slots]], new_slots[slots[is_live[slots]]]))

    def of(self, terms: Sequence[str]) -> Slots:
        """A slot once for each occurrence. Those of one term ascend."""
        self._sort()
        ends, found = _ends(_numbers([term for term in terms if term in self.terms])), [np.zeros(0, np.intp)]
        for run in self._runs if len(ends) else ():
            found += [run.slots[start:stop] for start, stop in run.numbers.searchsorted(ends).tolist() if start < stop]
        return np.concatenate(found)

    def of_rare(self, terms: Sequence[str], count_max: int) -> tuple[list[int], list[list[Slots]]]:
        """`counts`, and in pieces what `of` gives for each term that is no commoner. One search serves both."""
        self._sort()
        numbers = _numbers(terms)
        spans = self._spans(numbers)
        counts, found = self._counts(numbers, spans), [list[Slots]() for _ in terms]
        for run, of_run in zip(self._runs, spans, strict=True):
            for pieces, count, (start, stop) in zip(found, counts, of_run.tolist(), strict=True):
                if start < stop and 0 < count <= count_max:
                    pieces.append(run.slots[start:stop])
        return counts, found

    def counts(self, terms: Sequence[str]) -> list[int]:
        """How many passages hold each."""
        self._sort()
        return self._counts(numbers := _numbers(terms), self._spans(numbers))

    def relatives(self, term: str) -> list[str]:
        """Terms that begin or end with this one, or the reverse: compounds, and forms that stemming misses."""
        if len(term) < PART_LETTERS_MIN or not term.isalpha():
            return []
        self._sort()
        parts = {part for size in range(PART_LETTERS_MIN, len(term)) for part in (term[:size], term[-size:])}
        related = {*(parts & self.terms), *self._terms_around(term)} - {term}
        return sorted(filter(str.isalpha, related), key=lambda other: (len(other), other))[:RELATIVES_MAX]

    def _terms_around(self, piece: str) -> Iterator[str]:
        """Those that begin or end with it."""
        listed = self._listed = self._listed or "\n".join(["", *self.terms, ""])
        at = -1
        while (at := listed.find(piece, at + 1)) >= 0:
            if "\n" in (listed[at - 1], listed[at + len(piece)]):
                yield listed[listed.rfind("\n", 0, at) + 1 : listed.find("\n", at)]

    def _spans(self, numbers: Numbers) -> list[Slots]:
        """For each run, where each number's postings begin and end."""
        ends = _ends(numbers)
        return [run.numbers.searchsorted(ends) for run in self._runs]

    def _counts(self, numbers: Numbers, spans: list[Slots]) -> list[int]:
        sums = np.zeros((len(numbers), 2), np.int32)
        for run, of_run in zip(self._runs, spans, strict=True):
            sums += run.distinct_before.take(of_run)
        counted = zip(numbers.tolist(), sums.tolist(), strict=True)
        return [after - before - self._vacated.get(number, 0) for number, (before, after) in counted]

    def _sort(self) -> None:
        if not self._unsorted:
            return
        numbers, terms, known = numbers_in(self._unsorted), terms_in(self._unsorted), len(self.terms)
        order = numbers.argsort()
        numbers, slots = numbers[order], np.concatenate(self._unsorted_slots)[order]
        is_first = np.diff(numbers, prepend=~numbers[:1]) != 0
        # Sorting twice is quicker than sorting once in a stable way.
        run = _Run.of(numbers, np.sort(is_first.cumsum() << _SLOT_BITS | slots) & (1 << _SLOT_BITS) - 1)
        self.terms.update(map(terms.__getitem__, np.sort(order[is_first]).tolist()))
        self._listed = self._listed if len(self.terms) == known else ""
        self._unsorted, self._unsorted_slots, self._unsorted_count = [], [], 0
        self._append(run)

    def _append(self, run: _Run) -> None:
        """Runs of about one size are merged, so that there are few."""
        runs = self._runs
        while runs and len(runs[-1].slots) <= min(2 * len(run.slots), RUN_POSTINGS_MAX - len(run.slots)):
            last = runs.pop()
            numbers, slots = np.concatenate([last.numbers, run.numbers]), np.concatenate([last.slots, run.slots])
            order = numbers.argsort(kind="stable")  # which only merges the two
            run = _Run.of(numbers[order], slots[order])
        runs.append(run)


def _ends(numbers: Numbers) -> Numbers:
    """What to search a run for, to find where each number begins and ends."""
    return numbers[:, np.newaxis] + _BOTH_ENDS


def _numbers(terms: Sequence[str]) -> Numbers:
    return np.array(list(map(number_of, terms)), np.int64)
