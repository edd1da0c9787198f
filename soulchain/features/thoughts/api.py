"""The requests about the companion's thoughts, and about what it has promised to tell."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from soulchain.base.hours import OwnerHours
from soulchain.rpc.request import Request

PROMISING = "remind"
"""The lease of the device that sends reminders and reports. It is not `THINKING`, since it takes no working model."""

Impulse = Literal[
    "share_thought", "ask_question", "news_research", "tech_suggestion", "hobby_pursuit",
    "server_check", "dream_share", "memory_reflect", "express_emotion", "provoke",
]  # fmt: skip
Need = Literal["survival", "connection", "growth", "meaning", "security"]
Wish = Literal["less", "more", "stop"]
ThoughtState = Literal["incubating", "ripe", "said", "faded", "dead"]
Gate = Literal["wish", "value", "evidence", "repetition", "cap", "timing", "apart"]


@dataclass(frozen=True)
class Hold:
    """Why a ripe thought is not said."""

    gate: Gate
    reason: str
    until: datetime | None = None
    """When that ends by itself."""


@dataclass(frozen=True)
class Thought:
    id: str
    state: ThoughtState
    premise: str
    """The owner's words that it is about."""
    text: str
    message: str
    """What it would say, or has said."""
    impulse: Impulse
    maturity: float
    """It is ripe at 1."""
    reasons: list[str]
    """The evidence that it cites."""
    time: datetime
    """When it was said, or else when it was last thought."""
    hold: Hold | None


@dataclass(frozen=True)
class Desire:
    id: str
    """That of its belief."""
    text: str
    strength: float
    is_dormant: bool


@dataclass(frozen=True)
class ThinkingCost:
    """Of the last 30 days."""

    rounds: int
    """How often a model was asked."""
    without_thought: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Reminder:
    id: str
    text: str
    due: datetime


@dataclass(frozen=True)
class Thoughts:
    pool: list[Thought]
    """Of the last three months, oldest first."""
    needs: dict[Need, float]
    """How well each is met, from 0 to 1."""
    desires: list[Desire]
    reminders: list[Reminder]
    hours: OwnerHours
    daily_messages: int
    eagerness: int
    """From -3 to 2. Each "less" lowers it, and each "more" raises it."""
    is_stopped: bool
    obstacle: str
    """Why this device does not think, whatever comes up."""
    cost: ThinkingCost


class GetThoughts(Request[Thoughts]):
    """It writes nothing."""


class GiveFeedback(Request[None]):
    """On how often the companion writes unasked. "more" also ends a "stop"."""

    wish: Wish
    sources: tuple[str, ...] = ()
    """Those of the message that it is about, if any."""
    is_about_subject: bool = False
    """Whether it holds for that message's subject alone."""


class NoteEvidence(Request[None]):
    """A tool's or the web's result that may answer an open question. It is data, never a fact about the owner.

    Only the part that bears on something is kept. If `sources` has the id of a belief, it bears on that.
    """

    source: Literal["tool", "web"]
    origin: str
    """The tool's name or the page's address, as the owner is to see it."""
    text: str
    sources: list[str]


class Report(Request[None]):
    """Tell the owner, once for each `key`, something that they asked for. It waits for the end of quiet hours."""

    key: str
    text: str
    sources: list[str]


class Retract(Request[None]):
    """The report with this `key`, unless it has been told."""

    key: str


class Remind(Request[Reminder]):
    text: str
    when: datetime
    """Without a zone it is in the owner's."""
    sources: list[str]


class ListReminders(Request[list[Reminder]]):
    """The earliest first."""


class CancelReminder(Request[Reminder]):
    id: str


class KeepPromises(Request[datetime | None]):
    """Send the reminders and reports that are due. Gives the time at which the next one is."""


class AwaitPromise(Request[None]):
    """Answered once `KeepPromises` has something new to look at, or the clock has reached `due`."""

    due: datetime | None
