"""What was said after a passage about the same people and things. Any of it may be the correction.

Words cannot tell a correction from a remark. So the likeliest few are shown with their dates, and the reader decides.
"""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import Note, Passage, sentences
from soulchain.features.memory.speech import is_personal
from soulchain.features.memory.statements import USER, is_filler, users_lines
from soulchain.features.memory.topics import tells_of_change, topics_for

LATER_MAX = 3
CANDIDATES_MAX = 24
TERMS_MAX = 16
STEPS_MAX = 3
RELATED_FROM = 0.45
TOPIC_BONUS = 0.45
NAME_BONUS = 0.3
CHANGE_BONUS = 0.25
FOLLOWED_FROM = 0.7
STEP_DISCOUNT = 0.9
COMMON_SHARE = 0.05  # a name in more passages than this, such as a speaker's, sets none apart
COMMON_FROM = 30

_CAPITALISED = re.compile(r"\b[^\W\d_a-z]\w+")
_SENTENCE_OPENER = re.compile(r"(?:^|[.!?]\s+)\w+")


class Statement(NamedTuple):
    note: Note
    passage: Passage

    @property
    def order(self) -> tuple[float, str, int]:
        return self.note.time_s, self.note.path, self.passage.line

    @property
    def text(self) -> str:
        return self.passage.text.removeprefix(USER)


def is_agents(indexer: Indexer, statement: Statement) -> bool:
    """Whether it is on the agent's side of an exchange."""
    note, text = statement.note, statement.text
    return note.tier == "episodic" and not text.startswith("#") and text not in users_lines(indexer.lines_of(note))


