"""What was said after a passage about the same people and things. Any of it may be the correction.

Words cannot tell a correction from a remark. So the likeliest few are shown with their dates, and the reader decides.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from soulchain import layout
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import Note, Passage, sentences
from soulchain.features.memory.postings import Slots
from soulchain.features.memory.speech import is_personal, tells_of_change
from soulchain.features.memory.statements import AGENT, USER, is_filler, sides_of
from soulchain.features.memory.topics import topics_for

LATER_MAX = 3
CANDIDATES_MAX = 16
TERMS_MAX = 16
STEPS_MAX = 3
RELATED_FROM = 0.45
TOPIC_BONUS = 0.45
NAME_BONUS = 0.3
CHANGE_BONUS = 0.25
FOLLOWED_FROM = 0.7
BY_REPLY_MAX = 0.65  # below FOLLOWED_FROM: the link rests on a model's words
STEP_DISCOUNT = 0.9
HOLDERS_MAX = 5000  # a commoner term finds no candidate by itself
EXCHANGE_S = 120
SMALL_INDEX = 100  # so that a name is not common just because little has been said yet

_CAPITALISED = re.compile(r"\b[^\W\d_a-z]\w+")
_ADDRESSED = re.compile(r",\s+[A-Z]\w+(?=[.!]*$)")  # as in "Thanks, Tom."
_THE_USER = re.compile(r"(?:(?:the|der|die) )?(?:user|(?:be)?nutzer(?:in)?)\b", re.IGNORECASE)
_SENTENCE_OPENER = re.compile(r"(?:^|[.!?]\s+)\w+")

Successors = Sequence[tuple[str, str]]
"""Texts that have been replaced, each with the path of the memory that holds now."""


class Statement(NamedTuple):
    note: Note
    passage: Passage

    @property
    def order(self) -> tuple[float, str, int]:
        return self.note.time_s, self.note.path, self.passage.line

    @property
    def text(self) -> str:
        return self.passage.text.removeprefix(USER)


class _Sentence(NamedTuple):
    text: str
    terms: frozenset[str]


def is_agents(indexer: Indexer, statement: Statement) -> bool:
    """Whether it is on the agent's side of an exchange."""
    if statement.note.tier != "episodic":
        return False
    users, agents = sides_of(indexer.lines_of(statement.note))
    return statement.passage.text in agents and statement.passage.text not in users


