"""A check of recall on the soul's own text: whether a few words of a line bring that line back."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

import numpy as np

from soulchain.base.jobs import Job
from soulchain.features.memory.api import PROBE_HITS, PROBE_WORDS, RecallProbe
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.later import LaterStatements, Statement, spelling
from soulchain.features.memory.recalling import Recalled
from soulchain.features.memory.words import words

DRAWN_PER_LINE_MAX = 10
LETTERS_READ_MAX = 1000


def probe(
    indexer: Indexer,
    folder: str,
    limit: int,
    texts: list[str] | None,
    recall: Callable[[str, int], Job[list[Recalled]]],
) -> Job[RecallProbe]:
    """The index must be up to date. The same soul gets the same questions."""
    lines = _sample(indexer, folder, limit * DRAWN_PER_LINE_MAX) if texts is None else ((text, "") for text in texts)
    cued = ((cue, spelling(text), path) for text, path in lines if (cue := _cue_for(indexer, folder, text)))
    questions, found, felt, missed = list(islice(cued, limit)), 0, 0, list[str]()
    for cue, wanted, path in questions:
        hits = yield from recall(cue, PROBE_HITS)
        shown = (each for hit in hits for each in (hit.statement, *hit.later))
        notes = [each.note for each in shown if spelling(each.text) in wanted]
        found, felt = found + bool(notes), felt + any(note.emotion for note in notes)
        missed += [path] if path and not notes else []
        yield None
    return RecallProbe(len(questions), found, felt, list(dict.fromkeys(missed)))


def _sample(indexer: Indexer, folder: str, count: int) -> Iterator[tuple[str, str]]:
    """Lines that tell something, each with its path."""
    index, later = indexer.index, LaterStatements(indexer)
    slots = np.flatnonzero(index.column("is_live") & ~index.column("is_archived") & index.is_in(folder))
    for place in Random(0).sample(range(len(slots)), min(count, len(slots))):
        if later.is_telling(line := Statement(*index.at(int(slots[place])))):
            yield line.text, line.note.path


def _cue_for(indexer: Indexer, folder: str, text: str) -> str:
    """Empty if it has too few telling words."""
    text, analyzer = spelling(text[:LETTERS_READ_MAX]), indexer.analyzer(folder)
    terms = analyzer.content_terms(text)
    telling = [word for word in dict.fromkeys(words(text)) if not terms.isdisjoint(analyzer.terms(word))]
    return " ".join(Random(text).sample(telling, PROBE_WORDS)) if len(telling) >= PROBE_WORDS else ""
