"""What the network hands to its user: an ordered, encrypted byte stream to one peer."""

from typing import Protocol


class LinkClosedError(Exception):
    """The link has ended, by either side's choice or by a fault."""


class Link(Protocol):
    """The peer has proved that it owns `peer_id`, which a stranger makes up. It is one until `trust` is called."""

    is_initiator: bool
    peer_id: str
    remote_address: str

    async def receive(self) -> bytes:
        """Return what is waiting, from one byte to about 512 kB. A cancelled call loses nothing."""

    async def send(self, data: bytes) -> None:
        """Send data of any size, waiting for as long as the peer does not read. A cancelled call may end the link."""

    def trust(self) -> None:
        """Mark the peer as a member: lift the limits on a stranger's time and bytes, and reset its backoff."""
