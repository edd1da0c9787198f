"""Gives each passage of the index a vector, so that recall finds other words for the same thing.

A vector gives its text away, so it lives in the index: in memory only, and no longer than its passage.
"""

from math import inf

import numpy as np

from soulchain.base.jobs import TURN_S
from soulchain.base.world import World
from soulchain.features.memory.index import Index, Scores, Vector
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.model import Model

AWAITED_PASSAGES_MAX = 2000
PASSAGES_PER_TURN_MAX = 64
UNRELATED = 0.2  # about the cosine of two texts that share nothing


class Embeddings:
    """A `BackgroundTask`, which rests as long as it works."""

    def __init__(self, model: Model, indexer: Indexer, world: World) -> None:
        self._model, self._indexer, self._world = model, indexer, world
        self._index: Index | None = None
        self._is_in_background = False
        self.next_due_s = inf

    def catch_up(self) -> bool:
        """Take one turn, newest passages first. Returns False if so few remain that a search should wait for them."""
        if (index := self._indexer.index) is not self._index:
            self._index = index
            index.clear_vectors(self._model.dimensions)
        waiting = np.flatnonzero(index.column("is_live") & ~index.column("has_vector"))
        newest = waiting[np.argsort(-index.column("time_s")[waiting], kind="stable")[:PASSAGES_PER_TURN_MAX]]
        until_s, remaining = self._world.steady_s() + TURN_S, len(waiting)
        for slot in newest.tolist():
            index.set_vector(slot, self._model.embed(index.at(slot)[1].text))
            remaining -= 1
            if self._world.steady_s() >= until_s:
                break
        self.next_due_s = self._world.steady_s() + TURN_S if remaining else inf
        # The last of a great backlog is not waited for either: searches were going ahead without it already.
        self._is_in_background = remaining > AWAITED_PASSAGES_MAX or (self._is_in_background and remaining > 0)
        return self._is_in_background or not remaining

    def work(self) -> None:
        self.catch_up()

    def likeness(self, query: str) -> Scores:
        cosines: Vector = self._indexer.index.column("vector") @ self._model.embed(query)
        return (cosines - UNRELATED).clip(min=0)
