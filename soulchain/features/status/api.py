"""The requests about a device's state, and their answers."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from soulchain.features.approvals.api import Proposal
from soulchain.features.devices.api import Device
from soulchain.features.files.api import Conflict
from soulchain.features.folders.api import SoulFolder
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Problem:
    path: str
    """Empty where it concerns the whole soul."""
    message: str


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
    folders: list[SoulFolder] = field(default_factory=list)
    """All of the soul's. `folder` and `files` tell of the first."""


@dataclass(frozen=True)
class SyncState:
    connected: list[str]
    absent: list[str]
    is_in_sync: bool
    """Whether the connected devices and this one, with its folder, have exchanged everything."""
    pending: int
    blocker: str
    refusals: list[str] = field(default_factory=list)
    """For each absent device that cannot sync because of its release or its token, what to do."""
    caveats: list[str] = field(default_factory=list)
    """What this device and the connected ones skip, or have yet to fetch."""


class DeviceIdentity(NamedTuple):
    device: str
    peer_id: str
    folder: str | None


class Reporter(Protocol):
    """A device's or a keeper's account of itself."""

    def identity(self) -> DeviceIdentity:
        """The part of `status` that costs nothing."""

    def status(self) -> Status: ...

    def sync_state(self) -> SyncState: ...


class GetStatus(Request[Status]):
    pass


class GetSyncState(Request[SyncState]):
    pass


class ScanFolder(Request[None]):
    pass


class GetToken(Request[str]):
    pass
