"""Which episode a message repeats: one that says the same, and is still the latest word on it.

Words cannot show that "I eat meat" ends "I am a vegetarian". So whatever else the user has told since counts as having
changed a statement, as does any other note that may bear on it, and the statement is kept again. A needless copy costs
less than a lost correction.
"""

from collections.abc import Iterator
from datetime import date
from itertools import groupby

import numpy as np

from soulchain.features.memory import speech
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import Note
from soulchain.features.memory.speech import Act
from soulchain.features.memory.statements import StatementReader, Wording, users_lines, wording
from soulchain.features.memory.timers import without_stamps
from soulchain.sync.replica.replica import Replica

PASSAGES_COMPARED_MAX = 200
LETTERS_COMPARED_MAX = 20_000  # beyond the message's own length


def repeated(replica: Replica, indexer: Indexer, folder: str, user: str, today: date) -> Note | None:
    reader = StatementReader(indexer.analyzer(folder))
    told = _told(user)
    if not (said := _wording(told)):
        return None
    terms = reader.terms(user)
    is_own = any(map(_is_own, told))
    is_of_the_day = any(map(speech.is_bound_to_its_day, told))
    letters_left = len(user) + LETTERS_COMPARED_MAX
    for notes in _newest_first(replica, indexer, folder):
        same = None
        for note in notes:
            text = "\n".join(users_lines(indexer.lines_of(note)))
            if (letters_left := letters_left - len(text)) < 0:
                return None
            is_users = note.tier == "episodic" and note.source == "user"
            if _wording(other := _told(text)) == said:
                same = note if is_users else same
            elif speech.points_back(told[0]) or any(
                is_users
                or terms & reader.terms(each)
                or (is_own and _is_own(each))
                or speech.tells_of_change(each)
                or speech.points_back(each)
                for each in other
            ):
                return None
        if same:
            return None if is_of_the_day and same.day != today else same
    return None


def _told(text: str) -> list[str]:
    """Without the small talk around it. A "no" is none, and neither is what answers a question."""
    if len(text) > speech.LETTERS_READ_MAX:
        return [text]
    acts = speech.acts(without_stamps(text))
    has_question = any(act is Act.QUESTION for _, act in acts)
    if all(act is Act.SMALL_TALK for _, act in acts):
        return []
    return [each for each, act in acts if act is not Act.SMALL_TALK or has_question or speech.tells_of_change(each)]


def _wording(told: list[str]) -> Wording:
    return tuple(word for sentence in told for word in wording(sentence))


def _is_own(sentence: str) -> bool:
    return speech.names_its_speaker(sentence) or speech.is_standing(sentence)


def _newest_first(replica: Replica, indexer: Indexer, folder: str) -> Iterator[list[Note]]:
    """The latest notes, and together those whose order is not known."""
    index = indexer.index
    slots = np.flatnonzero(index.column("is_live") & ~index.column("is_archived") & index.is_in(folder))
    latest = slots[np.argsort(-index.column("time_s")[slots], kind="stable")[:PASSAGES_COMPARED_MAX]]
    notes = {note.path: note for note, _ in map(index.at, latest.tolist())}
    for _, of_a_second in groupby(notes.values(), lambda note: int(note.time_s)):
        by_ms: dict[int, list[Note]] = {}
        for note in of_a_second:
            by_ms.setdefault(replica.open(note.path).time_ms, []).append(note)
        yield from (by_ms[time_ms] for time_ms in sorted(by_ms, reverse=True))
