"""The request for a soul's health, and its answer."""

from dataclasses import dataclass
from typing import Literal

from soulchain.rpc.request import Request

DimensionName = Literal["memory", "emotion", "personality", "bond", "self-model", "continuity", "portability"]


@dataclass(frozen=True)
class Dimension:
    name: DimensionName
    score: int | None
    """From 0 to 100. None if there was nothing to measure."""
    measured: str
    """What the score comes from, or why there is none."""
    advice: list[str]
    """What would raise it, or give it something to measure."""


@dataclass(frozen=True)
class SoulHealth:
    score: int | None
    """The weighted mean of the dimensions that have a score. None unless most of them do."""
    dimensions: list[Dimension]


class GetHealth(Request[SoulHealth]):
    """It writes nothing, calls no model, and counts as no use of a memory."""

    folder: str
    is_for_the_app: bool
    """Whether the advice names screens, and not commands."""
