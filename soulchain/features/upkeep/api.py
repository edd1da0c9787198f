"""The requests of upkeep. Whoever has a model gets `Homework`, and hands in drafts that the node checks."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from soulchain.features.memory.api import Consolidation
from soulchain.rpc.request import Request

Work = Literal["condense", "reflect", "rewrite"]
DraftKind = Literal["memory", "state", "pattern", "relationship", "goal", "connection"]

MEMORIES_PER_WEEK_MAX = 2
REFLECTIONS_PER_KIND_MAX = 2
STATE_LINES_MAX = 4
MEMORY_LINES_MAX = 8


@dataclass(frozen=True)
class SourceText:
    id: str
    day: date
    kind: str
    """An episode, a core memory, or a kind of belief."""
    text: str


@dataclass(frozen=True)
class Homework:
    work: Work
    material: list[SourceText]
    ticket: str
    """Names the material, and ends with any forget."""


@dataclass(frozen=True)
class SeedLine:
    topic: str
    text: str
    sources: list[str]
    """The ids of the material that it rests on."""


@dataclass(frozen=True)
class DraftLine:
    kind: DraftKind
    text: str
    sources: list[str]
    topic: str = ""
    """Only in the seed."""


@dataclass(frozen=True)
class Night:
    homework: Homework | None
    next_night: datetime | None
    """None while upkeep is off."""


class RenewSeed(Request[None]):
    """The fast pass."""


class NextHomework(Request[Night]):
    """Does what is due and needs no model, and then gives the next thing that does."""

    bytes_max: int


class HandIn(Request[None]):
    work: Work
    bytes_max: int
    ticket: str
    drafts: list[DraftLine] | None
    """None if the model's answer was of no use."""


class KeepUp(Request[list[str]]):
    """The heartbeat's round, of all that no thinker will do. Gives what has run in the last day, on any device."""


class ConsolidateNow(Request[Consolidation]):
    folder: str


class GetSeedMaterial(Request[Homework]):
    folder: str


class RewriteSeed(Request[str]):
    """An agent's deep pass. Gives the seed."""

    folder: str
    ticket: str
    drafts: list[DraftLine]
