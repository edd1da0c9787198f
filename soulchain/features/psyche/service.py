"""Deriving the psyche from the soul's events, and changing the personality."""

from datetime import timedelta

from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN
from soulchain.features.approvals.api import DecideProposal
from soulchain.features.learning.api import Belief, ListBeliefs, ListRemarks, Remark
from soulchain.features.psyche import api
from soulchain.features.psyche.api import Direction, Facet, Heritage, Mood, Psyche, Review, SelfImage, Setting
from soulchain.features.psyche.journal import Inherited, InheritedDomain, day_of
from soulchain.features.psyche.mood import Stir, baseline_of, mood_after
from soulchain.features.psyche.personality import checked, readable
from soulchain.features.psyche.proposals import PersonalityProposals
from soulchain.features.psyche.self_model import evidence_in, images_of
from soulchain.features.psyche.store import PsycheStore
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route

REMARKS_FELT_MAX = 100
REMARKS_QUOTED_MAX = 200
AHEAD_MAX = timedelta(days=1)  # what is dated later is from a wrong clock, and would hold the mood still
REVIEW_DAYS_MIN = 7
REVIEW_REMARKS_MIN = 10


class PsycheService:
    def __init__(self, store: PsycheStore, proposals: PersonalityProposals, ask: Requester) -> None:
        self._store, self._proposals, self._ask = store, proposals, ask
        self._beliefs: list[Belief] = []
        self._evidence: dict[str, int] = {}

    def routes(self) -> list[Route]:
        return [
            route(api.GetPsyche).to(self.psyche),
            route(api.NameMood).to(self.name_mood),
            route(api.SetPersonality).to(self.set_personality),
            route(api.ProposePersonality).to(self.propose),
            route(api.BeginReview).to(self.begin_review),
            route(api.EndReview).to(self._proposals.note_review),
            route(api.Inherit).to(self.inherit),
        ]

    def psyche(self, folder: str = MAIN) -> Job[Psyche]:
        remarks, self_model = (yield from self._remarks(folder, REMARKS_FELT_MAX)), (yield from self._images(folder))
        store = self._store
        personality, today = store.personality.read(folder), day_of(store.now())
        bond, baseline = store.journal.read(folder).bond_on(today), baseline_of(personality.traits)
        return Psyche(
            traits=personality.traits,
            style=personality.style,
            mood=self._mood(folder, remarks, baseline),
            baseline=baseline,
            bond=round(bond.strength, 1),
            days_talked=bond.days_talked,
            days_silent=max(0, (today - bond.last_day).days) if bond.last_day else None,
            self_model=self_model,
            path=next(iter(store.personality.existing(folder)), None),
            problems=list(personality.problems),
        )

    def name_mood(self, folder: str) -> Job[str | None]:
        psyche = yield from self.psyche(folder)
        return psyche.mood.label if psyche.days_talked else None

    def set_personality(self, folder: str, settings: dict[str, Setting]) -> Job[None]:
        """By way of an approval, so that all that goes with one happens here too."""
        if held := self._store.change(folder, dict(checked(name, value) for name, value in settings.items())):
            yield from self._ask(DecideProposal(held, is_approved=True))

    def propose(self, folder: str, facet: Facet, direction: Direction, quote: str) -> Job[str]:
        remarks = yield from self._remarks(folder, REMARKS_QUOTED_MAX)
        return self._proposals.add(folder, facet, direction, quote, remarks)

    def begin_review(self) -> Job[Review | None]:
        if len(self._store.journal.read(MAIN).days) < REVIEW_DAYS_MIN or not self._proposals.is_review_due():
            return None
        last, remarks = self._proposals.last_review(), (yield from self._remarks(MAIN, REMARKS_QUOTED_MAX))
        is_first = last is None or last > self._store.now()
        new = [each.text for each in remarks if is_first or (last and each.time > last)]
        return Review(self._store.personality.read(MAIN).settings, new) if len(new) >= REVIEW_REMARKS_MIN else None

    def inherit(self, folder: str, heritage: Heritage) -> Job[str | None]:
        """Only what the soul lacks is written, so its own export changes nothing. In an archive no time passes."""
        store, own = self._store, (yield from self.psyche(folder))
        evidence, has_talked = {each.domain: each.evidence for each in own.self_model}, own.days_silent is not None
        lines: list[object] = [
            InheritedDomain(each.domain, each.evidence)
            for each in images_of({}, heritage.evidence)
            if each.evidence > evidence.get(each.domain, 0)
        ]
        bond = None if has_talked and round(heritage.bond or 0, 1) <= own.bond else heritage.bond
        mood = None if own.days_talked else heritage.mood
        if bond is not None or mood:
            lines.append(Inherited(store.now(), bond, mood))
        if lines:
            store.add_to_journal(folder, lines)
        current = store.personality.read(folder).settings
        settings = {name: each for name, each in readable(heritage.personality).items() if each != current[name]}
        if not settings:
            return None
        if own.path:
            return store.change(folder, settings)
        store.begin_with(folder, settings)
        return None

    def _mood(self, folder: str, remarks: list[Remark], baseline: Mood) -> Mood:
        now, inherited = self._store.now(), self._store.journal.read(folder).inherited
        stirs = [Stir(each.time, each.valence, each.arousal) for each in remarks if each.valence or each.arousal]
        stirs += [Stir(each.time, each.mood.valence, each.mood.energy, True) for each in inherited if each.mood]
        return mood_after((each for each in stirs if each.time <= now + AHEAD_MAX), baseline, now)

    def _remarks(self, folder: str, limit: int) -> Job[list[Remark]]:
        return (yield from self._ask(ListRemarks(limit))) if folder == MAIN else []

    def _images(self, folder: str) -> Job[list[SelfImage]]:
        if folder == MAIN and (beliefs := (yield from self._ask(ListBeliefs(with_past=True)))) != self._beliefs:
            self._beliefs, self._evidence = beliefs, evidence_in(beliefs)
        return images_of(self._evidence if folder == MAIN else {}, self._store.journal.read(folder).evidence)
