"""The raw connection that libp2p's Noise and yamux run over.

Every byte from a peer passes through here, so this is where a stranger's cost is bounded: libp2p itself buffers
whatever length a peer announces.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import trio
from libp2p.abc import IRawConnection
from libp2p.connection_types import ConnectionType
from libp2p.io.exceptions import ConnectionClosedError
from multiaddr import Multiaddr

from soulchain.net.address import Address

READ_BYTES_MAX = 512 * 1024
STRANGER_BYTES_MAX = 128 * 1024
NOISE_MESSAGE_BYTES_MAX = 65535


class Wire(IRawConnection):
    """Adapts any byte stream: a TCP socket, or a circuit through a relay."""

    def __init__(self, stream: trio.abc.HalfCloseableStream, remote: Address, *, is_initiator: bool) -> None:
        self.is_initiator = is_initiator
        self.remote = remote
        self.trusted = trio.Event()
        self.received_bytes = 0
        # Called whenever the reader has used up what had arrived, and is about to wait for more.
        self.on_caught_up: Callable[[], None] = lambda: None
        self._stream = stream
        self._received = bytearray()
        self._corking = trio.StrictFIFOLock()
        self._held_back: list[bytes] | None = None

    async def read(self, n: int | None = None) -> bytes:
        """Return exactly `n` bytes, because libp2p gives up on a message that arrives in over 100 pieces."""
        if n is None or n > NOISE_MESSAGE_BYTES_MAX:
            raise ConnectionClosedError("the peer announced an oversized message")
        while len(self._received) < n:
            self.on_caught_up()
            self._received += await self._receive_some()
        data = bytes(memoryview(self._received)[:n])
        del self._received[:n]
        return data

    async def write(self, data: bytes) -> None:
        if self._held_back is None:
            await self._stream.send_all(data)
        else:
            self._held_back.append(data)

    @asynccontextmanager
    async def corked(self) -> AsyncIterator[None]:
        """What the block writes is sent in one piece at its end. Tasks take turns."""
        async with self._corking:
            held_back = self._held_back = []
            try:
                yield
            finally:
                self._held_back = None
            await self._stream.send_all(b"".join(held_back))

    async def close(self) -> None:
        """Ignore libp2p's wish: the connection's own task decides when to `linger` and to `drop`."""

    @property
    def local_ip(self) -> str:
        """Empty for a way through a relay, which has no socket of its own."""
        return str(self._stream.socket.getsockname()[0]) if isinstance(self._stream, trio.SocketStream) else ""

    @property
    def is_public(self) -> bool:
        """Whether the other end is on the internet. `remote` may be a name."""
        with suppress(OSError):
            if isinstance(self._stream, trio.SocketStream):
                return Address.of_ip(*self._stream.socket.getpeername()[:2]).is_public
        return False

    async def drop(self) -> None:
        await trio.aclose_forcefully(self._stream)

    async def linger(self) -> None:
        """Say that we are done, and wait until the peer is. Closing with input unread would discard our output."""
        try:
            await self._stream.send_eof()
            while await self._stream.receive_some():
                pass
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            pass

    def get_remote_address(self) -> tuple[str, int]:
        return self.remote.host, self.remote.port

    def get_transport_addresses(self) -> list[Multiaddr]:
        return [Multiaddr(str(self.remote))]

    def get_connection_type(self) -> ConnectionType:
        return ConnectionType.RELAYED if self.remote.relay else ConnectionType.DIRECT

    async def _receive_some(self) -> bytes:
        allowance = STRANGER_BYTES_MAX - self.received_bytes
        if allowance <= 0 and not self.trusted.is_set():
            # Not an error: a member may send in bulk as soon as it trusts us, just before we trust it.
            await self.trusted.wait()
        data = await self._stream.receive_some(READ_BYTES_MAX if self.trusted.is_set() else allowance)
        if not data:
            raise ConnectionClosedError("the peer closed the connection")
        self.received_bytes += len(data)
        return data
