"""The requests about memory, and their answers. `methods` has checked the values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Protocol

from soulchain.base.soul_paths import MAIN
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.periods import NamedTime, Period
from soulchain.rpc.request import Request

PROBE_WORDS = 3
PROBE_HITS = 5


@dataclass(frozen=True)
class Hit:
    text: str
    path: str
    line: int
    """Counted from 1."""
    score: float
    """Higher is better. It compares the hits of one query only."""
    tier: str | None
    """None outside the memory folders."""
    day: date | None
    """When it happened, if the front matter or the path says so."""
    folder: str = MAIN
    source: str | None = None
    """Who says so: user, tool, web or model. None outside the memory folders, as is the confidence."""
    confidence: float | None = None
    later: list["Hit"] = field(default_factory=list)
    """What was said since about the same people and things, newest first. It may outdate this."""
    time: datetime | None = None
    """When it happened, if the front matter gives a time with its zone. This and `day` are in the caller's zone."""


@dataclass(frozen=True)
class Remembrance:
    path: str
    is_new: bool
    similar: list[Hit]
    masked: list[str]


class Remembered(str):
    """The path of a memory, with what `remember` found."""

    is_new: bool
    """False if the memory was there already."""
    similar: list[Hit]
    """Other memories about the same things, of which it may supersede one."""
    masked: list[str]
    """The kinds of secret that were taken out of its text."""


@dataclass(frozen=True)
class Observation:
    path: str | None
    """Where the exchange was kept, or None if it was not significant."""
    significance: float
    novelty: float
    emotion: float
    goals: float
    repeats: str | None = None
    """The episode that already says this. The exchange is counted towards it, for `consolidate`."""
    valence: float = 0.0
    """From -1 (unpleasant) to 1 (pleasant)."""
    arousal: float = 0.0
    """From 0 (calm) to 1 (intense)."""
    masked: list[str] = field(default_factory=list)
    """The kinds of secret that were replaced by "[secret]"."""


@dataclass(frozen=True)
class Consolidation:
    """What one run did, by path."""

    proposed: list[str]
    archived: list[str]
    to_review: list[str]
    log: str | None
    """None if nothing was proposed, archived or newly flagged."""
    condensed: list[str] = field(default_factory=list)
    """The core memories that it made."""
    is_seed_renewed: bool = False
    is_left_to_model: bool = False
    """Whether more is due, which the device that thinks now does."""


@dataclass(frozen=True)
class Briefing:
    """The context in two pieces."""

    lasting: str
    """The same for any topic."""
    topical: str
    paths: list[str]
    """The files that the second piece cites."""
    recalled: tuple[str, ...] = ()
    """The ids of the first few things in it, if they were found for the topic."""


@dataclass(frozen=True)
class RecallProbe:
    asked: int
    found: int
    felt: int
    """How many came back as a memory that holds a feeling."""
    missed: list[str]
    """The files of the sampled lines that did not come back."""


Leaning = Callable[[str | None, int, float, str | None], float]
"""From a memory's tier, importance, emotion and source to a factor for its score."""


class Disposition(Protocol):
    """What memory needs of a folder's psyche."""

    def leaning(self, folder: str) -> Leaning | None:
        """None with the default traits."""

    def description(self, folder: str) -> list[str]:
        """Lines for a prompt. The default personality has none."""

    def note_talk(self, folder: str) -> None: ...


class Remember(Request[Remembrance]):
    folder: str
    memory: Memory
    event: str | None
    supersedes: str | None


class Observe(Request[Observation]):
    folder: str
    user: str
    agent: str
    valence: float | None
    arousal: float | None
    message: str = ""
    """The id of the conversation's message that held these words. The episode cites it."""


class HearPrompt(Request[None]):
    """The first half of a turn, from a hook. It is observed once `HearReply` has come for the same `turn`."""

    turn: str
    prompt: str


class HearReply(Request[None]):
    turn: str
    prompt: str
    """Empty if `HearPrompt` brings it."""
    reply: str
    folder: str | None
    """None drops the turn."""
    may_wait: bool
    """Whether `turn` names only this one, so that a prompt which comes later is surely its own."""


class Recall(Request[list[Hit]]):
    query: str
    limit: int
    tier: str | None
    path: str | None
    within: Period | None
    named: NamedTime
    archived: bool
    folder: str | None
    is_trial: bool = False
    """Whether it is only a check, and so no use of what it finds."""


class GetContext(Request[str]):
    folder: str
    topic: str
    named: NamedTime
    budget: int
    asked_at: str
    """In ISO 8601. Its offset decides on which day a memory falls."""


class GetBriefing(Request[Briefing]):
    folder: str
    topic: str
    named: NamedTime
    budget: int
    asked_at: str
    is_trial: bool = False


class ProbeRecall(Request[RecallProbe]):
    """Ask for texts, or else for a sample of the folder's lines, by a few of their words. It counts as no use."""

    folder: str
    limit: int
    texts: list[str] | None


class Consolidate(Request[Consolidation]):
    folder: str
    believed: tuple[str, ...]
    """Statements that need no proposal."""
    only: tuple[str, ...] | None
    """If given, no other episode is moved."""


class PrepareRecall(Request[None]):
    """Load the index and the model, so that the first recall need not."""


class GetEmbeddings(Request[str]):
    """Gives the folder of the model in use, or nothing."""


class UseEmbeddings(Request[None]):
    folder: str
