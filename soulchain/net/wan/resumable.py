"""One unbroken byte stream over a series of circuits (docs/internals/transport.md, "Relays").

A relay cuts each circuit after about 100 kB or two minutes. A new link for each would begin with handshakes and a
reconciliation, which for a large soul leave no room for a record. So the dialler opens another circuit, each side says
how much it has received, and the stream goes on from there. Noise runs on top: whoever tampers here only ends the link.
"""

import secrets
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

WINDOW_BYTES = 64 * 1024
FRAME_BYTES_MAX = 8 * 1024
GREETING_TIMEOUT_S = 10.0
RESUME_TIMEOUT_S = 10.0
REOPEN_PAUSE_S = 0.5
FRUITLESS_PAUSE_S = 0.5

_VERSION = b"splice 1"
_GREETING = struct.Struct(">8s16sQ")  # version, the stream's name, bytes received
_HEADER = struct.Struct(">QH")  # bytes read, and the length of what follows
_END = 0xFFFF  # in place of a length

OpenCircuit = Callable[[], Awaitable[trio.abc.Stream]]
"""Raises `OSError` if there is none to be had."""

_FAULTS = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, trio.TooSlowError)


class ResumableStream(trio.abc.HalfCloseableStream):
    def __init__(self, name: bytes) -> None:
        self.name = name
        self.is_closed = False
        self._kept = bytearray()  # all that the peer has not read yet, as far as we know
        self._peer_read = 0
        self._unread = bytearray()
        self._read = 0
        self._has_ended = self._has_peer_ended = False
        self._changed = trio.Event()
        self._circuit = trio.CancelScope()
        self._one_circuit = trio.StrictFIFOLock()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        unsent = memoryview(data)
        while unsent:
            await self.wait_send_all_might_not_block()
            room = WINDOW_BYTES - len(self._kept)
            self._kept += unsent[:room]
            unsent = unsent[room:]
            self._wake()

    async def wait_send_all_might_not_block(self) -> None:
        await self._until(lambda: len(self._kept) < WINDOW_BYTES)
        if self.is_closed:
            raise trio.BrokenResourceError("the way through the relay is gone")

    async def send_eof(self) -> None:
        self._has_ended = True
        self._wake()
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await self._until(lambda: bool(self._unread) or self._has_peer_ended)
        data = bytes(self._unread[:max_bytes])
        del self._unread[:max_bytes]
        self._read += len(data)
        self._wake()
        return data

    async def aclose(self) -> None:
        self._close()
        await trio.lowlevel.checkpoint()

    def _close(self) -> None:
        self.is_closed = True
        self._circuit.cancel()
        self._wake()

    @property
    def _received(self) -> int:
        return self._read + len(self._unread)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = trio.Event()

    async def _until(self, condition: Callable[[], bool]) -> None:
        await trio.lowlevel.checkpoint()
        while not (self.is_closed or condition()):
            await self._changed.wait()

    async def _greet(self, circuit: trio.abc.Stream) -> None:
        await circuit.send_all(_GREETING.pack(_VERSION, self.name, self._received))

    async def _carry(self, circuit: trio.abc.Stream, peer_received: int) -> None:
        """Use this circuit until it ends."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._send_frames, circuit, peer_received)
                await self._receive_frames(circuit)
        except* _FAULTS:
            pass

    async def _send_frames(self, circuit: trio.abc.Stream, sent: int) -> None:
        told, has_told_end = -WINDOW_BYTES, False
        while self._is_kept(sent):
            at = sent - self._peer_read
            data = self._kept[at : at + FRAME_BYTES_MAX]
            is_end = self._has_ended and not data and not has_told_end
            if data or is_end or self._read - told >= WINDOW_BYTES // 4:
                sent, told, has_told_end = sent + len(data), self._read, has_told_end or is_end
                await circuit.send_all(_HEADER.pack(told, _END if is_end else len(data)) + data)
            else:
                await self._changed.wait()
        self._close()

    async def _receive_frames(self, circuit: trio.abc.Stream) -> None:
        while True:
            peer_read, length = _HEADER.unpack(await _read(circuit, _HEADER.size))
            if not self._is_kept(peer_read) or (length != _END and len(self._unread) + length > WINDOW_BYTES):
                return self._close()
            del self._kept[: peer_read - self._peer_read]
            self._peer_read = peer_read
            if length == _END:
                self._has_peer_ended = True
            else:
                self._unread += await _read(circuit, length)
            self._wake()

    def _is_kept(self, offset: int) -> bool:
        """An honest peer names no other offset."""
        return self._peer_read <= offset <= self._peer_read + len(self._kept)


class StreamResumer:
    """Both ends of resumable streams, for one node."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._answered: dict[bytes, ResumableStream] = {}

    async def dial(self, open_circuit: OpenCircuit) -> ResumableStream:
        """Raises `OSError` if the first circuit fails."""
        stream = ResumableStream(secrets.token_bytes(16))
        self._nursery.start_soon(_keep_going, stream, open_circuit, *await _call(stream, open_circuit))
        return stream

    async def answer(self, circuit: trio.abc.Stream, on_new: Callable[[ResumableStream], None]) -> None:
        """Use an inbound circuit until it ends, for a new stream or for the one that it names."""
        async with circuit:
            try:
                name, peer_received = await _hear_greeting(circuit)
            except _FAULTS:
                return
            if (stream := self._answered.get(name)) is None:
                if peer_received:
                    return  # it has ended here
                stream = self._answered[name] = ResumableStream(name)
                self._nursery.start_soon(self._forget_once_closed, stream)
                on_new(stream)
            stream._circuit.cancel()  # the dialler may learn of a cut before we do
            stream._circuit = ours = trio.CancelScope()
            with ours, suppress(*_FAULTS):
                async with stream._one_circuit:
                    if not stream.is_closed:
                        await stream._greet(circuit)
                        await stream._carry(circuit, peer_received)
        with trio.move_on_after(RESUME_TIMEOUT_S):
            await stream._until(lambda: stream._circuit is not ours)
        if stream._circuit is ours:
            stream._close()

    async def _forget_once_closed(self, stream: ResumableStream) -> None:
        await stream._until(lambda: stream.is_closed)
        del self._answered[stream.name]


