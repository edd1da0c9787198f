"""The search index: BM25 over passages, each read in the light of its surroundings.

Each passage has a slot. A section's slots are consecutive, so a passage's neighbours are the slots beside it. All
folders share one index, so that their scores compare. A passage is read in its folder's language, and so is the query.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain.features.memory.passages import Note, Passage
from soulchain.features.memory.postings import Postings, Slots
from soulchain.features.memory.sections import (
    LABEL_MARK,
    NOTE_COLUMNS,
    PASSAGE_COLUMNS,
    PackedNote,
    Section,
    number_of,
)
from soulchain.features.memory.vectors import Vectors
from soulchain.features.memory.words import Analyzer
from soulchain.layout import LANGUAGES

SATURATION = 1.0  # BM25's k1
LENGTH_EFFECT = 0.5  # BM25's b
NEIGHBOUR_WEIGHTS = {1: 0.5, 2: 0.25}  # by distance
SECTION_WEIGHT = 0.25
RELATIVE_WEIGHT = 0.5
LABEL_BONUS = 0.5

QUERY_TERMS_MAX = 64
VACANT_SLOTS_TOLERATED = 4096
UNPACKED_SECTIONS_MAX = 512

Scores = NDArray[np.float32]

_COLUMNS = {
    **{name: kind[name] for kind in (NOTE_COLUMNS, PASSAGE_COLUMNS) for name in kind.names or ()},
    "is_live": np.dtype(np.bool_),
    "section": np.dtype(np.intp),  # its first slot
    "thread": np.dtype(np.intp),  # likewise
}


class _Shape(NamedTuple):
    """What every query needs, and only a change to the index alters."""

    brevity: Scores
    section_brevity: Scores
    nearness: dict[int, Scores]
    """For each distance, how much a passage and the one that far after it count for each other."""


class Index:
    def __init__(self) -> None:
        self.analyzers = {language: Analyzer(language) for language in LANGUAGES}
        self.size = 0
        """How many slots there are, with the vacant ones."""
        self.edition = 0
        """Grows with each change, after which a slot or a passage that was found earlier may be gone."""
        self.vectors = Vectors()
        self._postings = Postings()
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        # Each of these is by a section's first slot.
        self._sections: dict[int, Section] = {}
        self._packed_notes: dict[int, PackedNote] = {}
        self._notes: dict[int, Note] = {}
        self._passages_of = lru_cache(UNPACKED_SECTIONS_MAX)(Section.passages)
        self._known_shape: _Shape | None = None
        self._passage_count = self._term_count = 0

    def __iter__(self) -> Iterator[Section]:
        return iter(self._sections.values())

    def column(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self.size]

    def at(self, slot: int) -> tuple[Note, Passage]:
        start = int(self._columns["section"][slot])
        return self._note(start), self._passages_of(self._sections[start])[slot - start]

    def notes(self, is_chosen: NDArray[np.bool_]) -> list[Note]:
        """Those of the chosen slots, each once. Unpacking takes a while, so choose by the columns first."""
        slots = np.flatnonzero(is_chosen & self.column("is_live"))
        starts = np.unique(self.column("section")[slots]).tolist()
        return list(map(self._note, {self._packed_notes[start].path: start for start in starts}.values()))

    def packed_note(self, section: Section) -> PackedNote:
        return self._packed_notes[section.start]

    def path_at(self, slot: int) -> str:
        return self._packed_notes[self._columns["section"][slot]].path

    def slots_of(self, term: str) -> Slots:
        """The passages that hold exactly this term, in order, once for each time that they do."""
        return self._holders([term])

    def holder_counts(self, terms: Collection[str]) -> dict[str, int]:
        """How many passages hold each term. That costs no more for a common one."""
        return dict(zip(terms, self._postings.counts(list(terms)), strict=True))

    def rare_holders(self, terms: Sequence[str], count_max: int) -> dict[str, tuple[int, list[Slots]]]:
        """For each term, its count and, unless that is higher, its slots in pieces. Vacant ones are among them."""
        return dict(zip(terms, zip(*self._postings.of_rare(terms, count_max), strict=True), strict=True))

    def is_in(self, folder: str) -> NDArray[np.bool_]:
        is_there: NDArray[np.bool_] = self.column("folder") == number_of(folder)
        return is_there

    def has_path(self, is_wanted: Callable[[str], bool]) -> NDArray[np.bool_]:
        starts = [start for start, note in self._packed_notes.items() if is_wanted(note.path)]
        return np.isin(self.column("section"), starts)

    def extend(self, notes: Sequence[PackedNote], sections: Sequence[Section]) -> None:
        """Add these sections, each with its note."""
        rows = np.frombuffer(b"".join([section.rows for section in sections]), PASSAGE_COLUMNS)
        sizes = np.array([len(section.rows) for section in sections], np.intp) // PASSAGE_COLUMNS.itemsize
        starts, slots = self.size + sizes.cumsum() - sizes, np.arange(self.size, self.size + len(rows))
        self._postings.add(sections, slots.repeat(rows["length"]))
        of_notes = np.frombuffer(b"".join([note.row for note in notes]), NOTE_COLUMNS).repeat(sizes)
        values = {name: each[name] for each in (rows, of_notes) for name in each.dtype.names or ()}
        firsts = starts.repeat(sizes)
        self._append(len(rows), values | {"is_live": True, "section": firsts, "thread": firsts + rows["thread"]})
        for start, note, section in zip(starts.tolist(), notes, sections, strict=True):
            section.start, self._sections[start], self._packed_notes[start] = start, section, note
        self._known_shape = None
        self.edition += 1
        self._passage_count += len(rows)
        self._term_count += int(rows["length"].sum())

    def replace_note(self, section: Section, note: PackedNote) -> None:
        """By one in the same language."""
        row, slots = np.frombuffer(note.row, NOTE_COLUMNS), section.slots
        for name in NOTE_COLUMNS.names or ():
            self._columns[name][slots.start : slots.stop] = row[name]
        self._packed_notes[section.start] = note
        self.edition += 1
        self._notes.pop(section.start, None)

    def remove(self, section: Section) -> None:
        slots = section.slots
        self._postings.remove(section, np.repeat(slots, self._columns["length"][slots.start : slots.stop]))
        self.vectors.remove(slots)
        self._columns["is_live"][slots.start : slots.stop] = False
        del self._sections[section.start], self._packed_notes[section.start]
        self._notes.pop(section.start, None)
        self._passages_of.cache_clear()
        for analyzer in self.analyzers.values():
            analyzer.clear()
        self._known_shape = None
        self.edition += 1
        self._passage_count -= len(slots)
        self._term_count -= int(self._columns["section_length"][slots.start])
        if self.size > 2 * self._passage_count + VACANT_SLOTS_TOLERATED:
            self._close_gaps()

    def relevance(self, query: str) -> Scores:
        """A score for each slot, which is 0 unless the passage or a neighbour holds a word of the query."""
        scores = np.zeros(self.size, np.float32)
        for number, language in enumerate(LANGUAGES if self._term_count else ()):
            if (is_written_in := self.column("language") == number).any():
                scores += self._relevance(self.analyzers[language].query_terms(query)) * is_written_in
        return scores

    def _relevance(self, terms: list[str]) -> Scores:
        of_passage, of_section = np.zeros(self.size, np.float32), np.zeros(self.size, np.float32)
        shape, is_labelled = self._shape(), np.zeros(self.size, np.bool_)
        held_by = self.holder_counts(terms)
        for term in sorted(terms, key=lambda term: held_by[term] or math.inf)[:QUERY_TERMS_MAX]:
            slots, weights = self._occurrences(term)
            counts = self._summed(slots, weights)
            holders = np.count_nonzero(counts > 0)
            rarity = math.log(1 + (self._passage_count - holders + 0.5) / (holders + 0.5))
            of_passage += _saturated(_with_neighbours(counts * shape.brevity, shape), rarity)
            of_section += _saturated(
                self._summed(self.column("section")[slots], weights) * shape.section_brevity, rarity
            )
            is_labelled[self._holders([LABEL_MARK + term])] = True
        of_passage += (SECTION_WEIGHT * of_section).take(self.column("section")) * (of_passage > 0)
        of_passage[is_labelled] *= 1 + LABEL_BONUS
        return of_passage

    def _occurrences(self, term: str) -> tuple[Slots, Scores]:
        exact = self._holders([term])
        slots = np.concatenate([exact, self._holders(self._postings.relatives(term))])
        weights = np.ones(len(slots), np.float32)
        weights[len(exact) :] = RELATIVE_WEIGHT
        return slots, weights

    def _summed(self, slots: Slots, weights: Scores) -> Scores:
        sums = np.zeros(self.size, np.float32)
        np.add.at(sums, slots, weights)
        return sums

    def _shape(self) -> _Shape:
        if self._known_shape is None:
            threads = self.column("thread")
            self._known_shape = _Shape(
                _brevity(self.column("length") * (self._passage_count / self._term_count)),
                _brevity(self.column("section_length") * (len(self._sections) / self._term_count)),
                {
                    step: (threads[step:] == threads[:-step]) * np.float32(weight)
                    for step, weight in NEIGHBOUR_WEIGHTS.items()
                },
            )
        return self._known_shape

    def _holders(self, terms: Sequence[str]) -> Slots:
        slots = self._postings.of(terms)
        return slots if self.size == self._passage_count else slots[self._columns["is_live"][slots]]

    def _note(self, start: int) -> Note:
        if start not in self._notes:
            self._notes[start] = self._packed_notes[start].unpack()
        return self._notes[start]

    def _append(self, rows: int, values: dict[str, Any]) -> None:
        start, self.size = self.size, self.size + rows
        if len(self._columns["is_live"]) < self.size:
            for name, column in self._columns.items():
                self._columns[name] = np.zeros(2 * self.size, column.dtype)
                self._columns[name][:start] = column[:start]
        for name, value in values.items():
            self._columns[name][start : self.size] = value

    def _close_gaps(self) -> None:
        is_live = self.column("is_live")
        new_slots = np.cumsum(is_live) - 1
        self._postings.renumber(is_live, new_slots)
        self.vectors.keep(is_live)
        self._columns = {name: self.column(name)[is_live] for name in self._columns}
        for name in ("section", "thread"):
            self._columns[name] = new_slots[self._columns[name]]
        moved = dict(zip(self._sections, new_slots[list(self._sections)].tolist(), strict=True))
        for section in self:
            section.start = moved[section.start]
        self._sections = {section.start: section for section in self}
        self._packed_notes = {moved[start]: note for start, note in self._packed_notes.items()}
        self._notes = {}
        self.size = self._passage_count


def _brevity(relative_length: NDArray[np.float64]) -> Scores:
    return (1 / (1 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length)).astype(np.float32)


def _with_neighbours(counts: Scores, shape: _Shape) -> Scores:
    """An answer seldom repeats the words of its question, so a word counts in part for the lines around it."""
    spread = counts.copy()
    for step, weights in shape.nearness.items():
        spread[step:] += weights * counts[:-step]
        spread[:-step] += weights * counts[step:]
    return spread


def _saturated(frequency: Scores, rarity: float) -> Scores:
    frequency /= frequency + SATURATION
    frequency *= rarity
    return frequency
