"""The request for a running node's latest events, and its answer."""

from dataclasses import dataclass
from datetime import datetime

from soulchain.rpc.request import Request

GLOW_S = 45.0
"""How long a region takes to fade after an event."""


@dataclass(frozen=True)
class Region:
    name: str
    job: str
    x: int
    y: int
    """Its middle, in a brain that faces left, and is 100 wide and 80 high."""
    hue: int
    """In degrees."""
    lit_at: datetime | None = None


@dataclass(frozen=True)
class Stimulus:
    """One event, or a run of equal ones."""

    number: int
    time: datetime
    """Of the last in the run, by this device's clock."""
    name: str
    """That of the companion's event, or else the `kind` of the node's."""
    text: str
    path: str
    device: str
    """The name of the other device on which it happened, or which it concerns. Empty for this one."""
    regions: list[str]
    repeats: int = 1


@dataclass(frozen=True)
class Activity:
    regions: list[Region]
    stimuli: list[Stimulus]
    """Newest first."""
    version: int
    glow_s: float = GLOW_S


class GetActivity(Request[Activity]):
    """A running node answers once the version is another than `after`, or else after 20 s."""

    after: int | None
