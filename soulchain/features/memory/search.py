"""From a query to hits: relevance picks a shortlist out of the whole index, and activation orders it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain.base.soul_paths import is_under
from soulchain.features.memory.index import Index, Scores
from soulchain.features.memory.passages import DAY_S, Note, Passage
from soulchain.features.memory.periods import QUERY_LETTERS_MAX, NamedTime, Period, normal
from soulchain.features.memory.words import has_topic
from soulchain.layout import TIERS

PERIOD_BONUS = 0.5
MATCH_IN_PERIOD_FACTOR = 1.75
HEADING_FACTOR = 0.5
UNDATED_FACTOR = 0.25  # a file that changed at that time is mostly about others
MENTIONED_DAYS_MAX = 64
WRITTEN_UP_WITHIN_DAYS = 7
MEANING_WEIGHT = 1.0
SHORTLIST_SPARE = 50

_THE_USER = re.compile(r"\buser(?:['’]?s)?\b", re.IGNORECASE)
_IS_TIMESTAMP = re.compile(r"[\w .-]+: \W?\d{4}-[\d:.tz+ -]+\W?", re.IGNORECASE).fullmatch  # "modified: 2026-03-02"


@dataclass(frozen=True)
class Filter:
    tier: str | None = None
    path: str | None = None
    within: Period | None = None
    with_archive: bool = False
    folder: str | None = None
    named: NamedTime | None = None
    """The time that the query names, as the caller's clock has it. It excludes nothing, and is preferred."""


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
    if not index.size:
        return []
    query, is_allowed = query[:QUERY_LETTERS_MAX], _allowed(index, only)
    named = only.named if only.named and all(each in normal(query) for each in only.named.phrases) else NamedTime()
    topic = reduce(lambda text, phrase: text.replace(phrase, " "), named.phrases, normal(query))
    is_then = _is_about(index, named.periods) & is_allowed
    is_listing = bool(named.periods or only.within) and not has_topic(topic)
    if is_listing:
        scores = (is_then if named.periods else is_allowed).astype(np.float32)
        if not named.periods:
            scores[~index.column("is_dated")] *= UNDATED_FACTOR
        if not named.is_relative and named.periods:  # as in "The rent is due on 2 March"
            scores += PERIOD_BONUS * _with_all_terms(index, " ".join(named.phrases))
    elif query.strip():
        # In a note, "yesterday" is another day.
        scores = _relevance(index, topic if named.is_relative and is_then.any() else query) * is_allowed
        scores /= scores.max() or 1
        is_written_up = (scores > 0) & _is_written_up(index, named.periods)
        scores[is_then] *= MATCH_IN_PERIOD_FACTOR
        scores[is_then | is_written_up] += PERIOD_BONUS
        if meaning:
            scores += MEANING_WEIGHT * meaning(query)
    else:
        return []
    found = []
    for slot in _shortlist(index, scores * is_allowed, limit + SHORTLIST_SPARE):
        note, passage = index.at(slot)
        factor = HEADING_FACTOR if is_listing and passage.text.startswith("#") else 1
        found.append(Found(float(scores[slot]) * factor * weight(note), note, passage))
    found.sort(key=lambda each: (-each.score, each.note.path, each.passage.line))
    return found[:limit]


def _relevance(index: Index, query: str) -> Scores:
    """Agents ask for "the user's job", and each episode begins with "User:"."""
    scores, rest = index.relevance(query), _THE_USER.sub(" ", query)
    if rest != query and has_topic(rest):
        return np.where(index.column("tier") == TIERS.index("episodic"), index.relevance(rest), scores)
    return scores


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
    if only.within:
        is_allowed &= _is_within(index, [only.within])
    if only.path:
        is_allowed &= index.has_path(partial(is_under, top=only.path))
    return is_allowed


def _is_within(index: Index, periods: Sequence[Period]) -> NDArray[np.bool_]:
    """A note that gives only a day is within each period that has a part of that day."""
    times_s, is_local = index.column("time_s"), index.column("is_local")
    is_within = np.zeros(index.size, np.bool_)
    if not periods:
        return is_within
    local_s = times_s[is_local]
    last_s, is_locally_within = local_s + (local_s % DAY_S == 0) * (DAY_S - 1), is_within[is_local]
    for period in periods:
        is_within |= (times_s >= period.start_s) & (times_s < period.end_s)
        is_locally_within |= (last_s >= period.local_start_s) & (local_s < period.local_end_s)
    is_within[is_local] = is_locally_within
    return is_within


def _is_about(index: Index, periods: Sequence[Period]) -> NDArray[np.bool_]:
    """The notes of that time, and in any file the lines that give one of its days or stand under such a heading."""
    is_about: NDArray[np.bool_] = _is_within(index, periods) & index.column("is_dated")
    days = [range(int(each.local_start_s // DAY_S), -int(-each.local_end_s // DAY_S)) for each in periods]
    for day in chain(*days) if sum(map(len, days)) <= MENTIONED_DAYS_MAX else ():
        slots = index.slots_of(str(np.datetime64(day, "D")))
        slots = slots[~is_about[slots]][-SHORTLIST_SPARE:]
        passages = {slot: index.at(slot)[1].text for slot in slots.tolist()}
        is_about[[slot for slot, text in passages.items() if not _IS_TIMESTAMP(text)]] = True
        if headings := [slot for slot, text in passages.items() if text.startswith("#")]:
            is_about |= np.isin(index.column("thread"), index.column("thread")[headings])
    return is_about


def _is_written_up(index: Index, periods: Sequence[Period]) -> NDArray[np.bool_]:
    """People tell of a day in the week after it."""
    delay_s = WRITTEN_UP_WITHIN_DAYS * DAY_S
    longer = [replace(each, end_s=each.end_s + delay_s, local_end_s=each.local_end_s + delay_s) for each in periods]
    is_written_up: NDArray[np.bool_] = _is_within(index, longer) & index.column("is_dated")
    return is_written_up


def _with_all_terms(index: Index, text: str) -> NDArray[np.bool_]:
    has_all = np.zeros(index.size, np.bool_)
    for analyzer in index.analyzers.values():
        has_all[reduce(np.intersect1d, map(index.slots_of, analyzer.query_terms(text)))] = True
    return has_all
