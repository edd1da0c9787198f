"""The "memory" area of `operations`. `api.memory` has checked the arguments.

A method that needs the index returns None until that is level with the soul, after one short turn at it. The caller
asks again, and a running node serves its peers in between.
"""

import os
from datetime import datetime
from pathlib import Path
from typing import Any

from soulchain.base.events import Event
from soulchain.features.memory import filing, significance
from soulchain.features.memory.activation import Activation
from soulchain.features.memory.api import Consolidation, Hit, Observation
from soulchain.features.memory.briefing import briefing
from soulchain.features.memory.consolidation import Run
from soulchain.features.memory.embeddings import Embeddings
from soulchain.features.memory.entry import Memory, parse_time
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.model import Model
from soulchain.features.memory.search import Filter, Found, search
from soulchain.features.memory.statements import exchange
from soulchain.features.status.event_buffer import EventBuffer
from soulchain.sync.core import SyncCore
from soulchain.sync.replica.guard import SEED
from soulchain.sync.store.local_state import LocalTable

HITS_COUNTED_AS_USED = 3
CONTEXT_HITS_MAX = 50
EPISODE_IMPORTANCE_MAX = 7  # more would keep it out of the archive for good, which is for the user to decide


class MemoryService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._indexer = Indexer(core)
        self._activation = Activation(core, self._indexer)
        self._feed: EventBuffer | None = None
        self._embeddings: Embeddings | None = None
        self._choices = LocalTable(core.local_state, "memory", str)
        self._model_folder = os.environ.get("SOULCHAIN_EMBEDDINGS") or self._choices.get("model") or ""
        core.chores += [self._indexer, self._activation.uses]

    def remember(self, fields: dict[str, Any], event: str | None, supersedes: str | None) -> str:
        with self._core.database.transaction():
            if supersedes is not None:
                filing.check_memory(self._core, supersedes)
                filing.archive(self._core, supersedes)
            name = (supersedes or "").rpartition("/")[2]
            return filing.keep(self._core, Memory(**fields, event=parse_time(event or ""), supersedes=name))

    def observe(self, user: str, agent: str, valence: float | None, arousal: float | None) -> Observation | None:
        if not self._indexer.catch_up():
            return None
        judged = significance.judge(self._indexer, filing.text_of(self._core, SEED), user, agent, valence, arousal)
        score, path, repeats = round(judged.significance, 2), None, None
        if score >= significance.KEPT_FROM:
            text, importance = exchange(user, agent), round(EPISODE_IMPORTANCE_MAX * score)
            episode = Memory(text, "episodic", importance, valence=judged.valence, arousal=judged.arousal)
            path = filing.keep(self._core, episode)
        elif judged.repeats:
            repeats = judged.repeats.path
            self._activation.repeats.add([judged.repeats.key])
        return Observation(path, score, round(judged.novelty, 2), judged.emotion, judged.goals, repeats)

    def recall(
        self,
        query: str,
        limit: int,
        tier: str | None,
        path: str | None,
        since: str | None,
        until: str | None,
        archived: bool,
    ) -> list[Hit] | None:
        if not self._can_search():
            return None
        first, last = (datetime.fromisoformat(time).date() if time else None for time in (since, until))
        found = self._search(query, limit, Filter(tier, path, first, last, archived))
        self._activation.use([each.note for each in found[:HITS_COUNTED_AS_USED]])
        return [
            Hit(passage.text, note.path, passage.line, round(score, 4), note.tier, note.day)
            for score, note, passage in found
        ]

    def context(self, topic: str, budget: int) -> str | None:
        if not (self._can_search() if topic else self._indexer.catch_up()):
            return None
        core = [note for note in self._indexer.notes() if note.tier == "core" and not note.is_archived]
        core.sort(key=lambda note: (-note.importance, -note.time_s, note.path))
        shown = {SEED, *(note.path for note in core)}
        found = [each for each in self._search(topic, CONTEXT_HITS_MAX, Filter()) if each.note.path not in shown]
        self._activation.use([each.note for each in found[:HITS_COUNTED_AS_USED]])
        return briefing(
            filing.text_of(self._core, SEED),
            [f"- {' '.join(line.lstrip('# ') for line in self._indexer.lines_of(note))}" for note in core],
            [f"- {each.passage.text} ({each.note.path}:{each.passage.line})" for each in found],
            budget,
        )

    def consolidate(self) -> Consolidation | None:
        return Run(self._core, self._indexer, self._activation).carry_out() if self._indexer.catch_up() else None

    def embeddings(self) -> str:
        return self._model_folder

    def use_embeddings(self, folder: str) -> None:
        self._use_model(Model(Path(folder)) if folder else None)
        self._choices.put("model", folder)
        self._model_folder = folder

    def events(self, seen: int | None) -> tuple[int, list[Event]]:
        self._feed = self._feed or EventBuffer(self._core)
        return self._feed.total, [] if seen is None else self._feed.after(seen)

    def _can_search(self) -> bool:
        if self._model_folder and not self._embeddings:
            self._use_model(Model(Path(self._model_folder)))
        return self._indexer.catch_up() and (not self._embeddings or self._embeddings.catch_up())

    def _search(self, query: str, limit: int, only: Filter) -> list[Found]:
        now_s, meaning = self._core.world.clock_ms() / 1000, self._embeddings.likeness if self._embeddings else None
        return search(
            self._indexer.index, query, limit, only, lambda note: self._activation.weight(note, now_s), meaning
        )

    def _use_model(self, model: Model | None) -> None:
        if self._embeddings:
            self._core.chores.remove(self._embeddings)
        self._indexer.index.clear_vectors(0)
        self._embeddings = Embeddings(model, self._indexer, self._core.world) if model else None
        if self._embeddings:
            self._core.chores.append(self._embeddings)
