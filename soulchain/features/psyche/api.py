"""The requests about personality, mood, bond and self-model, and their answers."""

from dataclasses import dataclass
from typing import Literal

from soulchain.base.soul_paths import MAIN
from soulchain.rpc.request import Request

NATURAL = "natural"
"""A style that is left to the seed and the model."""
STYLE_LETTERS_MAX = 60
BOND_AT_FIRST = 50.0
CONFIDENCE_MAX = 0.95

Facet = Literal[
    "openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism",
    "warmth", "verbosity", "humor", "emoji",
]  # fmt: skip
Direction = Literal["more", "less"]
Setting = float | str


@dataclass(frozen=True)
class Traits:
    """The Big Five, each from 0 to 1."""

    openness: float = 0.5
    conscientiousness: float = 0.5
    extraversion: float = 0.5
    agreeableness: float = 0.5
    neuroticism: float = 0.5


@dataclass(frozen=True)
class Style:
    """Each in a few words."""

    warmth: str = NATURAL
    verbosity: str = NATURAL
    humor: str = NATURAL
    emoji: str = NATURAL


@dataclass(frozen=True)
class Mood:
    valence: float
    """From -1 to 1."""
    energy: float
    """From 0 to 1."""

    @property
    def label(self) -> str:
        low, high = ("content", "cheerful") if self.valence > 0.2 else ("calm", "alert")
        low, high = ("subdued", "concerned") if self.valence < -0.2 else (low, high)
        return high if self.energy > 0.5 else low


BASELINE = Mood(0.3, 0.5)
"""Of the default traits."""


@dataclass(frozen=True)
class SelfImage:
    """A part of the owner's life in which the companion has come to have a place."""

    domain: str
    evidence: int
    """How many of the owner's remarks bear on it."""
    confidence: float


@dataclass(frozen=True)
class Psyche:
    traits: Traits
    style: Style
    mood: Mood
    baseline: Mood
    """Where the mood returns to."""
    bond: float
    """From 0 to 100. It is 50 before any talk."""
    days_talked: int
    days_silent: int | None
    """Since the last talk, here or before an import. None if there has been none."""
    self_model: list[SelfImage]
    """The best supported first."""
    path: str | None
    """The file that holds the traits and the style, once there is one."""
    problems: list[str]
    """What cannot be read in that file, and so has its default."""


@dataclass(frozen=True)
class Heritage:
    """What an archive brings."""

    personality: dict[str, Setting]
    mood: Mood | None
    bond: float | None
    evidence: dict[str, int]
    """By domain."""


@dataclass(frozen=True)
class Review:
    """What the companion may draw a proposal from."""

    settings: dict[str, Setting]
    remarks: list[str]
    """The owner's words, oldest first."""


class GetPsyche(Request[Psyche]):
    """It writes nothing."""

    folder: str = MAIN


class NameMood(Request[str | None]):
    """The label of the mood that an answer would now be given in. None before any talk, while only files name one."""

    folder: str


class SetPersonality(Request[None]):
    """The owner's own change."""

    folder: str
    settings: dict[str, Setting]


class ProposePersonality(Request[str]):
    """One step, for the owner to approve. Its reason is `quote`, the owner's own words. Gives the proposal's id."""

    folder: str
    facet: Facet
    direction: Direction
    quote: str


class BeginReview(Request[Review | None]):
    """None unless enough has been said since the last review, and a proposal could be made."""


class EndReview(Request[None]):
    """Whatever has come of it, so that it is paid for once."""


class Inherit(Request[str | None]):
    """Where the soul has a personality already, this one becomes a proposal. Gives its id."""

    folder: str
    heritage: Heritage