class LaterStatements:
    """For one request, during which the index does not change."""

    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer
        self._index = indexer.index
        self._topics: dict[str, list[frozenset[str]]] = {}
        self._current: dict[str, NDArray[np.bool_]] = {}
        self._direct: dict[tuple[str, Passage], dict[Statement, float]] = {}

    def of(self, statement: Statement, related_from: float = RELATED_FROM) -> list[Statement]:
        """Newest first. A change of a change counts too, as when someone has moved twice, or has moved back."""
        found: dict[Statement, float] = {}
        last, share = statement, 1.0
        for step in range(STEPS_MAX):
            related = {each: score for each, score in self._related(last).items() if score >= related_from}
            for each, score in related.items():
                if not step or score >= FOLLOWED_FROM:
                    found[each] = max(found.get(each, 0), share * score)
            if not (
                closest := [(score, each.order, each) for each, score in related.items() if score >= FOLLOWED_FROM]
            ):
                break
            last, share = max(closest, key=lambda each: each[:2])[2], share * STEP_DISCOUNT
        best = sorted(found, key=lambda each: (found[each], each.order), reverse=True)[:LATER_MAX]
        return sorted(best, key=lambda each: each.order, reverse=True)

    def topic_of(self, folder: str, text: str) -> frozenset[str]:
        """The terms of the topics that a text touches."""
        analyzer = self._indexer.analyzer(folder)
        if analyzer.language not in self._topics:
            self._topics[analyzer.language] = topics_for(analyzer)
        terms = analyzer.content_terms(text)
        return frozenset[str]().union(*(each for each in self._topics[analyzer.language] if each & terms))

    def is_telling(self, statement: Statement) -> bool:
        text = statement.text
        is_question = len(sentences(text)) == 1 and text.endswith(("?", "？"))
        return not (is_question or text.startswith("#") or is_filler(text) or is_agents(self._indexer, statement))

    def _related(self, statement: Statement) -> dict[Statement, float]:
        key = statement.note.path, statement.passage
        if key not in self._direct:
            self._direct[key] = self._find_related(statement)
        return self._direct[key]

    def _find_related(self, statement: Statement) -> dict[Statement, float]:
        folder, text = statement.note.folder, statement.text
        analyzer = self._indexer.analyzer(folder)
        terms = analyzer.content_terms(text)
        holders = {term: self._index.slots_of(term) for term in terms}
        rarest = sorted(terms, key=lambda term: (len(holders[term]), term))[:TERMS_MAX]
        rarity = {term: math.log(2 + self._index.size / max(len(holders[term]), 2)) for term in rarest}
        common_from = max(COMMON_FROM, COMMON_SHARE * self._index.size)
        names = {term for term in analyzer.content_terms(_names_in(text)) if len(holders.get(term, ())) < common_from}
        topic = self.topic_of(folder, text)
        weights = {term: each / sum(rarity.values()) + NAME_BONUS * (term in names) for term, each in rarity.items()}

        found: dict[str, tuple[Statement, float]] = {}
        for other in self._candidates(statement, dict.fromkeys(topic, TOPIC_BONUS) | _with_topic(weights, topic)):
            theirs = analyzer.content_terms(other.text)
            is_same_subject = theirs & names or (is_personal(text) and is_personal(other.text))
            score = sum(rarity.get(term, 0) for term in theirs) / sum(rarity.values())
            score += NAME_BONUS * bool(theirs & names)
            score += TOPIC_BONUS * bool(theirs & topic) / (1 if is_same_subject else 2)
            score += CHANGE_BONUS * (score > 0 and tells_of_change(other.text))
            if score >= RELATED_FROM and wording(other.text) != wording(text) and self.is_telling(other):
                found.setdefault(wording(other.text), (other, score))
        return dict(found.values())

    def _candidates(self, statement: Statement, weights: dict[str, float]) -> list[Statement]:
        """The later passages that share most with it, and of equals the newest."""
        index, note = self._index, statement.note
        if note.folder not in self._current:
            is_current = index.column("is_live") & ~index.column("is_archived") & index.column("is_dated")
            self._current[note.folder] = is_current & index.is_in(note.folder)
        # When a line of an undated file was written is not known, so any dated one may be later.
        since_s, times_s = note.time_s if note.day else -math.inf, index.column("time_s")
        tiers, days, day = index.column("tier"), index.column("day"), note.day.toordinal() if note.day else 0
        shares = []
        for term in weights:
            slots = index.slots_of(term)
            is_days_note = (tiers[slots] < 0) & (days[slots] == day)
            slots = slots[self._current[note.folder][slots] & ((times_s[slots] >= since_s) | is_days_note)]
            shares.append(slots[np.diff(slots, prepend=-1) > 0])
        if not any(map(len, shares)):
            return []
        slots, places = np.unique(np.concatenate(shares), return_inverse=True)
        shared = np.bincount(places, np.repeat(list(weights.values()), [len(each) for each in shares]))
        best = slots[np.lexsort((-slots, -times_s[slots], -shared.round(3)))[:CANDIDATES_MAX]]
        found = (Statement(*index.at(slot)) for slot in best.tolist())
        return [each for each in found if _follows(each, statement)]


def wording(text: str) -> str:
    """Equal for two texts that differ only in case, spacing and how they end."""
    return " ".join(text.removeprefix(USER).casefold().split()).rstrip(".!。 ")


def _follows(later: Statement, earlier: Statement) -> bool:
    """Within one memory, all was said at once. A day's note grows line by line, until the day is over."""
    if later.note.path == earlier.note.path:
        return not earlier.note.tier and later.passage.line > earlier.passage.line
    if earlier.note.tier and not later.note.tier and later.note.day == earlier.note.day:
        return True
    return not earlier.note.day or later.note.time_s > earlier.note.time_s


def _with_topic(weights: dict[str, float], topic: frozenset[str]) -> dict[str, float]:
    return {term: weight + TOPIC_BONUS * (term in topic) for term, weight in weights.items()}


def _names_in(text: str) -> str:
    """A capital at the start of a sentence is a name's only if the speaker is not the subject."""
    return " ".join(_CAPITALISED.findall(_SENTENCE_OPENER.sub(" ", text) if is_personal(text) else text))
