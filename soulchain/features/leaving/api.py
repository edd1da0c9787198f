"""The requests with which a device leaves its soul, and their answers."""

from dataclasses import dataclass, field

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Departure:
    """What would be lost if this node's store were removed now."""

    device: str
    others: list[str]
    """The devices that stay."""
    changes: int
    """How many changes none of them is known to have."""
    pending: int
    """How much is left to read or send. It falls while the hand-over makes progress."""
    heir: str | None
    """A connected device that has confirmed that it holds all that is here."""
    obstacle: str = ""
    """Why no device can take over, whichever answers."""
    skipping: list[str] = field(default_factory=list)
    """The connected devices that cannot take over, because they skip files."""


class GetDeparture(Request[Departure]):
    pass


class SetLeaving(Request[None]):
    """Retire this device in the roster, or take that back. It goes on sending."""

    is_leaving: bool
