"""What this device remembers of pinning. None of it syncs."""

from dataclasses import dataclass, field
from datetime import datetime

from soulchain.rpc.request import Request

SERVICE_WAIT_S = 600.0


@dataclass(frozen=True)
class PinnedBundle:
    """A bundle that is pinned at several nodes or services has one of these for each."""

    address: str
    size: int
    time: datetime
    node: str
    service: str | None
    """The pinning service that was asked to keep it."""
    is_at_service: bool
    """Whether that has said that it does."""


@dataclass(frozen=True)
class PinningSetup:
    node: str = ""
    service: str = ""
    key: str = field(default="", repr=False)
    """For this service, and never sent to another."""


class GetPinningSetup(Request[PinningSetup]):
    pass


class SetPinningSetup(Request[None]):
    setup: PinningSetup


class ListPinnedBundles(Request[list[PinnedBundle]]):
    """The oldest first."""


class NotePinnedBundle(Request[None]):
    pinned: PinnedBundle


class DropPinnedBundle(Request[None]):
    pinned: PinnedBundle
