"""Many streams on one connection to a server, which nobody vouches for.

libp2p parses and writes the yamux frames. Waiting and flow control are done here, for the reasons given in `net.yamux`.
A stream can be cancelled or closed at any moment without harm to the others.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import trio
from libp2p.abc import ISecureConn
from libp2p.io.abc import ReadWriteCloser
from libp2p.stream_muxer.yamux import yamux

from soulchain.net.wire import Wire
from soulchain.net.yamux import FRAME_BYTES_MAX

STREAMS_MAX = 32
MESSAGE_BYTES_MAX = 256 * 1024
PING_AFTER_S = 15.0  # also keeps a NAT's mapping alive
PONG_TIMEOUT_S = 10.0

_PING = struct.pack(yamux.YAMUX_HEADER_FORMAT, 0, yamux.TYPE_PING, yamux.FLAG_SYN, 0, 0)


class _Frames(yamux.Yamux):
    async def _write_frame(self, data: bytes) -> None:
        # Half a frame would break every stream. A write that is stuck ends when `Mux.run` drops the wire.
        with trio.CancelScope(shield=True):
            await super()._write_frame(data)


class Mux:
    _nursery: trio.Nursery

    def __init__(self, wire: Wire, session: ISecureConn) -> None:
        self.lifetime = trio.CancelScope()
        """Cancel it to end the connection."""
        self.progress = trio.Event()
        """Set, and replaced, whenever something has arrived or ended."""
        self.frames = _Frames(session, session.get_remote_peer())
        self._wire = wire
        wire.on_caught_up = self._tracker

    @property
    def is_ended(self) -> bool:
        return self.lifetime.cancel_called

    @property
    def is_idle(self) -> bool:
        return not self.frames.streams

    async def run(self, on_stream: Callable[["Stream"], None], task_status: Any) -> None:
        """Carry streams until the connection ends, by either side's choice or by any fault."""
        try:
            with self.lifetime:
                async with trio.open_nursery() as self._nursery:
                    self._nursery.start_soon(self._read_frames)
                    self._nursery.start_soon(self._accept_all, on_stream)
                    task_status.started()
                    try:
                        await self._ping_until_silent()
                    finally:
                        self.lifetime.cancel()
                        self.wake()
                        await self._wire.drop()
        except* Exception:  # noqa: BLE001 - the boundary of a connection; its streams tell their users
            pass

    async def open_stream(self) -> "Stream":
        return Stream(self, await self.frames.open_stream())

    def release(self, stream: yamux.YamuxStream) -> None:
        async def reset() -> None:
            await stream.reset()
            async with self.frames.streams_lock:
                self.frames.stream_buffers.pop(stream.stream_id, None)  # or yamux keeps the stream for a reader
                self.frames._finalize_stream_locked(stream, fully_closed=True)

        if not self.is_ended:
            self._nursery.start_soon(reset)

    def wake(self) -> None:
        self.progress.set()
        self.progress = trio.Event()

    async def _read_frames(self) -> None:
        await self.frames.handle_incoming()
        self.lifetime.cancel()

    async def _accept_all(self, on_stream: Callable[["Stream"], None]) -> None:
        async for stream in self.frames.new_stream_receive_channel:
            on_stream(Stream(self, stream))

    async def _ping_until_silent(self) -> None:
        while True:
            await trio.sleep(PING_AFTER_S)
            heard = self._wire.received_bytes
            self._nursery.start_soon(self.frames._write_frame, _PING)
            await trio.sleep(PONG_TIMEOUT_S)
            if self._wire.received_bytes == heard:
                return

    def _tracker(self) -> None:
        unread = self.frames.stream_buffers.values()
        if len(unread) > STREAMS_MAX or any(len(each) > yamux.DEFAULT_WINDOW_SIZE for each in unread):
            self.lifetime.cancel()
        self.wake()


class Stream(trio.abc.HalfCloseableStream, ReadWriteCloser):
    """A trio stream to a `Wire`, and a `ReadWriteCloser` to libp2p's negotiation and framing."""

    def __init__(self, mux: Mux, stream: yamux.YamuxStream) -> None:
        self._mux = mux
        self._stream = stream
        # Yamux forgets its buffers when a stream is reset. This reference keeps what a cut circuit did carry.
        self._unread = mux.frames.stream_buffers.get(stream.stream_id, bytearray())
        self._credit = 0
        self._is_closed = False

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint()
        if self._credit >= yamux.DEFAULT_WINDOW_SIZE // 4:
            credit, self._credit = self._credit, 0
            with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                await self._stream.send_window_update(credit)
        while not (self._unread or self._stream.recv_closed or self._is_broken):
            await self._mux.progress.wait()
        data = bytes(self._unread[:max_bytes])
        del self._unread[:max_bytes]
        self._credit += len(data)
        return data

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        unsent = memoryview(data)
        while unsent:
            await self.wait_send_all_might_not_block()
            frame = unsent[: min(self._stream.send_window, FRAME_BYTES_MAX)]
            try:
                await self._stream.write(bytes(frame))
            except Exception as error:
                raise trio.BrokenResourceError("the stream broke") from error
            unsent = unsent[len(frame) :]

    async def wait_send_all_might_not_block(self) -> None:
        while self._stream.send_window <= 0 and not self._is_broken:
            await self._mux.progress.wait()
        if self._is_broken:
            raise trio.BrokenResourceError("the stream ended")

    async def send_eof(self) -> None:
        if not self._is_broken:
            await self._stream.close()

    async def aclose(self) -> None:
        self._is_closed = True
        self._mux.release(self._stream)
        self._mux.wake()
        await trio.lowlevel.checkpoint()

    async def read(self, n: int | None = None) -> bytes:
        if n is None or n > MESSAGE_BYTES_MAX:
            raise trio.BrokenResourceError("it announced an oversized message")
        data = bytearray()
        while len(data) < n:
            if not (more := await self.receive_some(n - len(data))):
                raise trio.BrokenResourceError("it hung up")
            data += more
        return bytes(data)

    async def write(self, data: bytes) -> None:
        await self.send_all(data)

    async def close(self) -> None:
        await self.aclose()

    def get_remote_address(self) -> tuple[str, int] | None:
        return self._stream.get_remote_address()

    @property
    def _is_broken(self) -> bool:
        return self._is_closed or self._stream.closed or self._mux.is_ended
