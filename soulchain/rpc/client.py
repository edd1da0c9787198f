"""A program's end of the control socket. Each call has a connection to itself, so none waits for another."""

import socket
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from soulchain.base.errors import NodeStoppedError, UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Progress
from soulchain.rpc import wire
from soulchain.rpc.cancellation import on_cancel
from soulchain.rpc.request import Request, answer_type
from soulchain.system import ipc

T = TypeVar("T")

REPLY_TIMEOUT_S = 600.0

_STOPPED = "The node stopped before it answered. Try again."


class Client:
    """A `Backend`."""

    def __init__(self, path: Path, first: "_Connection") -> None:
        self._path = path
        self._lock = threading.Lock()
        self._idle = [first]
        self._open = {first}

    @classmethod
    def connect(cls, path: Path) -> "Client | None":
        """None if no node is running."""
        return cls(path, first) if (first := _Connection.to(path)) else None

    def call(self, request: Request[T], progress: Progress) -> T:
        connection = self._take()
        try:
            with on_cancel(connection.interrupt):
                reply = connection.ask(request, progress)
        except BaseException:
            self._drop(connection)  # which cancels the work
            raise
        with self._lock:
            self._idle.append(connection)
        answer: T = _value_of(reply, answer_type(type(request)))
        return answer

    def events(self, timeout_s: float | None) -> Iterator[Event]:
        connection = self._take()
        events = self._events_on(connection, timeout_s)
        weakref.finalize(events, self._drop, connection)  # a generator that never starts runs no `finally`
        _value_of(connection.ask(wire.Subscribe()), list[Event])
        return events

    def close(self) -> None:
        """This also ends the calls of other threads."""
        for connection in list(self._open):
            self._drop(connection)

    def _events_on(self, connection: "_Connection", timeout_s: float | None) -> Iterator[Event]:
        try:
            while True:
                with on_cancel(connection.interrupt):
                    reply = connection.receive(timeout_s)
                if reply is None:
                    return
                yield from _value_of(reply, list[Event])
        finally:
            self._drop(connection)

    def _take(self) -> "_Connection":
        with self._lock:
            while self._idle:
                if (idle := self._idle.pop()).is_usable():
                    return idle
                self._drop(idle)
            if (connection := _Connection.to(self._path)) is None:
                raise NodeStoppedError(_STOPPED)
            self._open.add(connection)
            return connection

    def _drop(self, connection: "_Connection") -> None:
        self._open.discard(connection)
        connection.interrupt()
        connection.close()


class _Connection:
    def __init__(self, connected: ipc.LocalConnection) -> None:
        self._socket = connected
        self._has_said_hello = False

    @classmethod
    def to(cls, path: Path) -> "_Connection | None":
        return cls(connected) if (connected := ipc.connect(path, REPLY_TIMEOUT_S)) else None

    def ask(self, request: Request[Any], progress: Progress = lambda remaining: None) -> wire.Reply:
        """Returns the last reply."""
        if not self._has_said_hello:
            self._has_said_hello = True
            if self.ask(wire.Hello(wire.VERSION)).error is not None:
                raise UserError(wire.OTHER_RELEASE)
        if len(frame := wire.request_frame(request)) > wire.MESSAGE_BYTES_MAX:
            limit_mb = wire.MESSAGE_BYTES_MAX >> 20
            raise UserError(f"That is more than {limit_mb} MB. Put the file into the folder instead.")
        try:
            self._socket.settimeout(REPLY_TIMEOUT_S)
            self._socket.sendall(frame)
        except OSError:
            raise NodeStoppedError(_STOPPED) from None
        while (reply := self.receive(REPLY_TIMEOUT_S)) and reply.remaining is not None:
            progress(reply.remaining)
        if reply is None:
            raise UserError(f"The node has not answered for {REPLY_TIMEOUT_S:.0f} s. Restart it.")
        return reply

    def receive(self, timeout_s: float | None) -> wire.Reply | None:
        """None if nothing comes in time."""
        try:
            self._socket.settimeout(timeout_s)
            self._socket.recv(1, socket.MSG_PEEK)
            self._socket.settimeout(REPLY_TIMEOUT_S)
            return msgspec.msgpack.decode(self._read(int.from_bytes(self._read(wire.LENGTH_BYTES))), type=wire.Reply)
        except (TimeoutError, BlockingIOError):
            return None
        except (OSError, msgspec.DecodeError):
            raise NodeStoppedError(_STOPPED) from None

    def is_usable(self) -> bool:
        """Between calls there is nothing to read, unless either end has hung up."""
        try:
            return self.receive(0) is None
        except UserError:
            return False

    def interrupt(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()

    def _read(self, count: int) -> bytearray:
        data = bytearray()
        while len(data) < count:
            if not (more := self._socket.recv(min(count - len(data), 1 << 20))):
                raise ConnectionError
            data += more
        return data


def _value_of(reply: wire.Reply, expected: Any) -> Any:
    if reply.error is not None:
        raise UserError(reply.error)
    try:
        return msgspec.msgpack.decode(reply.value, type=expected)
    except msgspec.ValidationError:
        raise UserError(wire.OTHER_RELEASE) from None
