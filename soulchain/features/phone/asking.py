"""The app's requests to a node: the control socket's protocol, inside a channel (protocol/SPEC.md, "Requests").

So the app leaves to a node what takes the whole program, such as an answer or a forget, and has no second copy of it.
`node/owner_requests.py` lists what a phone may ask.
"""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import trio

from soulchain.base.errors import UserError
from soulchain.net.link import Link, LinkClosedError
from soulchain.rpc.request import Request
from soulchain_protocol.channel import MESSAGE_BYTES_MAX, Channel
from soulchain_protocol.errors import PeerError

_NOT_ALLOWED = "The node takes no such request from the app. Open the app again, and upgrade soulchain if that fails."


def finder_of(allowed: Iterable[type[Request[Any]]]) -> Callable[[str], type[Request[Any]]]:
    """The app names a request by its class alone."""
    kinds = {kind.__name__: kind for kind in allowed}

    def find(name: str) -> type[Request[Any]]:
        if name not in kinds:
            raise UserError(_NOT_ALLOWED)
        return kinds[name]

    return find


async def serve_requests(key: bytes, serve_client: Callable[[trio.abc.Stream], Awaitable[None]], link: Link) -> None:
    await serve_client(_ChannelStream(link, Channel(key, is_initiator=False)))


class _ChannelStream(trio.abc.Stream):
    """Where the channel's messages divide means nothing."""

    def __init__(self, link: Link, channel: Channel) -> None:
        self._link, self._channel = link, channel
        self._unread = bytearray()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        try:
            while not self._unread:
                was_open = self._channel.is_open
                self._unread += b"".join(self._channel.receive(await self._link.receive()))
                if self._channel.is_open and not was_open:
                    await self._link.send(self._channel.drain())
        except (LinkClosedError, PeerError):
            return b""
        self._link.trust()  # only now, because a handshake can be a replay
        data = bytes(self._unread[:max_bytes])
        del self._unread[:max_bytes]
        return data

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        try:
            for at in range(0, len(data), MESSAGE_BYTES_MAX):
                self._channel.send(bytes(data[at : at + MESSAGE_BYTES_MAX]))
                await self._link.send(self._channel.drain())
        except LinkClosedError:
            raise trio.BrokenResourceError from None

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        """The link is its caller's to close."""
        await trio.lowlevel.checkpoint()
