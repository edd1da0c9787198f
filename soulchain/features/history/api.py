"""What the history methods of `Soul` return."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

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
    """Files whose history does not go back that far. They are left as they are."""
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


@dataclass(frozen=True)
class Finding:
    path: str
    where: str
    """One of: file, conflict, history, proposal, snapshot NAME."""
    text: str


@dataclass(frozen=True)
class Forgetting:
    findings: list[Finding]
    id: str | None
    """None for a preview or a proposal."""
    unconfirmed: list[str]
    notices: list[str] = field(default_factory=list)
    """Copies on this device that the forget deletes whole, or cannot reach."""
    proposal: str | None = None
    """The id of the proposal, if the forget waits for the owner."""


@dataclass(frozen=True)
class AuditEntry:
    id: str
    kind: str
    device: str
    time: datetime
    reason: str
    files: int
    pieces: int
    unconfirmed: list[str]
