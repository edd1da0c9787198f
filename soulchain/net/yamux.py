"""A `Link` as the one stream of a libp2p yamux session.

libp2p parses and writes the frames. Waiting and flow control are done here, because its own stream methods lose data
when a read is cancelled or the peer closes, fail when the peer does not read for 5 s, answer every read with a frame,
and buffer without limit for a peer that ignores the window.
"""

from collections.abc import Callable
from contextlib import suppress

import trio
from libp2p.abc import ISecureConn
from libp2p.io.abc import ReadWriteCloser
from libp2p.security.noise.io import MAX_PLAINTEXT_LENGTH
from libp2p.stream_muxer.yamux.yamux import DEFAULT_WINDOW_SIZE, HEADER_SIZE, Yamux, YamuxStream

from soulchain.net.link import LinkClosedError
from soulchain.net.wire import Wire

RECEIVE_BYTES_MAX = 512 * 1024
WINDOW_BYTES = 1024 * 1024  # also how much of a large file a fresh edit can find ahead of it
FRAME_BYTES_MAX = MAX_PLAINTEXT_LENGTH - HEADER_SIZE  # so that a frame is one Noise message


class YamuxLink(ReadWriteCloser):
    """A `Link` to its user, and a `ReadWriteCloser` to libp2p's protocol negotiation."""

    protocol: str
    _stream: YamuxStream

    def __init__(self, wire: Wire, session: ISecureConn, peer_id: str, on_trust: Callable[[], None]) -> None:
        self.is_initiator = wire.is_initiator
        self.peer_id = peer_id
        self.remote_address = str(wire.remote)
        self._wire = wire
        self._on_trust = on_trust
        self._muxer = Yamux(session, session.get_remote_peer())
        self._unread = bytearray()
        self._reading = trio.CancelScope()
        self._is_ended = False
        self._progress = trio.Event()
        self._sending = trio.StrictFIFOLock()
        self._is_send_broken = False
        # The window starts at yamux's default, and a member is owed the rest once it has used a part of that.
        self._credit = 0
        self._credit_due = trio.Event()
        self._window = DEFAULT_WINDOW_SIZE
        wire.on_caught_up = self._tracker

    async def open(self, nursery: trio.Nursery) -> None:
        """Open or accept the stream. The link works until `nursery` is cancelled."""
        if self.is_initiator:
            self._adopt(await self._muxer.open_stream())
            nursery.start_soon(self._read_frames)
        else:
            nursery.start_soon(self._read_frames)
            stream = await self._muxer.accept_stream()
            assert isinstance(stream, YamuxStream)
            self._adopt(stream)
        nursery.start_soon(self._return_credit)

    async def receive(self) -> bytes:
        return await self.read(RECEIVE_BYTES_MAX)

    async def send(self, data: bytes) -> None:
        async with self._sending:
            if self._is_send_broken:
                raise LinkClosedError("an earlier send was cut short")
            self._is_send_broken = True
            sent = 0
            while sent < len(data):
                sent += await self._send_frame(data[sent : sent + FRAME_BYTES_MAX])
            self._is_send_broken = False

    def trust(self) -> None:
        self._wire.trusted.set()
        self._on_trust()

    async def read(self, n: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._unread:
            await trio.lowlevel.cancel_shielded_checkpoint()
        while not self._unread:
            if self._is_ended or self._stream.recv_closed or self._stream.closed:
                raise LinkClosedError("the connection ended")
            await self._progress.wait()
        data = bytes(self._unread[:n])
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

    def _adopt(self, stream: YamuxStream) -> None:
        self._stream = stream
        # Yamux forgets its buffers when the connection ends. This reference keeps the peer's last words.
        self._unread = self._muxer.stream_buffers.get(stream.stream_id, self._unread)

    async def _read_frames(self) -> None:
        # `Yamux.start` would also send pings. Their answers are written by the reader, so two peers that are both
        # sending in bulk could each stop reading for good.
        try:
            with self._reading:
                await self._muxer.handle_incoming()
        finally:
            self._is_ended = True
            self._muxer.new_stream_send_channel.close()
            self._wake()

    def _tracker(self) -> None:
        """Hold the peer to one stream and to the window, and wake whoever waits for data or credit."""
        if len(self._muxer.streams) > 1 or len(self._unread) > self._window:
            self._reading.cancel()
        self._wake()

    def _wake(self) -> None:
        self._progress.set()
        self._progress = trio.Event()

    async def _send_frame(self, data: bytes) -> int:
        while self._stream.send_window <= 0 and not (self._is_ended or self._stream.closed):
            await self._progress.wait()
        if self._is_ended or self._stream.closed:
            raise LinkClosedError("the connection ended")
        data = data[: self._stream.send_window]
        try:
            await self._stream.write(data)
        except Exception as error:
            raise LinkClosedError("the connection broke") from error
        return len(data)

    async def _return_credit(self) -> None:
        # A broken connection also stops the reader, which tells the link's user.
        with suppress(trio.BrokenResourceError):
            while True:
                await self._credit_due.wait()
                self._credit_due = trio.Event()
                window = WINDOW_BYTES if self._wire.trusted.is_set() else self._window
                credit = self._credit + window - self._window
                self._credit, self._window = 0, window
                await self._stream.send_window_update(credit)
