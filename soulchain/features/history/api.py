"""The requests about history, snapshots and forks, and their answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from soulchain.base.soul_paths import MAIN
from soulchain.rpc.request import Request

Action = Literal["created", "edited", "deleted", "folded"]


@dataclass(frozen=True)
class Change:
    id: str
    """Accepted wherever a time is."""
    path: str
    device: str
    time: datetime
    action: Action
    """The action "folded" stands for all earlier changes, which retention or a forget has replaced."""
    added: int
    removed: int


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    change: str
    device: str | None
    """None for a line that is older than the file's history."""
    time: datetime


@dataclass(frozen=True)
class Difference:
    path: str
    action: Literal["created", "edited", "deleted"]
    patch: str
    """A unified diff, which is empty for binary content."""


@dataclass(frozen=True)
class Restoration:
    is_done: bool
    changed: list[str]
    deleted: list[str]
    unreachable: list[str]
    """Files whose history does not go back that far, or whose folder had no files then. They are left as they are."""
    undo_at: datetime
    """Restoring to this time undoes it."""


@dataclass(frozen=True)
class Snapshot:
    id: str
    name: str
    time: datetime
    device: str
    files: int
    message: str
    changelog: str
    scores: dict[str, float]


@dataclass(frozen=True)
class Lineage:
    parent: str
    """The parent's name on the device where the fork was made."""
    parent_id: str
    time: datetime
    snapshot: str | None
    folder: str = MAIN
    """The parent's folder that the fork was made of."""


class ListChanges(Request[list[Change]]):
    path: str | None
    limit: int


class Blame(Request[list[Line]]):
    path: str


class Diff(Request[list[Difference]]):
    path: str | None
    since: str | None
    until: str | None
    snapshot: str | None
    until_snapshot: str | None


class ReadAt(Request[bytes | None]):
    path: str
    at: str | None
    snapshot: str | None


class Restore(Request[Restoration]):
    path: str | None
    at: str | None
    snapshot: str | None
    is_preview: bool


class TakeSnapshot(Request[Snapshot]):
    name: str
    message: str
    changelog: str
    scores: dict[str, float]


class ListSnapshots(Request[list[Snapshot]]):
    pass


class DeleteSnapshot(Request[None]):
    name: str


class GetSoulId(Request[str]):
    pass


class GetLineage(Request[list[Lineage]]):
    pass


class SetLineage(Request[None]):
    ancestors: list[Lineage]


class CopyOut(Request[None]):
    """Write the files that a fork takes of one folder into its new directory."""

    folder: str
    tiers: list[str] | None
    snapshot: str | None
    directory: bytes


class ListPullable(Request[list[str]]):
    folder: str


class PullFile(Request[bool]):
    """Add what the parent's copy has, without undoing anything done here. Gives whether that was anything."""

    path: str
    content: bytes
