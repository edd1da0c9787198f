"""The requests about devices and keepers, and their answers."""

from dataclasses import dataclass
from datetime import datetime

from soulchain.rpc.request import Request
from soulchain.sync.keeper_reports import Keeper, Usage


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
    shortfall: str = ""
    """Such as "skips 3 files", if it holds no copy of something on purpose. It is then never `is_synced`."""


class ListDevices(Request[list[Device]]):
    pass


class ListRetired(Request[dict[str, str]]):
    pass


class RenameDevice(Request[str]):
    device: str
    name: str


class RetireDevice(Request[str]):
    device: str


class GetCredential(Request[str]):
    pass


class GetInvitation(Request[str]):
    is_for_keeper: bool


class ListKeepers(Request[list[Keeper]]):
    pass


class GetUsage(Request[Usage | None]):
    pass


class SetQuota(Request[None]):
    quota_bytes: int