async def _keep_going(
    stream: ResumableStream, open_circuit: OpenCircuit, circuit: trio.abc.Stream, peer_received: int
) -> None:
    with stream._circuit, suppress(OSError):
        while True:
            before = stream._received, stream._peer_read
            async with circuit:
                await stream._carry(circuit, peer_received)
            if (stream._received, stream._peer_read) == before:
                await trio.sleep(FRUITLESS_PAUSE_S)
            circuit, peer_received = await _call(stream, partial(_reopen, open_circuit))
    stream._close()


async def _reopen(open_circuit: OpenCircuit) -> trio.abc.Stream:
    """A relay may have dropped the listener's reservation, which is then back in a moment."""
    with trio.move_on_after(RESUME_TIMEOUT_S):
        while True:
            with suppress(OSError):
                return await open_circuit()
            await trio.sleep(REOPEN_PAUSE_S)
    raise ConnectionError("the relay has no way to the device")


async def _call(stream: ResumableStream, open_circuit: OpenCircuit) -> tuple[trio.abc.Stream, int]:
    circuit = await open_circuit()
    try:
        await stream._greet(circuit)
        _, peer_received = await _hear_greeting(circuit)
    except BaseException as error:
        await trio.aclose_forcefully(circuit)
        if isinstance(error, _FAULTS):
            raise ConnectionError("the device did not answer through the relay") from None
        raise
    return circuit, peer_received


async def _hear_greeting(circuit: trio.abc.Stream) -> tuple[bytes, int]:
    with trio.fail_after(GREETING_TIMEOUT_S):
        version, name, received = _GREETING.unpack(await _read(circuit, _GREETING.size))
    if version != _VERSION:
        raise ConnectionError("it is no resumable stream")
    return name, received


async def _read(circuit: trio.abc.Stream, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := await circuit.receive_some(count - len(data))):
            raise ConnectionError("the circuit was cut")
        data += more
    return data
