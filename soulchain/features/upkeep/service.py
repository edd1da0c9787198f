"""Deciding what is due, and writing what passes the checks. Nothing read before a forget is written after it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import partial

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, Sleep
from soulchain.base.soul_paths import MAIN
from soulchain.features.companion.api import Thinking
from soulchain.features.learning.api import LearnPlainly, ListBeliefs
from soulchain.features.memory import filing
from soulchain.features.memory.api import Consolidate, Consolidation
from soulchain.features.upkeep import api, condensing, fast_pass, journal, reflection, switch
from soulchain.features.upkeep.api import DraftLine, Homework, Night, SourceText, Work
from soulchain.features.upkeep.condensing import Condenser, Episode
from soulchain.features.upkeep.cores import NamedMemory, files_of, read_cores
from soulchain.features.upkeep.deep_pass import Rewrites
from soulchain.features.upkeep.experience import Experience, within
from soulchain.features.upkeep.reflection import Reflections
from soulchain.features.upkeep.schedule import Schedule
from soulchain.features.upkeep.seed_text import SeedText
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.replica.guarded import is_guarded
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.settings import Settings

FADING_AGES_DAYS = (30, 90)
AGENTS_MATERIAL_BYTES = 12_000
FORGETTING_CHECK_S = 0.05

_LEARN, _CONSOLIDATE, _RENEW = "learn", "consolidate", "seed"
_REPEATS = "/repeats"


class UpkeepService:
    def __init__(
        self,
        replica: Replica,
        files: Files,
        catalog: Catalog,
        settings: Settings,
        forgetting: ForgetTask,
        thinking: Callable[[], Thinking],
        zone: Callable[[], tzinfo],
        ask: Requester,
    ) -> None:
        self._replica, self._files, self._catalog, self._settings = replica, files, catalog, settings
        self._forgetting, self._thinking, self._zone, self._ask = forgetting, thinking, zone, ask
        self._finished_night: datetime | None = None
        self._renewed_for = 0

    def routes(self) -> list[Route]:
        return [
            route(api.RenewSeed).to(self.renew_seed),
            route(api.NextHomework).to(self.next_homework),
            route(api.HandIn).to(self.hand_in),
            route(api.KeepUp).to(self.keep_up),
            route(api.ConsolidateNow).to(self.consolidate_now),
            route(api.GetSeedMaterial).to(self.seed_material),
            route(api.RewriteSeed).to(self.rewrite_seed),
        ]

    def renew_seed(self) -> Job[None]:
        if self._is_on:
            yield from self._renew()

    def next_homework(self, bytes_max: int) -> Job[Night]:
        if not self._is_on:
            return Night(None, None)
        schedule = self._schedule()
        if schedule.begun != self._finished_night:
            self._files.check_thawed()
            yield from self._plain_night(schedule, has_model=True)
            if homework := (yield from self._due_homework(schedule, bytes_max)):
                return Night(homework, schedule.next_night)
            self._finished_night = schedule.begun
        return Night(None, schedule.next_night)

    def hand_in(self, work: Work, bytes_max: int, ticket: str, drafts: list[DraftLine] | None) -> Job[None]:
        """An answer to material that has changed meanwhile is dropped."""
        schedule, known = self._schedule(), (yield from self._experience())
        if work == "condense":
            week, episodes = yield from self._next_week(schedule, known)
            if ticket == self._assign(work, _material_of(episodes, bytes_max), known).ticket:
                read = episodes[: len(_material_of(episodes, bytes_max))]
                condenser = Condenser(self._replica.keys, known.language, known.beliefs)
                made = condenser.from_drafts(drafts or (), read) or (
                    {} if drafts == [] else condenser.plainly(episodes)
                )
                yield from self._keep_condensed(schedule, known, week, made)
        elif ticket == self._assign(work, material := known.material(bytes_max), known).ticket:
            if work == "reflect":
                with self._writing(known):
                    self._reflections(known).add(self._new_id(), schedule.now.date(), drafts or (), material)
                    schedule.note(work, schedule.digest(known.ids(schedule.begun)))
            else:
                try:
                    self._keep_rewrite(schedule, known, drafts or [], material)
                except UserError:
                    schedule.note(work, has_failed=True)
        yield from self._renew()

    def keep_up(self) -> Job[list[str]]:
        thinking, schedule = self._thinking(), self._schedule()
        if not thinking.models:
            if (yield from self._ask(LearnPlainly())):
                schedule.note(_LEARN)
            if schedule.begun != self._finished_night:
                yield from self._plain_night(schedule, has_model=False)
                self._finished_night = schedule.begun
        if not thinking.thinker:
            yield from self._renew()
        return self._schedule().recent()

    def consolidate_now(self, folder: str) -> Job[Consolidation]:
        if folder != MAIN or not self._holds_every_memory:
            return (yield from self._ask(Consolidate(folder, believed=(), only=None)))
        schedule, has_model = self._schedule(), self._is_on and bool(self._thinking().models)
        schedule.begun = schedule.now
        condensed = yield from self._condense_plainly(schedule, has_model=has_model)
        done = yield from self._consolidate(is_asked=True)
        if self._is_on and not has_model:
            yield from self._ask(LearnPlainly())
        is_renewed = yield from self._renew()
        is_left = has_model and bool((yield from self._due_homework(schedule, AGENTS_MATERIAL_BYTES, is_asked=True)))
        if is_left:
            schedule.ask()
        condensed = [path for path in condensed if self._files.read(path)]
        return replace(done, condensed=condensed, is_seed_renewed=is_renewed, is_left_to_model=is_left)

    def seed_material(self, folder: str) -> Job[Homework]:
        known = yield from self._experience_for_rewrite(folder)
        return self._assign("rewrite", known.material(AGENTS_MATERIAL_BYTES), known)

    def rewrite_seed(self, folder: str, ticket: str, drafts: list[DraftLine]) -> Job[str]:
        known = yield from self._experience_for_rewrite(folder)
        if ticket != self._assign("rewrite", material := known.material(AGENTS_MATERIAL_BYTES), known).ticket:
            raise UserError("That ticket is not for the material as it is now. Get the seed's material again.")
        self._keep_rewrite(self._schedule(), known, drafts, material)
        yield from self._renew()
        return filing.text_of(self._files, layout.SEED)

    @property
    def _is_on(self) -> bool:
        return switch.is_on(self._settings, self._thinking())

    @property
    def _holds_every_memory(self) -> bool:
        """A device that skips some would take their lines out of the seed."""
        with suppress(UserError):
            for language in layout.LANGUAGES:
                self._files.selection.require_whole("upkeep cannot run", layout.memory_root(language))
            return True
        return False

    def _schedule(self) -> Schedule:
        return Schedule(self._replica, self._zone(), self._forgetting.book)

    def _experience(self) -> Job[Experience]:
        while self._forgetting.is_busy:
            yield Sleep(FORGETTING_CHECK_S)
        forgets, beliefs = self._replica.knows_all, (yield from self._ask(ListBeliefs(with_past=True)))
        cores = yield from read_cores(self._files, self._catalog)
        return Experience(filing.language(self._files, MAIN), beliefs, cores, forgets)

    def _experience_for_rewrite(self, folder: str) -> Job[Experience]:
        if folder != MAIN:
            raise UserError(f"Only the seed of the folder {MAIN} is kept up. Edit that of {folder} yourself.")
        known = yield from self._experience()
        if not self._seed():
            raise UserError(f"There is no {layout.SEED} with blocks here, and upkeep makes none. Write one first.")
        return known

    @contextmanager
    def _writing(self, known: Experience) -> Iterator[None]:
        if self._replica.knows_all != known.forgets:
            raise UserError("A forget came in between, so upkeep has stopped. Try again.")
        with self._replica.database.transaction():
            yield

    def _seed(self) -> SeedText | None:
        return SeedText.of(self._files.read(layout.SEED)) if journal.is_open(self._files, layout.SEED) else None

    def _renew(self) -> Job[bool]:
        """The fast pass. It reads the seed and writes it with no pause, so an agent's save merges with it."""
        if not self._holds_every_memory:
            return False
        known, seed = (yield from self._experience()), self._seed()
        rewrites = Rewrites(self._files, known.language)
        inputs = hash((known.history_hash, repr((known.every_core, rewrites.latest())), seed and seed.content))
        if inputs == self._renewed_for:
            return False
        schedule, rewrite = self._schedule(), rewrites.holding(known.ids(), known.outdated)
        lines = fast_pass.candidates(known.language, known.beliefs, known.cores, rewrite)
        content = seed and fast_pass.renewed(seed, lines, schedule.now)
        with self._writing(known):
            if content:
                self._files.write(layout.SEED, content)
                schedule.note(_RENEW)
            for each in known.surplus:
                filing.archive(self._files, each.path)
        self._renewed_for = 0 if content else inputs
        return bool(content)

    def _plain_night(self, schedule: Schedule, *, has_model: bool) -> Job[None]:
        """The search index is loaded only if an episode is new, or has come of age."""
        if not self._holds_every_memory:
            return
        yield from self._condense_plainly(schedule, has_model=has_model)
        inputs = yield from self._consolidation_inputs(schedule)
        if inputs and not schedule.is_over(_CONSOLIDATE) and not schedule.has_seen(_CONSOLIDATE, inputs):
            yield from self._consolidate(is_asked=False)
            schedule.note(_CONSOLIDATE, (yield from self._consolidation_inputs(schedule)))

    def _consolidation_inputs(self, schedule: Schedule) -> Job[str]:
        episodes, today = (yield from files_of(self._catalog, "episodic")), schedule.begun.date()
        ages = [(x.id, [(today - x.day).days > days for days in FADING_AGES_DAYS]) for x in episodes if x.day < today]
        return schedule.digest([*ages, *self._replica.open(_REPEATS).table.items().items()]) if ages else ""

    def _consolidate(self, *, is_asked: bool) -> Job[Consolidation]:
        beliefs = yield from self._ask(ListBeliefs(with_past=True))
        episodes = yield from files_of(self._catalog, "episodic")
        believed = tuple(text for each in beliefs for text in (each.text, each.quote))
        only = None if is_asked else tuple(each.path for each in episodes)
        return (yield from self._ask(Consolidate(MAIN, believed, only)))

    def _condense_plainly(self, schedule: Schedule, *, has_model: bool) -> Job[list[str]]:
        """With a model, only the weeks that it has not got round to, before they fade."""
        episodes, paths = (yield from files_of(self._catalog, "episodic")), list[str]()
        age_days = condensing.OVERDUE_DAYS if has_model else condensing.AGE_DAYS
        if not (weeks := condensing.due_weeks(schedule.waiting(episodes), schedule.begun.date(), age_days)):
            return paths
        known = yield from self._experience()
        condenser = Condenser(self._replica.keys, known.language, known.beliefs)
        for week in weeks:
            made = condenser.plainly((yield from condensing.read_episodes(self._files, week, known.outdated)))
            yield from self._keep_condensed(schedule, known, week, made)
            paths += made
        return paths

    def _keep_condensed(
        self, schedule: Schedule, known: Experience, week: list[NamedMemory], made: dict[str, bytes]
    ) -> Job[None]:
        episodes = yield from files_of(self._catalog, "episodic")
        new = {path: content for path, content in made.items() if not self._files.open(path).version}
        with self._writing(known):
            for path, content in new.items():
                self._files.write(path, content)
            schedule.note_condensed(week, episodes)
            schedule.note("condense")

    def _next_week(self, schedule: Schedule, known: Experience) -> Job[tuple[list[NamedMemory], list[Episode]]]:
        """The first that has something to condense, along with all that are before it."""
        waiting, passed = schedule.waiting((yield from files_of(self._catalog, "episodic"))), list[NamedMemory]()
        for week in condensing.due_weeks(waiting, schedule.begun.date()):
            passed += week
            if episodes := (yield from condensing.read_episodes(self._files, week, known.outdated)):
                return passed, episodes
        return passed, []

    def _due_homework(self, schedule: Schedule, bytes_max: int, *, is_asked: bool = False) -> Job[Homework | None]:
        if not self._holds_every_memory:
            return None
        known = yield from self._experience()
        if not journal.is_open(self._files, self._reflections(known).path):
            return None
        week, episodes = yield from self._next_week(schedule, known)
        if material := _material_of(episodes, bytes_max):
            return self._assign("condense", material, known)
        if week:
            yield from self._keep_condensed(schedule, known, week, {})
        material, inputs = known.material(bytes_max), known.ids(schedule.begun)

        def is_due(work: Work) -> bool:
            is_new = bool(inputs and material) and not schedule.has_seen(work, schedule.digest(inputs))
            return is_new and (is_asked or not schedule.is_over(work))

        if is_due("reflect") and len(material) >= reflection.MATERIAL_MIN:
            return self._assign("reflect", material, known)
        if is_due("rewrite") and (seed := self._seed()) and fast_pass.has_room(seed):
            return self._assign("rewrite", material, known)
        return None

    def _assign(self, work: Work, material: list[SourceText], known: Experience) -> Homework:
        return Homework(work, material, self._replica.keys.tag(f"/{work}/{material}/{known.forgets}")[:8].hex())

    def _keep_rewrite(
        self, schedule: Schedule, known: Experience, drafts: list[DraftLine], material: list[SourceText]
    ) -> None:
        rewrites = Rewrites(self._files, known.language)
        rewrite = rewrites.checked(self._new_id(), drafts, material)
        with self._writing(known):
            rewrites.keep(rewrite)
            schedule.note("rewrite", schedule.digest(known.ids(schedule.begun)))

    def _reflections(self, known: Experience) -> Reflections:
        return Reflections(self._files, known.language, known.outdated, partial(is_guarded, self._replica))

    def _new_id(self) -> str:
        return self._replica.world.entropy(layout.NAME_HASH_BYTES).hex()


def _material_of(episodes: list[Episode], bytes_max: int) -> list[SourceText]:
    return within((each.material for each in episodes), bytes_max)
