"""The requests about what a device skips, and their answers."""

from dataclasses import dataclass
from typing import Literal

from soulchain.rpc.request import Request

FETCH_TIMEOUT_S = 10.0


@dataclass(frozen=True)
class SkippedFile:
    path: str
    size_bytes: int
    state: Literal["skipped", "fetching", "leaving"]
    """One that is leaving is still here, until a device that skips nothing confirms that it has a copy."""


@dataclass(frozen=True)
class Skipping:
    patterns: list[str]
    over_bytes: int | None
    files: list[SkippedFile]
    snapshots: list[str]
    """The names of those that are not here."""


@dataclass(frozen=True)
class Fetched:
    arrived: list[str]
    """Of a deleted file, its history has arrived."""
    awaited: list[str]
    """No device in reach has these. They stay asked for, and come with a later sync."""


class Skip(Request[Skipping]):
    patterns: list[str]
    over_bytes: int | None


class Unskip(Request[Skipping]):
    patterns: list[str]
    is_size: bool
    is_all: bool


class ListSkipped(Request[Skipping]):
    pass


class Fetch(Request[Fetched]):
    path: str
    is_snapshot: bool
    timeout_s: float


class GiveUpFetching(Request[list[str]]):
    pass
