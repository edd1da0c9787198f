"""An accepted WebSocket as a `Link`. Binary messages carry the channel's bytes, and where they divide means nothing."""

from collections.abc import Callable
from contextlib import suppress

import trio
from wsproto import WSConnection, events
from wsproto.utilities import LocalProtocolError

from soulchain.net.link import LinkClosedError
from soulchain_protocol.channel import HANDSHAKE_BYTES

READ_BYTES_MAX = 128 * 1024
STRANGER_BYTES_MAX = 128 * 1024
GOODBYE_TIMEOUT_S = 0.2
NORMAL_CLOSURE = 1000
REFUSED = 4001  # lets a phone tell wrong words from a lost connection


class WebSocketLink:
    is_initiator = False
    peer_id = ""  # a browser has no identity before the sync handshake

    def __init__(
        self, stream: trio.abc.Stream, websocket: WSConnection, remote_address: str, on_trust: Callable[[], None]
    ) -> None:
        self.remote_address = remote_address
        self._stream = stream
        self._websocket = websocket
        self._on_trust = on_trust
        self._allowance: int | None = STRANGER_BYTES_MAX
        self._unanswered_bytes: int | None = 0  # None from our first message on
        self._sending = trio.StrictFIFOLock()

    async def receive(self) -> bytes:
        while True:
            await trio.lowlevel.checkpoint()
            match next(self._websocket.events(), None):
                case None:
                    self._websocket.receive_data(await self._read())
                case events.BytesMessage(data=data) if data:
                    if self._unanswered_bytes is not None:
                        self._unanswered_bytes += len(data)
                    return bytes(data)
                case events.Ping() as ping:
                    await self._send(ping.response())
                case events.CloseConnection() | events.TextMessage():
                    raise LinkClosedError

    async def send(self, data: bytes) -> None:
        self._unanswered_bytes = None
        await self._send(events.BytesMessage(data))

    def trust(self) -> None:
        self._allowance = None
        self._on_trust()

    async def say_goodbye(self) -> None:
        # A node answers each handshake that it can read, and a handshake's frame begins with two bytes of length.
        is_refused = (self._unanswered_bytes or 0) >= 2 + HANDSHAKE_BYTES
        with trio.move_on_after(GOODBYE_TIMEOUT_S), suppress(LinkClosedError):
            await self._send(events.CloseConnection(REFUSED if is_refused else NORMAL_CLOSURE))

    async def _read(self) -> bytes:
        # The handshake is far smaller than the allowance, so a member is trusted long before it runs out.
        if self._allowance == 0:
            raise LinkClosedError
        try:
            data = await self._stream.receive_some(self._allowance or READ_BYTES_MAX)
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            raise LinkClosedError from None
        if not data:
            raise LinkClosedError
        if self._allowance is not None:
            self._allowance -= len(data)
        return bytes(data)

    async def _send(self, event: events.Event) -> None:
        async with self._sending:
            try:
                await self._stream.send_all(self._websocket.send(event))
            except (trio.BrokenResourceError, trio.ClosedResourceError, LocalProtocolError):
                raise LinkClosedError from None
