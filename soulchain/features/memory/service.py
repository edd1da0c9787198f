"""Remembering and recalling. A request that needs the index first waits until that is up to date."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.jobs import TURN_S, Job, Sleep, in_thread
from soulchain.base.soul_paths import MAIN, folder_of, join
from soulchain.base.tasks import Scheduler
from soulchain.features.memory import api, citing, probing
from soulchain.features.memory.activation import Activation
from soulchain.features.memory.api import Consolidation, Disposition, Hit, Observation, Remembrance
from soulchain.features.memory.briefing import Part, assured, briefing
from soulchain.features.memory.consolidation import ARCHIVE_FADED_AFTER_DAYS, ConsolidationRun
from soulchain.features.memory.embeddings import Embeddings
from soulchain.features.memory.entry import Memory, parse_time
from soulchain.features.memory.essentials import Essentials
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.later import LaterStatements, Successors
from soulchain.features.memory.model import EmbeddingModel
from soulchain.features.memory.observing import EpisodeKeeper
from soulchain.features.memory.passages import DAY_S, Note
from soulchain.features.memory.periods import QUERY_LETTERS_MAX, NamedTime, Period
from soulchain.features.memory.recalled import recalled_in
from soulchain.features.memory.recalling import Recalled, hit_of, recall, still_there
from soulchain.features.memory.remembering import Rememberer
from soulchain.features.memory.search import Filter, Found, search
from soulchain.features.memory.statements import USER
from soulchain.layout import SEED, TIERS
from soulchain.rpc.router import Route, route
from soulchain.sync.bulk import BulkWrites
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.local_state import LocalState, LocalTable

HITS_COUNTED_AS_USED = 3
CONTEXT_HITS_MAX = 20
TOPIC_HITS_MAX = 10
FADED_HITS_MAX = 3


class MemoryService:
    def __init__(
        self,
        replica: Replica,
        files: Files,
        bulk: BulkWrites,
        indexer: Indexer,
        activation: Activation,
        tasks: Scheduler,
        local_state: LocalState,
        character: Disposition,
        successors: Callable[[], Job[Successors]],
    ) -> None:
        self._successors = successors
        self._replica = replica
        self._world = replica.world
        self._files = files
        self._bulk = bulk
        self._indexer = indexer
        self._activation = activation
        self._tasks = tasks
        self._character = character
        self._observer = EpisodeKeeper(replica, files, indexer, activation, character.note_talk)
        self._rememberer = Rememberer(replica, files, indexer)
        self._embeddings: Embeddings | None = None
        self._is_loading_model = False
        self._choices = LocalTable(local_state, "memory", str)
        self._model_folder = os.environ.get("SOULCHAIN_EMBEDDINGS") or self._choices.get("model") or ""
        tasks.add(indexer)
        tasks.add(activation.uses)

    def routes(self) -> list[Route]:
        return [
            route(api.Remember).to(self.remember),
            route(api.Observe).to(self.observe),
            route(api.Recall).to(self.recall),
            route(api.GetContext).to(self.context),
            route(api.GetBriefing).to(self.briefing),
            route(api.ProbeRecall).to(self.probe),
            route(api.Consolidate).to(self.consolidate),
            route(api.PrepareRecall).to(self.prepare),
            route(api.GetEmbeddings).to(self.embeddings),
            route(api.UseEmbeddings).to(self.use_embeddings),
        ]

    def remember(self, folder: str, memory: Memory, event: str | None, supersedes: str | None) -> Job[Remembrance]:
        if supersedes is not None and (other := folder_of(supersedes)) != folder:
            raise UserError(f"That memory is in the folder {other}, not in {folder}. Choose {other} to supersede it.")
        yield from self._await_index()
        return self._rememberer.remember(folder, replace(memory, event=parse_time(event or "")), supersedes)

    def observe(
        self, folder: str, user: str, agent: str, valence: float | None, arousal: float | None, message: str = ""
    ) -> Job[Observation]:
        yield from self._await_index()
        return self._observer.observe(folder, user, agent, valence, arousal, message)

    def recall(
        self,
        query: str,
        limit: int,
        tier: str | None,
        path: str | None,
        within: Period | None,
        named: NamedTime,
        archived: bool,
        folder: str | None,
        is_trial: bool = False,
    ) -> Job[list[Hit]]:
        later = yield from self._later_for(query)
        yield from self._await_search()
        only = Filter(tier, path, within, archived, folder, named)
        found = yield from self._current(self._recall(later, query, limit, only))
        return self._used(found, is_trial)

    def context(self, folder: str, topic: str, named: NamedTime, budget: int, asked_at: str) -> Job[str]:
        found = yield from self.briefing(folder, topic, named, budget, asked_at)
        text = found.lasting + found.topical
        return text[:-1] if text.endswith("\n\n") else text

    def briefing(
        self, folder: str, topic: str, named: NamedTime, budget: int, asked_at: str, is_trial: bool = False
    ) -> Job[api.Briefing]:
        later = yield from self._later_for(topic)
        yield from self._await_search() if topic else self._await_index()
        zone = _zone_of(datetime.fromisoformat(asked_at))
        bearing = yield from self._current(self._bearing_on(later, topic, folder, named))
        essentials = Essentials(self._files, self._indexer, later, folder, zone)
        parts = essentials.parts(self._character.description(folder))
        shown, seed, rest = assured(parts, budget), join(folder, SEED), 1 - sum(part.share for part in parts)
        found = [
            each
            for each in bearing
            if each.statement.note.tier != "core"
            and (each.later or (each.statement.note.path != seed and each.statement.passage.text not in shown))
        ]
        if found:
            parts.append(
                Part(
                    "Relevant", citing.items([citing.in_zone(each, zone) for each in self._used(found, is_trial)]), rest
                )
            )
        else:
            # As one text, or an old fact would stay where its longer correction does not fit.
            parts.append(Part("Latest, newest first", essentials.latest(), rest, is_one_text=True))
        *lasting, topical = briefing(parts, budget)
        recalled = recalled_in(topical, self._files) if found else ()
        return api.Briefing("".join(lasting), topical, citing.paths_in(topical), recalled)

    def probe(self, folder: str, limit: int, texts: list[str] | None) -> Job[api.RecallProbe]:
        def ask(cue: str, hits: int) -> Job[list[Recalled]]:
            yield from self._await_search()
            return (yield from self._recall(LaterStatements(self._indexer), cue, hits, Filter(folder=folder)))

        yield from self._await_index()
        return (yield from probing.probe(self._indexer, folder, limit, texts, ask))

    def consolidate(self, folder: str, believed: tuple[str, ...], only: tuple[str, ...] | None) -> Job[Consolidation]:
        yield from self._await_index()
        run = ConsolidationRun(self._replica, self._files, self._bulk, self._indexer, self._activation, folder)
        return (yield from run.carry_out(believed, only))

    def prepare(self) -> Job[None]:
        yield from self._await_index()
        with suppress(UserError):  # a recall will say what is wrong with the model
            yield from self._await_search()

    def embeddings(self) -> str:
        return self._model_folder

    def use_embeddings(self, folder: str) -> Job[None]:
        self._use_model((yield from _load_model(folder)) if folder else None)
        self._choices.put("model", folder)
        self._model_folder = folder
        if not folder and self._indexer.has_model:
            yield from self._await_index()
            self._indexer.use_model(b"", 0)
            yield from self._await_index()

    def _later_for(self, query: str) -> Job[LaterStatements]:
        """Beliefs take a while to load, so they are asked for only if the query finds a fact in the archive."""
        yield from self._await_index()
        index = self._indexer.index
        is_past = index.column("is_archived") & (index.column("tier") == TIERS.index("semantic"))
        is_found = is_past.any() and index.relevance(query[:QUERY_LETTERS_MAX])[is_past].any()
        return LaterStatements(self._indexer, (yield from self._successors()) if is_found else ())

    def _await_index(self) -> Job[None]:
        while not self._indexer.catch_up():
            yield self._indexer.backlog

    def _await_search(self) -> Job[None]:
        while (folder := self._model_folder) and not self._embeddings:
            if self._is_loading_model:
                yield Sleep(TURN_S)
                continue
            self._is_loading_model = True
            try:
                model = yield from _load_model(folder)
            finally:
                self._is_loading_model = False
            if folder == self._model_folder:
                self._use_model(model)
        yield from self._await_index()
        while self._embeddings and not self._embeddings.catch_up():
            yield None
            yield from self._await_index()

    def _current(self, finding: Job[list[Recalled]]) -> Job[list[Recalled]]:
        """Text may be forgotten during a pause. It ends with the index up to date."""
        edition = self._indexer.index.edition
        found = yield from finding
        yield from self._await_index()
        return found if self._indexer.index.edition == edition else still_there(self._indexer, found)

    def _recall(self, later: LaterStatements, query: str, limit: int, only: Filter) -> Job[list[Recalled]]:
        lift_by_use = partial(self._activation.lift_by_use, now_s=self._world.clock_ms() / 1000)
        is_timed = bool(only.within or (only.named and only.named.periods))
        return recall(
            self._indexer,
            later,
            query,
            limit,
            lambda count: self._search(query, count, only),
            lift_by_use,
            is_by_note=is_timed,
        )

    def _bearing_on(self, later: LaterStatements, topic: str, folder: str, named: NamedTime) -> Job[list[Recalled]]:
        """Where its words find little, a known topic's other words help: "job" finds "I work as a nurse"."""
        found = yield from self._recall(later, topic, CONTEXT_HITS_MAX, Filter(folder=folder, named=named))
        if len(found) < TOPIC_HITS_MAX and not named.periods and (terms := later.topic_of(folder, topic)):
            known = {each.statement for each in found}
            yield from self._await_search()
            of_topic = yield from self._recall(later, " ".join(sorted(terms)), TOPIC_HITS_MAX, Filter(folder=folder))
            found += [
                each
                for each in of_topic
                if each.statement not in known
                and later.is_telling(each.statement)
                and terms & later.topic_of(folder, each.statement.text)
            ]
        for rank, each in (yield from self._faded(later, topic, Filter(with_archive=True, folder=folder, named=named))):
            found.insert(rank, each)
        return found

    def _faded(self, later: LaterStatements, topic: str, only: Filter) -> Job[list[tuple[int, Recalled]]]:
        """What the user once said still comes to mind from the archive, if it fits best and nothing outdates it."""
        if not (topic and self._indexer.index.column("is_archived").any()):
            return []
        yield from self._await_search()
        before_s = self._world.clock_ms() / 1000 - ARCHIVE_FADED_AFTER_DAYS * DAY_S
        return [
            (rank, each)
            for rank, each in enumerate((yield from self._recall(later, topic, FADED_HITS_MAX, only)))
            if (note := each.statement.note).is_archived and note.tier == "episodic" and note.recorded_s < before_s
            if each.statement.passage.text.startswith(USER) and not each.later
        ]

    def _used(self, found: list[Recalled], is_trial: bool) -> list[Hit]:
        if not is_trial:
            self._activation.use([each.statement.note for each in found[:HITS_COUNTED_AS_USED]])
        return [hit_of(self._indexer, each) for each in found]

    def _search(self, query: str, limit: int, only: Filter) -> list[Found]:
        now_s, meaning = self._world.clock_ms() / 1000, self._embeddings.likeness if self._embeddings else None
        lean = self._character.leaning(only.folder or MAIN)

        def weight(note: Note) -> float:
            plain = self._activation.weight(note, now_s)
            return plain * lean(note.tier, note.importance, note.emotion, note.source) if lean else plain

        return search(self._indexer.index, query, limit, only, weight, meaning)

    def _use_model(self, model: EmbeddingModel | None) -> None:
        if self._embeddings:
            self._tasks.remove(self._embeddings)
        self._embeddings = Embeddings(model, self._indexer, self._world) if model else None
        if self._embeddings:
            self._tasks.add(self._embeddings)


def _zone_of(moment: datetime) -> tzinfo | None:
    """None if it is the node's own, whose summer time is known too."""
    return None if moment.utcoffset() == moment.astimezone().utcoffset() else moment.tzinfo


def _load_model(folder: str) -> Job[EmbeddingModel]:
    return in_thread(lambda: EmbeddingModel(Path(folder)))
