"""What the companion believes, and the requests by which it learns. All of it concerns the main folder."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from soulchain.rpc.request import Request

BeliefKind = Literal["fact", "feeling", "interest", "question", "problem"]
Ending = Literal["replaced", "resolved", "withdrawn", "lapsed"]

TOPICS = ("home", "employer", "occupation", "partner", "name", "age", "birthday", "diet", "vehicle", "study")
"""The topics that a fact may have without the user having used the word."""
CLAIMS_MAX = 50


@dataclass(frozen=True)
class Belief:
    id: str
    kind: BeliefKind
    about: str
    """A name, or "" for the owner."""
    topic: str
    """What it settles about them, such as "home". For an interest, what they are interested in. It may be empty."""
    text: str
    """In the user's own words, so "I" is the user."""
    quote: str
    """The whole sentences that `text` is taken from."""
    sources: list[str]
    """The id of the remark in which it was first said. Empty for the owner's correction."""
    path: str
    """Of its memory."""
    since: datetime
    until: datetime | None
    """Set once it has ended."""
    replaces: str
    """The id of the belief that it ended, or ""."""
    mentions: int
    last_mentioned: datetime
    relation: str = ""
    """What the person is to the owner, such as "sister"."""
    ending: Ending | None = None
    replaced_text: str = ""


@dataclass(frozen=True)
class Remark:
    """The user's own words: a message, or an episode that `observe` kept. Never a model's, a timer's or forwarded."""

    id: str
    text: str
    time: datetime
    valence: float
    arousal: float


@dataclass(frozen=True)
class BeliefClaim:
    """What a model or an agent has found in the user's words. It has no text: the user's sentence is kept."""

    quote: str
    kind: BeliefKind = "fact"
    about: str = ""
    relation: str = ""
    topic: str = ""
    replaces: str = ""
    """The id of a belief that it contradicts, answers or solves. In a lesson, also that of an earlier remark."""
    repeats: str = ""
    """The id of a belief that it says again in other words."""


@dataclass(frozen=True)
class Refusal:
    quote: str
    reason: str


@dataclass(frozen=True)
class Learned:
    beliefs: list[Belief]
    """Those that the claims founded or mentioned."""
    refused: list[Refusal]


@dataclass(frozen=True)
class Lesson:
    remarks: list[Remark]
    """Those to read, with only the sentences that can be learned from."""
    beliefs: list[Belief]
    """The current ones that they may bear on."""


class ListBeliefs(Request[list[Belief]]):
    """Oldest first. It writes nothing, and is cheap if nothing has changed."""

    with_past: bool


class ListRemarks(Request[list[Remark]]):
    """The latest, oldest first."""

    limit: int


class ListSuccessors(Request[list[tuple[str, str]]]):
    """For recall: the words of each belief that was replaced, with the path of the memory that holds in its place."""


class LearnPlainly(Request[int]):
    """Read what is new by plain rules, with no model. Gives how many things it learned."""


class NextLesson(Request[Lesson | None]):
    """None if a model has read every remark. As JSON, the lesson takes about so many bytes at most."""

    size_bytes: int


class FinishLesson(Request[Learned]):
    remarks: list[str]
    claims: list[BeliefClaim] | None
    """None if the model gave no usable answer. The plain rules then read the remarks, and a model twice more."""


class Learn(Request[Learned]):
    said: str
    claims: list[BeliefClaim]


class About(Request[list[Belief]]):
    name: str
    with_past: bool


class CorrectBelief(Request[Belief]):
    belief: str
    text: str


class WithdrawBelief(Request[Belief]):
    belief: str