class LaterStatements:
    """For one request, since it keeps the text that it has read."""

    def __init__(self, indexer: Indexer, successors: Successors = ()) -> None:
        self._indexer = indexer
        self._successors = [(spelling(old), path) for old, path in successors]
        self._index = indexer.index
        self._edition = -1
        self._current: dict[str, NDArray[np.bool_]] = {}
        self._related: dict[Statement, dict[Statement, float]] = {}
        self._sums = np.zeros(0)  # by slot, and all 0 between uses

    def of(self, statement: Statement, related_from: float = RELATED_FROM) -> list[Statement]:
        """Newest first. A change of a change counts too, as when someone has moved twice, or has moved back."""
        if self._edition != self._index.edition:
            self._edition, self._current, self._related = self._index.edition, {}, {}
            self._sums = np.zeros(self._index.size)
        found: dict[Statement, float] = {}
        last, share = statement, 1.0
        for step in range(STEPS_MAX):
            if last not in self._related:
                self._related[last] = self._find_related(last)
            related = {each: score for each, score in self._related[last].items() if score >= related_from}
            for each, score in related.items():
                if not step or score >= FOLLOWED_FROM:
                    found[each] = max(found.get(each, 0), share * score)
            if not (
                closest := [(score, each.order, each) for each, score in related.items() if score >= FOLLOWED_FROM]
            ):
                break
            last, share = max(closest, key=lambda each: each[:2])[2], share * STEP_DISCOUNT
        for known in self._known_to_follow(statement):
            found[next((each for each in found if known.text in each.text), known)] = math.inf
        best = sorted(found, key=lambda each: (found[each], each.order), reverse=True)[:LATER_MAX]
        return sorted(best, key=lambda each: each.order, reverse=True)

    def topic_of(self, folder: str, text: str) -> frozenset[str]:
        """The terms of the topics that a text touches."""
        analyzer = self._indexer.analyzer(folder)
        return _topic_of(analyzer.language, analyzer.content_terms(text))

    def is_telling(self, statement: Statement) -> bool:
        text = statement.text
        is_question = len(sentences(text)) == 1 and text.endswith(("?", "？"))
        return not (is_question or text.startswith("#") or is_filler(text) or is_agents(self._indexer, statement))

    def _known_to_follow(self, statement: Statement) -> Iterator[Statement]:
        """What has been learned to replace it, which may share no word with it."""
        said = spelling(statement.text)
        for old, path in self._successors:
            if old in said and (first := self._indexer.first_at(path)) and spelling(first[1].text) not in said:
                yield Statement(*first)

    def _find_related(self, statement: Statement) -> dict[Statement, float]:
        """A later line is judged by its best sentence, or a long one would pass by chance."""
        folder, text = statement.note.folder, statement.text
        analyzer = self._indexer.analyzer(folder)
        topic = _topic_of(analyzer.language, terms := analyzer.content_terms(text))
        holders = self._index.rare_holders(sorted(terms | topic), HOLDERS_MAX)
        rarity = {term: self._rarity(holders[term][0]) for term in terms}
        rarest = sorted(rarity, key=lambda term: (-rarity[term], term))[:TERMS_MAX]
        total = sum(rarity[term] for term in rarest)
        shares = {term: rarity[term] / total for term in rarest}
        names = {term: NAME_BONUS * rarity[term] for term in analyzer.content_terms(_names_in(text)) & shares.keys()}
        is_a_fact = not is_agents(self._indexer, statement)
        is_own = _is_of_the_user(text) or statement.note.name == layout.USER

        def score_of(said: _Sentence, *, is_change: bool = False) -> float:
            name_bonus = max(map(names.__getitem__, names.keys() & said.terms), default=0)
            score = sum(map(shares.__getitem__, shares.keys() & said.terms)) + name_bonus
            if not topic.isdisjoint(said.terms):
                score += TOPIC_BONUS if name_bonus or (is_own and _is_of_the_user(said.text)) else TOPIC_BONUS / 2
            return score + CHANGE_BONUS * (score > 0 and (is_change or tells_of_change(said.text)))

        bounds = [
            (pieces, shares.get(term, 0) + names.get(term, 0) + TOPIC_BONUS * (term in topic))
            for term, (_, pieces) in holders.items()
            if term in shares or term in topic
        ]
        found: dict[str, tuple[Statement, float]] = {}
        for slot, other in self._candidates(statement, bounds):
            score = max(map(score_of, self._sentences(other)), default=0)
            if (
                score >= RELATED_FROM - CHANGE_BONUS
                and is_a_fact
                and (answered := self._change_answered_by(other, slot))
            ):
                scores = (score_of(each, is_change=True) for each in self._sentences(other))
                other, score = answered, min(max(scores), BY_REPLY_MAX)
            if score >= RELATED_FROM and not _is_same_saying(statement, other) and self.is_telling(other):
                first, best = found.get(spelling(other.text), (other, 0))
                found[spelling(other.text)] = first, max(best, score) if first == other else best
        return dict(found.values())

    def _change_answered_by(self, reply: Statement, slot: int) -> Statement | None:
        """A reply often names what the user's words have outdated, as in "So Postgres instead of MySQL"."""
        if reply.note.tier != "episodic" or not reply.passage.text.startswith(AGENT) or is_filler(reply.text):
            return None
        told = Statement(*self._index.at(int(self._index.column("section")[slot])))
        is_change = any(tells_of_change(each.text) for side in (told, reply) for each in self._sentences(side))
        return told if is_change and told.passage.text.startswith(USER) else None

    def _candidates(self, statement: Statement, bounds: list[tuple[list[Slots], float]]) -> list[tuple[int, Statement]]:
        """The later passages that may score highest, given each term's holders and the most that it can add.

        Of equals, the newest.
        """
        index, note = self._index, statement.note
        if not (pieces := [(piece, bound) for of_term, bound in bounds for piece in of_term]):
            return []
        for piece, bound in pieces:
            self._sums[piece] += bound  # once for a slot, however often it is there
        slots = np.concatenate([piece for piece, _ in pieces])
        sums = self._sums.take(slots)
        self._sums[slots] = 0
        if note.folder not in self._current:
            is_current = index.column("is_live") & ~index.column("is_archived") & index.column("is_dated")
            self._current[note.folder] = is_current & index.is_in(note.folder)
        is_enough = sums >= RELATED_FROM - CHANGE_BONUS
        slots, sums = slots[is_enough], sums[is_enough]
        is_later, times_s = self._current[note.folder].take(slots), index.column("time_s").take(slots)
        if note.day:  # when a line of an undated file was written is not known, so any dated one may be later
            is_days_note = (index.column("tier")[slots] < 0) & (index.column("day")[slots] == note.day.toordinal())
            is_later &= (times_s >= note.time_s) | is_days_note
        slots = slots[is_later]
        ranked = slots[np.lexsort((-slots, -times_s[is_later], -sums[is_later].round(3)))]
        best = list(dict.fromkeys(ranked[: CANDIDATES_MAX * len(bounds)].tolist()))[:CANDIDATES_MAX]
        found = ((slot, Statement(*index.at(slot))) for slot in best)
        return [(slot, each) for slot, each in found if _follows(each, statement)]

    def _rarity(self, holder_count: int) -> float:
        """Near 1 for a term of one or two passages, and near 0 for one that all have."""
        size = self._index.size + SMALL_INDEX
        return math.log(size / max(holder_count, 2)) / math.log(size / 2)

    def _sentences(self, statement: Statement) -> list[_Sentence]:
        analyzer, said = self._indexer.analyzer(statement.note.folder), sentences(statement.text)
        told = (_ADDRESSED.sub("", each) for each in said if not each.endswith(("?", "？")))
        return [_Sentence(each, analyzer.content_terms(each)) for each in told]


