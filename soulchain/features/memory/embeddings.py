"""Gives each passage of the index a vector, so that recall finds other words for the same thing.

A vector gives its text away, so it is held and stored with its passage, and goes when that does.
"""

from math import inf

import numpy as np
from numpy.typing import NDArray

from soulchain.base.jobs import TURN_S
from soulchain.base.world import World
from soulchain.features.memory.index import Scores
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.model import EmbeddingModel
from soulchain.features.memory.postings import Slots
from soulchain.features.memory.sections import number_of
from soulchain.sync.store.derived import by_page

AWAITED_PASSAGES_MAX = 2000
PASSAGES_PER_TURN_MAX = 64
SAVE_PAUSE_S = 60.0  # the newest passages lie all over the store, so a backlog saves many at a time
UNRELATED = 0.2  # about the cosine of two texts that share nothing


class Embeddings:
    """A `BackgroundTask`, which rests as long as it works."""

    def __init__(self, model: EmbeddingModel, indexer: Indexer, world: World) -> None:
        self._model, self._indexer, self._world = model, indexer, world
        self._is_in_background = False
        self._unsaved: set[bytes] = set()
        self._saving: list[list[bytes]] = []
        self._save_due_s = -inf
        self.next_due_s = inf

    def catch_up(self) -> bool:
        """Take one turn, newest passages first. Returns False if so little remains that a search should wait for it."""
        self._indexer.use_model(self._model.fingerprint, self._model.dimensions)
        index, until_s = self._indexer.index, self._world.steady_s() + TURN_S
        waiting = np.flatnonzero(index.column("is_live") & ~index.vectors.exist(index.size))
        remaining = len(waiting)
        for slot in () if self._saving else _newest(waiting, index.column("time_s")[waiting]):
            text = index.at(slot)[1].text
            index.vectors.set(slot, number_of(text), self._model.embed(text))
            self._unsaved.add(self._indexer.tag_at(slot))
            remaining -= 1
            if self._world.steady_s() >= until_s:
                break
        self._save(until_s, is_last=not remaining)
        is_done = not (remaining or self._saving or self._unsaved)
        self.next_due_s = inf if is_done else self._world.steady_s() + TURN_S
        # The last of a great backlog is not waited for either: searches were going ahead without it already.
        self._is_in_background = remaining > AWAITED_PASSAGES_MAX or (self._is_in_background and not is_done)
        return self._is_in_background or is_done

    def work(self) -> None:
        self.catch_up()

    def likeness(self, query: str) -> Scores:
        index = self._indexer.index
        return (index.vectors.cosines(index.size, self._model.embed(query)) - UNRELATED).clip(min=0)

    def _save(self, until_s: float, *, is_last: bool) -> None:
        if self._unsaved and not self._saving and (is_last or self._world.steady_s() >= self._save_due_s):
            self._saving, self._unsaved = by_page(self._unsaved), set()
            self._save_due_s = self._world.steady_s() + SAVE_PAUSE_S
        while self._saving:
            self._indexer.save(self._saving[-1])
            self._saving.pop()
            if self._world.steady_s() >= until_s + TURN_S:
                break


def _newest(slots: Slots, times_s: NDArray[np.float64]) -> list[int]:
    if len(slots) > PASSAGES_PER_TURN_MAX:
        chosen = np.argpartition(-times_s, PASSAGES_PER_TURN_MAX)[:PASSAGES_PER_TURN_MAX]
        slots, times_s = slots[chosen], times_s[chosen]
    return list(slots[np.argsort(-times_s, kind="stable")].tolist())
