"""The requests about forgetting, and their answers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from soulchain.rpc.request import Request

SubjectKind = Literal["text", "entity", "path", "before"]


@dataclass(frozen=True)
class Finding:
    path: str
    where: str
    """One of: file, conflict, history, proposal, skipped, origin, snapshot NAME."""
    text: str
    is_derived: bool = False
    """Whether it goes because it was made from something else that does."""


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
    folders: list[str] = field(default_factory=list)
    """Those whose names still hold the phrase."""


class Forget(Request[Forgetting]):
    kind: SubjectKind
    subject: str
    reason: str
    is_substring: bool
    is_confirmed: bool


class ProposeForget(Request[Forgetting]):
    text: str
    reason: str


class ListForgets(Request[list[AuditEntry]]):
    pass
