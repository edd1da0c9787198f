"""From a query to hits: relevance picks a shortlist out of the whole index, and activation orders it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain.base.soul_paths import is_under
from soulchain.features.memory.index import Index, Scores
from soulchain.features.memory.passages import Note, Passage
from soulchain.features.memory.periods import periods
from soulchain.layout import TIERS

PERIOD_BONUS = 0.5
WRITTEN_UP_WITHIN_DAYS = 7
MEANING_WEIGHT = 1.0
SHORTLIST_SPARE = 50
QUERY_LETTERS_MAX = 4000


@dataclass(frozen=True)
class Filter:
    tier: str | None = None
    path: str | None = None
    since: date | None = None
    until: date | None = None
    with_archive: bool = False
    folder: str | None = None


class Found(NamedTuple):
    score: float
    note: Note
    passage: Passage


def search(
    index: Index,
    query: str,
    limit: int,
    only: Filter,
    weight: Callable[[Note], float] = lambda note: 1.0,
    meaning: Callable[[str], Scores] | None = None,
) -> list[Found]:
    query = query[:QUERY_LETTERS_MAX]
    if not (index.size and query.strip()):
        return []
    is_allowed = _allowed(index, only)
    scores = index.relevance(query) * is_allowed
    scores /= scores.max() or 1
    scores[_in_named_period(index, query)] += PERIOD_BONUS
    if meaning:
        scores += MEANING_WEIGHT * meaning(query)
    found = []
    for slot in _shortlist(index, scores * is_allowed, limit + SHORTLIST_SPARE):
        note, passage = index.at(slot)
        found.append(Found(float(scores[slot]) * weight(note), note, passage))
    found.sort(key=lambda each: (-each.score, each.note.path, each.passage.line))
    return found[:limit]


def _shortlist(index: Index, scores: Scores, count: int) -> list[int]:
    slots = np.flatnonzero(scores > 0)
    if len(slots) > count:
        lowest = np.partition(scores[slots], -count)[-count]
        slots = slots[scores[slots] >= lowest]
    best_and_newest = np.lexsort((-index.column("time_s")[slots], -scores[slots]))
    return list(slots[best_and_newest[:count]].tolist())


def _allowed(index: Index, only: Filter) -> NDArray[np.bool_]:
    is_allowed: NDArray[np.bool_] = index.column("is_live").copy()
    if not only.with_archive:
        is_allowed &= ~index.column("is_archived")
    if only.folder:
        is_allowed &= index.is_in(only.folder)
    if only.tier:
        is_allowed &= index.column("tier") == TIERS.index(only.tier)
    if only.since:
        is_allowed &= index.column("day") >= only.since.toordinal()
    if only.until:
        is_allowed &= index.column("day") <= only.until.toordinal()
    if only.path:
        is_allowed &= index.has_path(partial(is_under, top=only.path))
    return is_allowed


def _in_named_period(index: Index, query: str) -> NDArray[np.bool_]:
    days, is_within = index.column("day"), np.zeros(index.size, np.bool_)
    last_year = date.fromordinal(days.max()).year
    for first, last in periods(query, range(max(date.fromordinal(days.min()).year, last_year - 100), last_year + 1)):
        is_within |= (days >= first.toordinal()) & (days <= last.toordinal() + WRITTEN_UP_WITHIN_DAYS)
    is_within &= index.column("is_dated")
    return is_within
