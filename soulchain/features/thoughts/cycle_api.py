"""The requests of the device that has its model think. The node decides when, about what, and what follows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import Struct

from soulchain.features.chat.api import Cost
from soulchain.features.thoughts.api import Impulse, Wish
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Cue:
    """Something new that bears on a premise."""

    id: str
    source: Literal["user", "tool", "web"]
    origin: str
    text: str
    time: datetime


@dataclass(frozen=True)
class Workspace:
    """The coherent few that reach the model."""

    round: str
    premise: str
    kind: str
    text: str
    cues: list[Cue]
    earlier_thought: str
    aside: str
    """Another premise, which an expansive temperament brings in."""
    lately_said: list[str]
    impulses: list[Impulse]
    """The strongest first."""
    mood: str
    may_inquire: bool
    sources: list[str]
    forgets: int


@dataclass(frozen=True)
class Reaction:
    """The owner's own words, and nothing that another has written."""

    message: str
    text: str
    follows_impulse: bool


class Musing(Struct, forbid_unknown_fields=True):
    has_thought: bool
    thought: str
    cites: list[int]
    is_answer: bool
    impulse: Impulse
    worth: int
    message: str
    should_look_it_up: bool


class FeedbackReading(Struct, forbid_unknown_fields=True):
    is_feedback: bool
    wish: Wish
    is_about_one_subject: bool


@dataclass(frozen=True)
class Pondering:
    workspace: Workspace | None
    due: datetime | None
    """Without a workspace: when there may be something to do, though nothing has changed."""
    unread: Reaction | None = None
    """A message is ready, but these words may ask for none. They are to be read first."""


class Ponder(Request[Pondering]):
    """Say what has passed every gate. Then begin a round of thought, if one is due."""


class Conclude(Request[bool]):
    """End a round. Gives whether a task is to look into its premise."""

    workspace: Workspace
    musing: Musing | None
    """None if the model gave no usable answer."""
    cost: Cost


class SuspectFeedback(Request[None]):
    """Have the owner's message read for feedback. This alone changes nothing, so any text may bring it about."""

    message: str


class NextReaction(Request[Reaction | None]):
    pass


class ReadReaction(Request[None]):
    reaction: Reaction
    reading: FeedbackReading | None
    cost: Cost
