"""From what a search finds to what an agent is told: each thing once, and with what was said about it since."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from soulchain.base.jobs import Job
from soulchain.features.memory.api import Hit
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.later import LaterStatements, Statement, is_agents, spelling
from soulchain.features.memory.passages import Note
from soulchain.features.memory.search import Found
from soulchain.features.memory.statements import is_filler

SPARE = 5
WIDENING = 8
SEARCHED_MAX = 5000
AS_GOOD_FROM = 0.75  # of the best score; a line of the day that the query names is further ahead


class Recalled(NamedTuple):
    score: float
    statement: Statement
    later: list[Statement]


def recall(
    indexer: Indexer,
    later: LaterStatements,
    query: str,
    limit: int,
    search: Callable[[int], list[Found]],
    lift_by_use: Callable[[Note], float],
    *,
    is_by_note: bool = False,
) -> Job[list[Recalled]]:
    """`search` gives so many hits. `lift_by_use` is the factor by which past use has raised a note's score.

    With `is_by_note`, equal lines of different notes each count: who asks about a time wants each entry of a diary.
    It pauses, so see `still_there` if the index has changed by its end.
    """
    recalled = [Recalled(score, statement, []) for score, statement in _distinct(query, limit, search, is_by_note)]
    followed: set[Statement] = set()
    # A hit that proves outdated may sink, and one that takes its place must be followed too.
    while True:
        best = _latest_first(indexer, query, sorted(recalled, key=lambda each: -each.score))[:limit]
        if not (unfollowed := {each.statement for each in best} - followed):
            return best
        for rank, (score, statement, _) in enumerate(recalled):
            if statement in unfollowed:
                if since := later.of(statement):
                    recalled[rank] = Recalled(score / lift_by_use(statement.note), statement, since)
                yield None
        followed |= unfollowed


def still_there(indexer: Indexer, recalled: list[Recalled]) -> list[Recalled]:
    """Without what has been deleted or forgotten since it was found."""
    lines_of = cache(lambda note: set(indexer.lines_of(note)))

    def is_there(statement: Statement) -> bool:
        return statement.passage.text in lines_of(statement.note)

    return [each._replace(later=list(filter(is_there, each.later))) for each in recalled if is_there(each.statement)]


def hit_of(indexer: Indexer, recalled: Recalled) -> Hit:
    score, (note, passage), since = recalled
    source = "model" if note.source != "web" and is_agents(indexer, recalled.statement) else note.source
    later = [hit_of(indexer, Recalled(score, each, [])) for each in since]
    confidence = note.confidence if note.source else None
    where = note.path, passage.line
    return Hit(
        passage.text, *where, round(score, 4), note.tier, note.day, note.folder, source, confidence, later, note.instant
    )


def _distinct(
    query: str, limit: int, search: Callable[[int], list[Found]], is_by_note: bool
) -> list[tuple[float, Statement]]:
    """Of equal lines in a folder, the newest good match stands for all, since a repeat can undo a change."""
    wanted = asked = limit + SPARE
    while True:
        found, best = search(asked), dict[tuple[str, str], tuple[float, Statement]]()
        for score, note, passage in found:
            place = note.path if is_by_note and not note.tier else note.folder
            key, statement = (place, spelling(passage.text)), Statement(note, passage)
            if key in best:
                if score >= AS_GOOD_FROM * best[key][0]:
                    best[key] = best[key][0], max(best[key][1], statement, key=_authority)
            elif key[1] == spelling(query) or not is_filler(passage.text):
                best[key] = score, statement
        if len(best) >= limit or len(found) < asked or asked >= SEARCHED_MAX:
            return list(best.values())[:wanted]
        asked = min(asked * WIDENING, SEARCHED_MAX)


def _authority(statement: Statement) -> tuple[bool, bool, bool, tuple[float, str, int]]:
    note = statement.note
    return not note.is_archived, note.source not in ("web", "model"), note.day is not None, statement.order


def _latest_first(indexer: Indexer, query: str, recalled: list[Recalled]) -> list[Recalled]:
    """A later memory goes before an earlier one about the same things, if it answers as much of the query."""

    def answered(statement: Statement) -> frozenset[str]:
        analyzer = indexer.analyzer(statement.note.folder)
        return analyzer.content_terms(query) & analyzer.content_terms(statement.text)

    waiting, ordered = {each.statement: each for each in recalled}, list[Recalled]()
    for each in recalled:
        if each.statement not in waiting:
            continue
        for later in each.later if each.statement.note.tier else ():
            may_lead = later in waiting and _may_overrule(later.note, each.statement.note)
            if may_lead and answered(later) >= answered(each.statement):
                ordered.append(waiting.pop(later)._replace(score=each.score))
        ordered.append(waiting.pop(each.statement))
    return ordered


def _may_overrule(later: Note, earlier: Note) -> bool:
    return later.confidence >= earlier.confidence and later.source in ("user", earlier.source)
