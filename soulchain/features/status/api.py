"""What `Soul` returns. `--json` prints the same fields. Later releases may add fields, and never remove one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    peer_id: str
    addresses: list[str]
    is_this_device: bool
    is_connected: bool
    is_synced: bool
    """Whether it is known to have stored everything that this device has."""
    lacks: int
    """How many changes it has not confirmed. It may have had them from a third device."""
    last_contact: datetime | None


@dataclass(frozen=True)
class Problem:
    path: str
    """Empty where it concerns the whole soul."""
    message: str


@dataclass(frozen=True)
class Rival:
    device: str
    time: datetime
    text: str | None
    """None for binary content."""
    size: int


@dataclass(frozen=True)
class Conflict:
    id: str
    path: str
    where: str
    versions: list[Rival]


@dataclass(frozen=True)
class Proposal:
    """A change that waits for the owner's `approve`."""

    id: str
    kind: str
    path: str
    device: str
    time: datetime
    summary: str


@dataclass(frozen=True)
class Status:
    soul: str
    device: str
    peer_id: str
    folder: str | None
    files: int
    is_running: bool
    pending: int
    """How many changes this device has yet to receive, read or write."""
    devices: list[Device]
    conflicts: list[Conflict]
    problems: list[Problem]
    proposals: list[Proposal] = field(default_factory=list)
    notices: list[Problem] = field(default_factory=list)
    """Things that are not wrong, but that the owner should know: a wiped file, a frozen soul, a forget under way."""


@dataclass(frozen=True)
class SyncState:
    connected: list[str]
    absent: list[str]
    is_in_sync: bool
    """Whether the connected devices and this one, with its folder, have exchanged everything."""
    pending: int
    blocker: str
    refusals: list[str] = field(default_factory=list)
    """For each absent device that was turned away because of its release, what to upgrade."""


def time_of(ms: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=ms)
