"""All that thought depends on, gathered at one moment. The rest of the mechanism is pure functions of this."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

from soulchain.base.jobs import Job, Sleep
from soulchain.features.chat.api import ChatMessage, GetConversation, GetPresence, Presence
from soulchain.features.companion.api import GetReach, Reach
from soulchain.features.learning.api import Belief, ListBeliefs, ListRemarks, Remark
from soulchain.features.psyche.api import BASELINE, GetPsyche, Mood
from soulchain.features.thoughts.feedback import Stance, stance_of
from soulchain.features.thoughts.journal import Happenings, Said, ThoughtJournal
from soulchain.rpc.request import Requester
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.settings import Settings

REMARKS = 60
MESSAGES = 6
PREMISES_MAX = 100
OPEN_FOR = timedelta(days=90)  # less than the journal remembers, so that nothing is answered twice
RECENT = timedelta(days=7)
TEXTS_CACHED = 2048
FORGETTING_CHECK_S = 0.05
NEVER = datetime(1970, 1, 1, tzinfo=UTC)

Terms = Callable[[str], frozenset[str]]


@dataclass(frozen=True)
class Outlook:
    now: datetime
    known: Happenings
    beliefs: list[Belief]
    remarks: list[Remark]
    messages: list[ChatMessage]
    mood: Mood
    presence: Presence
    temperament: str
    daily_messages: int
    device: str
    started: datetime
    reach: Reach
    is_catching_up: bool
    forgets: int
    terms: Terms

    @cached_property
    def stance(self) -> Stance:
        return stance_of(self.known)

    @cached_property
    def last_word(self) -> datetime:
        """The owner's. One that a wrong clock has dated ahead would keep a silence from counting."""
        return max((each.time for each in self.remarks if each.time <= self.now + timedelta(hours=1)), default=NEVER)

    @cached_property
    def last_message(self) -> datetime:
        """When the conversation last moved."""
        return max([self.last_word, *(each.time for each in self.messages if each.reply_to and each.time <= self.now)])

    @cached_property
    def current(self) -> list[Belief]:
        """The interests on one topic are one, which is the first of them. To end any ends all that came before."""
        by_subject = defaultdict[object, list[Belief]](list)
        for each in self.beliefs:
            has_topic = each.kind == "interest" and each.topic
            by_subject[(each.about.casefold(), each.topic.casefold()) if has_topic else each.id].append(each)
        return [one for alike in by_subject.values() if (one := _as_one(alike))]

    @cached_property
    def premises(self) -> dict[str, Belief]:
        """Open questions, problems and interests, and recent memories."""
        closed = {each.premise for each in self.known.of(Said) if each.is_answer} | self.stance.muted
        lasting, recent = list[Belief](), list[Belief]()
        for each in sorted(self.current, key=lambda each: each.last_mentioned):
            group, span = (recent, RECENT) if each.kind in ("fact", "feeling") else (lasting, OPEN_FOR)
            if each.id not in closed and self.now - each.last_mentioned < span:
                group.append(each)
        return {each.id: each for each in (*recent[-PREMISES_MAX // 4 :], *lasting[-PREMISES_MAX:])}

    @property
    def is_decisive(self) -> bool:
        """Of the sides of a break in the network, only one thinks and speaks."""
        return self.reach.is_decisive

    @property
    def is_silenced(self) -> bool:
        return self.stance.is_stopped or not self.daily_messages

    def subject(self, premise: Belief) -> frozenset[str]:
        return self.terms(premise.topic if premise.kind == "interest" and premise.topic else premise.text)

    def fade(self, then: datetime, half_life: timedelta) -> float:
        return float(0.5 ** (abs(self.now - then) / half_life))

    def latest(self, times: list[datetime], span: timedelta) -> list[datetime]:
        """Those that are so near, oldest first. Another device's clock may be ahead."""
        return sorted(time for time in times if abs(self.now - time) < span)


class Lookout:
    def __init__(
        self,
        journal: ThoughtJournal,
        leases: Leases,
        forgetting: ForgetTask,
        ask: Requester,
        make_terms: Callable[[], Terms],
    ) -> None:
        self._journal, self._leases, self._forgetting, self._ask = journal, leases, forgetting, ask
        self._settings, self._world = Settings(journal.replica), journal.replica.world
        self._started_s = self._world.steady_s()
        # Its cache holds the soul's words, so each forget makes a new one.
        self._terms_after = lru_cache(1)(lambda forgets: lru_cache(TEXTS_CACHED)(make_terms()))

    @property
    def forgets(self) -> int:
        return len(self._forgetting.book.rules)

    def look(self) -> Job[Outlook]:
        while self._forgetting.is_busy:
            yield Sleep(FORGETTING_CHECK_S)
        ask, forgets = self._ask, self.forgets
        beliefs = yield from ask(ListBeliefs(with_past=True))
        remarks = yield from ask(ListRemarks(REMARKS))
        messages = yield from ask(GetConversation(MESSAGES))
        mood = (yield from ask(GetPsyche())).mood if beliefs else BASELINE
        known = yield from self._journal.read()
        presence, reach, now = (yield from ask(GetPresence())), (yield from ask(GetReach())), self._journal.now()
        return Outlook(
            now, known, beliefs, remarks, messages, mood, presence,
            temperament=self._settings.get("temperament"),
            daily_messages=int(self._settings.get("daily-messages")),
            device=device_id(self._journal.replica.device.public_key),
            started=now - timedelta(seconds=self._world.steady_s() - self._started_s),
            reach=reach,
            is_catching_up=self._leases.is_catching_up,
            forgets=forgets,
            terms=self._terms_after(forgets),
        )  # fmt: skip


def _as_one(alike: list[Belief]) -> Belief | None:
    ended = max((each.until for each in alike if each.until), default=NEVER)
    held = [each for each in alike if not each.until and each.last_mentioned >= ended]
    if len(held) < 2:
        return next(iter(held), None)
    return replace(
        held[0],
        sources=[source for each in held for source in each.sources],
        mentions=sum(each.mentions for each in held),
        last_mentioned=max(each.last_mentioned for each in held),
    )
