"""The search index, which exists in memory only: BM25 over passages, each read in the light of its surroundings.

Each passage has a slot. A section's slots are consecutive, so a passage's neighbours are the slots beside it. All
folders share one index, so that their scores compare. A passage is read in its folder's language, and so is the query.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain.features.memory.passages import Note, Passage, day_of
from soulchain.features.memory.postings import Postings, Slots
from soulchain.features.memory.words import Analyzer
from soulchain.layout import LANGUAGES, TIERS

SATURATION = 1.0  # BM25's k1
LENGTH_EFFECT = 0.5  # BM25's b
NEIGHBOUR_WEIGHTS = {1: 0.5, 2: 0.25}  # by distance
SECTION_WEIGHT = 0.25
RELATIVE_WEIGHT = 0.5
LABEL_BONUS = 0.5

QUERY_TERMS_MAX = 64
VACANT_SLOTS_TOLERATED = 4096

Scores = NDArray[np.float32]
Vector = NDArray[np.float32]

_LABEL = re.compile(r"[*_]*(\w[\w .'-]{0,31})[*_]*:[*_]*\s")  # who speaks, or what a line is about
_LABEL_MARK = ":"
_COLUMNS = {
    "is_live": np.bool_,
    "is_archived": np.bool_,
    "is_dated": np.bool_,
    "tier": np.int8,
    "folder": np.int32,
    "language": np.int8,
    "day": np.int32,
    "length": np.int32,
    "section_length": np.int32,
    "section": np.intp,  # its first slot
    "thread": np.intp,
    "time_s": np.float64,
    "has_vector": np.bool_,
}


@dataclass(eq=False, slots=True)
class Section:
    """A file, or one stretch of a long one."""

    note: Note
    passages: list[Passage]
    start: int = 0

    @property
    def slots(self) -> range:
        return range(self.start, self.start + len(self.passages))


class _Shape(NamedTuple):
    """What every query needs, and only a change to the index alters."""

    brevity: Scores
    section_brevity: Scores
    nearness: dict[int, Scores]
    """For each distance, how much a passage and the one that far after it count for each other."""


class Index:
    def __init__(self) -> None:
        self.analyzers = {language: Analyzer(language) for language in LANGUAGES}
        self._folder_numbers: dict[str, int] = {}
        self.size = 0
        """How many slots there are, with the vacant ones."""
        self._postings = Postings()
        self._sections: dict[int, Section] = {}
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self.clear_vectors(0)
        self._threads = count()
        self._known_shape: _Shape | None = None
        self._passage_count = self._term_count = 0

    def __iter__(self) -> Iterator[Section]:
        return iter(self._sections.values())

    def column(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self.size]

    def at(self, slot: int) -> tuple[Note, Passage]:
        section = self._sections[self._columns["section"][slot]]
        return section.note, section.passages[slot - section.start]

    def slots_of(self, term: str) -> Slots:
        """The passages that hold exactly this term, in order, once for each time that they do."""
        return self._postings.of(term)

    def is_in(self, folder: str) -> NDArray[np.bool_]:
        return np.isin(self.column("folder"), self._folder_numbers.get(folder, []))

    def clear_vectors(self, dimensions: int) -> None:
        self._columns["has_vector"][:] = False
        self._columns["vector"] = np.zeros((len(self._columns["has_vector"]), dimensions), np.float32)

    def set_vector(self, slot: int, vector: Vector) -> None:
        self._columns["vector"][slot], self._columns["has_vector"][slot] = vector, True

    def vectors_of(self, section: Section) -> dict[str, Vector]:
        """By text, so that the passages that an edit leaves alone need not be embedded again."""
        slots = (slot for slot in section.slots if self._columns["has_vector"][slot])
        return {self.at(slot)[1].text: self._columns["vector"][slot].copy() for slot in slots}

    def add(self, section: Section, vectors: Mapping[str, Vector]) -> None:
        section.start, note, lengths = self.size, section.note, []
        for slot, passage in enumerate(section.passages, section.start):
            terms = self._terms(note, passage)
            self._postings.add(slot, terms)
            lengths.append(len(terms))
        threads = {passage.thread: next(self._threads) for passage in section.passages}
        self._append(
            len(lengths),
            is_live=True,
            is_archived=note.is_archived,
            is_dated=note.day is not None,
            tier=TIERS.index(note.tier) if note.tier else -1,
            folder=self._folder_numbers.setdefault(note.folder, len(self._folder_numbers)),
            language=LANGUAGES.index(note.language),
            day=day_of(note).toordinal(),
            length=lengths,
            section_length=sum(lengths),
            section=section.start,
            thread=[threads[passage.thread] for passage in section.passages],
            time_s=note.time_s,
        )
        for slot, passage in enumerate(section.passages, section.start):
            if len(vector := vectors.get(passage.text, ())) == self._columns["vector"].shape[1] > 0:
                self.set_vector(slot, np.asarray(vector))
        self._sections[section.start], self._known_shape = section, None
        self._passage_count += len(lengths)
        self._term_count += sum(lengths)

    def retime(self, section: Section, note: Note) -> None:
        """Give a section a note that differs from its own only in time."""
        section.note, slots = note, slice(section.slots.start, section.slots.stop)
        self._columns["time_s"][slots], self._columns["day"][slots] = note.time_s, day_of(note).toordinal()

    def remove(self, section: Section) -> None:
        slots = section.slots
        self._postings.remove(slots, {term for each in section.passages for term in self._terms(section.note, each)})
        for analyzer in self.analyzers.values():
            analyzer.clear()
        for name in ("is_live", "has_vector", "vector"):
            self._columns[name][slots.start : slots.stop] = 0
        del self._sections[section.start]
        self._known_shape = None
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
        for term in sorted(terms, key=lambda term: self._postings.count(term) or math.inf)[:QUERY_TERMS_MAX]:
            slots, weights = self._occurrences(term)
            counts = self._summed(slots, weights)
            holders = np.count_nonzero(counts)
            rarity = math.log(1 + (self._passage_count - holders + 0.5) / (holders + 0.5))
            of_passage += _saturated(_with_neighbours(counts * shape.brevity, shape), rarity)
            of_section += _saturated(
                self._summed(self.column("section")[slots], weights) * shape.section_brevity, rarity
            )
            is_labelled[self._postings.of(_LABEL_MARK + term)] = True
        of_passage += (SECTION_WEIGHT * of_section).take(self.column("section")) * (of_passage > 0)
        of_passage[is_labelled] *= 1 + LABEL_BONUS
        return of_passage

    def _occurrences(self, term: str) -> tuple[Slots, Scores]:
        exact = self._postings.of(term)
        slots = np.concatenate([exact, *map(self._postings.of, self._postings.relatives(term))])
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

    def _terms(self, note: Note, passage: Passage) -> list[str]:
        analyzer, label = self.analyzers[note.language], _LABEL.match(passage.text)
        marked = [_LABEL_MARK + term for term in analyzer.terms(label[1])] if label else []
        return analyzer.terms(passage.text) + marked

    def _append(self, rows: int, /, **values: object) -> None:
        start, self.size = self.size, self.size + rows
        if len(self._columns["is_live"]) < self.size:
            for name, column in self._columns.items():
                self._columns[name] = np.zeros((2 * self.size, *column.shape[1:]), column.dtype)
                self._columns[name][:start] = column[:start]
        for name, value in values.items():
            self._columns[name][start : self.size] = value

    def _close_gaps(self) -> None:
        is_live = self.column("is_live")
        new_slots = np.cumsum(is_live) - 1
        self._postings.renumber(new_slots)
        self._columns = {name: self.column(name)[is_live] for name in self._columns}
        self._columns["section"] = new_slots[self._columns["section"]]
        for section in self:
            section.start = int(new_slots[section.start])
        self._sections = {section.start: section for section in self}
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
