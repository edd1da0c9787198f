"""A `Link` as the one stream of a yamux session (github.com/hashicorp/yamux, spec.md).

libp2p's streams lose data when a read is cancelled or the peer closes, fail when the peer does not read for 5 s, and
buffer without limit for a peer that ignores the window. Their locks also cost more than encrypting a frame does.
"""

from collections.abc import Callable
from contextlib import suppress
from struct import Struct

import trio
from libp2p.abc import ISecureConn
from libp2p.io.abc import ReadWriteCloser
from libp2p.security.noise.io import MAX_PLAINTEXT_LENGTH
from libp2p.stream_muxer.yamux import yamux

from soulchain.net.link import LinkClosedError
from soulchain.net.wire import Wire

RECEIVE_BYTES_MAX = 512 * 1024
WINDOW_BYTES = 1024 * 1024  # also how much of a large file a fresh edit can find ahead of it
FRAME_BYTES_MAX = MAX_PLAINTEXT_LENGTH - yamux.HEADER_SIZE  # so that a frame is one Noise message

_HEADER = Struct(yamux.YAMUX_HEADER_FORMAT)  # version, type, flags, stream id, length
_STREAM_ID = 1  # the dialler's first


class YamuxLink(ReadWriteCloser):
    """A `Link` to its user, and a `ReadWriteCloser` to libp2p's protocol negotiation."""

    protocol: str

    def __init__(self, wire: Wire, session: ISecureConn, peer_id: str, on_trust: Callable[[], None]) -> None:
        self.is_initiator = wire.is_initiator
        self.peer_id = peer_id
        self.remote_address = str(wire.remote)
        self._wire = wire
        self._session = session
        self._on_trust = on_trust
        self._unread = bytearray()
        self._reading = trio.CancelScope()
        self._is_ended = False
        self._progress = trio.lowlevel.ParkingLot()
        self._sending = trio.StrictFIFOLock()
        self._is_send_broken = False
        self._send_window = yamux.DEFAULT_WINDOW_SIZE
        # The window starts at yamux's default, and a member is owed the rest once it has used a part of that.
        self._credit = 0
        self._credit_due = trio.Event()
        self._window = yamux.DEFAULT_WINDOW_SIZE

    async def open(self, nursery: trio.Nursery) -> None:
        """Open or accept the stream. The link works until `nursery` is cancelled."""
        if not self.is_initiator and not await self._take_frame(may_open=True) & yamux.FLAG_SYN:
            raise LinkClosedError("the peer opened no stream")
        await self._write(_header(yamux.TYPE_WINDOW_UPDATE, 0, yamux.FLAG_SYN if self.is_initiator else yamux.FLAG_ACK))
        nursery.start_soon(self._read_frames)
        nursery.start_soon(self._return_credit)

    async def receive(self) -> bytes:
        return await self.read(RECEIVE_BYTES_MAX)

    async def send(self, data: bytes) -> None:
        async with self._sending:
            if self._is_send_broken:
                raise LinkClosedError("an earlier send was cut short")
            self._is_send_broken = True
            unsent = memoryview(data)
            while unsent:
                unsent = unsent[await self._send_some(unsent) :]
            self._is_send_broken = False

    def trust(self) -> None:
        self._wire.trusted.set()
        self._on_trust()

    async def read(self, n: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._unread:
            await trio.lowlevel.cancel_shielded_checkpoint()
        while not self._unread:
            if self._is_ended:
                raise LinkClosedError("the connection ended")
            await self._progress.park()
        data = bytes(memoryview(self._unread)[:n])
        del self._unread[:n]
        self._credit += len(data)
        if self._credit >= self._window // 4:
            self._credit_due.set()
        return data

    async def write(self, data: bytes) -> None:
        await self.send(data)

    async def close(self) -> None:
        self._reading.cancel()

    def get_remote_address(self) -> tuple[str, int]:
        return self._wire.get_remote_address()

    async def _read_frames(self) -> None:
        try:
            # libp2p raises anything at bad bytes. Whatever the cause, the link's user learns that it has ended.
            with self._reading, suppress(Exception):
                while not await self._take_frame() & (yamux.FLAG_FIN | yamux.FLAG_RST):
                    self._progress.unpark_all()
        finally:
            self._is_ended = True
            self._progress.unpark_all()

    async def _take_frame(self, *, may_open: bool = False) -> int:
        """Hold the peer to one stream and to the window. Returns the frame's flags."""
        _, kind, flags, stream_id, length = _HEADER.unpack(await self._session.read(_HEADER.size))
        if kind == yamux.TYPE_PING:
            if flags & yamux.FLAG_SYN:
                await self._write(_HEADER.pack(0, kind, yamux.FLAG_ACK, 0, length))
            return 0
        if stream_id != _STREAM_ID or (flags & yamux.FLAG_SYN and not may_open):
            raise LinkClosedError("the peer sent a frame that is not of the one stream")
        if kind == yamux.TYPE_WINDOW_UPDATE:
            self._send_window += length
        elif kind == yamux.TYPE_DATA and len(self._unread) + length <= self._window:
            data = await self._session.read(length)
            self._unread += data
        else:
            raise LinkClosedError("the peer broke the rules of yamux")
        return int(flags)

    async def _send_some(self, data: memoryview) -> int:
        while self._send_window <= 0 and not self._is_ended:
            await self._progress.park()
        if self._is_ended:
            raise LinkClosedError("the connection ended")
        data = data[: min(self._send_window, WINDOW_BYTES)]
        self._send_window -= len(data)
        pieces = (data[at : at + FRAME_BYTES_MAX] for at in range(0, len(data), FRAME_BYTES_MAX))
        await self._write(*(_header(yamux.TYPE_DATA, len(piece)) + piece for piece in pieces))
        return len(data)

    async def _return_credit(self) -> None:
        # A broken connection also stops the reader, which tells the link's user.
        with suppress(LinkClosedError):
            while True:
                await self._credit_due.wait()
                self._credit_due = trio.Event()
                window = WINDOW_BYTES if self._wire.trusted.is_set() else self._window
                credit = self._credit + window - self._window
                self._credit, self._window = 0, window
                await self._write(_header(yamux.TYPE_WINDOW_UPDATE, credit))

    async def _write(self, *frames: bytes) -> None:
        try:
            async with self._wire.corked():
                for frame in frames:
                    await self._session.write(frame)
        except Exception as error:
            raise LinkClosedError("the connection broke") from error


def _header(kind: int, length: int, flags: int = 0) -> bytes:
    return _HEADER.pack(0, kind, flags, _STREAM_ID, length)