def spelling(text: str) -> str:
    """Equal for two texts that differ only in case, spacing and how they end."""
    return " ".join(text.removeprefix(USER).casefold().split()).rstrip(".!。 ")


def _topic_of(language: str, terms: frozenset[str]) -> frozenset[str]:
    return frozenset[str]().union(*(each for each in topics_for(language) if not each.isdisjoint(terms)))


def _follows(later: Statement, earlier: Statement) -> bool:
    """Within one memory, all was said at once. A day's note grows line by line, until the day is over."""
    if later.note.path == earlier.note.path:
        return not earlier.note.tier and later.passage.line > earlier.passage.line
    if earlier.note.tier and not later.note.tier and later.note.day == earlier.note.day:
        return True
    return not earlier.note.day or later.note.time_s > earlier.note.time_s


def _is_same_saying(one: Statement, other: Statement) -> bool:
    """As a belief and the episode that it was learned from are, though the episode was stored after the answer."""
    is_one_exchange = one.note.tier in ("semantic", "emotional") and other.note.tier == "episodic"
    is_taken_from = is_one_exchange and abs(one.note.time_s - other.note.time_s) < EXCHANGE_S
    return spelling(one.text) in map(spelling, [other.text, *(sentences(other.text) if is_taken_from else ())])


def _is_of_the_user(text: str) -> bool:
    """In their own words, or in an agent's note."""
    return is_personal(text) or bool(_THE_USER.match(text))


def _names_in(text: str) -> str:
    """A capital at the start of a sentence is a name's only if the speaker is not the subject."""
    return " ".join(_CAPITALISED.findall(_SENTENCE_OPENER.sub(" ", text) if is_personal(text) else text))
