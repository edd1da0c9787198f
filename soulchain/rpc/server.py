"""The node's end of the control socket, which only this user can open."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from soulchain.base.diagnostics import log_failure
from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Job, Paused, take_turn
from soulchain.base.signals import Signal
from soulchain.base.wakeup import Wakeup
from soulchain.rpc import wire
from soulchain.rpc.event_buffer import EventBuffer
from soulchain.rpc.request import Request, name_of
from soulchain.system import ipc

PROGRESS_EVERY_S = 0.1
REST_S = 0.001  # between turns, long enough for an edit to take all its steps and not one for each turn


class Responder(ABC):
    """The answering end of `wire`'s protocol, on any stream."""

    def __init__(self, find: Callable[[str], type[Request[Any]]]) -> None:
        """`find` gives the kind of request that a name stands for, or refuses it."""
        self._find = find

    @abstractmethod
    async def _result_of(self, request: Request[Any], stream: trio.abc.Stream) -> object: ...

    @abstractmethod
    async def _push_events(self, stream: trio.abc.Stream) -> None: ...

    async def serve_client(self, stream: trio.abc.Stream) -> None:
        try:
            await self._converse(stream)
        except* Exception as group:  # noqa: BLE001 (one client must not end the node)
            log_failure("A control connection", group)

    async def _converse(self, stream: trio.abc.Stream) -> None:
        """It goes on reading while it answers, because that is how it learns that the client has hung up."""
        requests, waiting = trio.open_memory_channel[wire.Message](1)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._answer_each, stream, waiting, nursery.cancel_scope)
            with suppress(trio.BrokenResourceError, EOFError, msgspec.DecodeError):
                while (length := int.from_bytes(await _read(stream, wire.LENGTH_BYTES))) <= wire.MESSAGE_BYTES_MAX:
                    await requests.send(msgspec.msgpack.decode(await _read(stream, length), type=wire.Message))
            nursery.cancel_scope.cancel()

    async def _answer_each(
        self, stream: trio.abc.Stream, waiting: trio.abc.ReceiveChannel[wire.Message], client: trio.CancelScope
    ) -> None:
        with suppress(trio.BrokenResourceError):
            if not _is_our_hello(*await waiting.receive()):
                await stream.send_all(wire.error_frame(wire.OTHER_RELEASE))
            else:
                await stream.send_all(wire.answer_frame(None))
                async for name, fields in waiting:
                    if name == name_of(wire.Subscribe):
                        await self._push_events(stream)
                    await stream.send_all(await self._reply_to(name, fields, stream))
        client.cancel()

    async def _reply_to(self, name: str, fields: msgspec.Raw, stream: trio.abc.Stream) -> bytes:
        try:
            request = _decoded(fields, self._find(name))
            return wire.answer_frame(await self._result_of(request, stream))
        except UserError as error:
            return wire.error_frame(str(error))
        except trio.BrokenResourceError:
            raise
        except Exception as error:  # noqa: BLE001 (one request must not end the node)
            log_failure(name, error)
            return wire.error_frame(f"The node could not do that ({error!r}). Restart it, and please report this.")


class ControlServer(Responder):
    def __init__(
        self,
        find: Callable[[str], type[Request[Any]]],
        answer: Callable[[Request[Any]], Job[object]],
        events: Signal[Event],
        after_turn: Callable[[], None],
    ) -> None:
        super().__init__(find)
        self._answer = answer
        self._events = events
        self._after_turn = after_turn

    async def serve(self, path: Path, task_status: Any = trio.TASK_STATUS_IGNORED) -> None:
        """The caller holds the soul's lock, so a socket that is already there is a dead node's."""
        with ipc.listening(path) as listener:
            task_status.started()
            await trio.serve_listeners(self.serve_client, [listener])

    async def _result_of(self, request: Request[Any], stream: trio.abc.Stream) -> object:
        try:
            return await self._run(self._answer(request), stream)
        finally:
            self._after_turn()

    async def _run(self, job: Job[object], stream: trio.abc.Stream) -> object:
        told_s, remaining, wakeup = time.monotonic(), 0, Wakeup()
        with closing(job):
            while isinstance(turn := take_turn(job), Paused):
                self._after_turn()
                remaining = remaining if turn.remaining is None else turn.remaining
                with turn.or_until.connected(lambda _: wakeup.set()) if turn.or_until else nullcontext():
                    if time.monotonic() >= told_s + PROGRESS_EVERY_S:
                        told_s = time.monotonic()
                        await stream.send_all(wire.progress_frame(remaining))
                    await wakeup.wait(time.monotonic() + max(turn.sleep_s, REST_S))
        return turn.result

    async def _push_events(self, stream: trio.abc.Stream) -> None:
        buffer, wakeup = EventBuffer(), Wakeup()

        def add(event: Event) -> None:
            buffer.add(event)
            wakeup.set()

        self._events.connect(add)
        try:
            await stream.send_all(wire.events_frame([]))
            while True:
                await wakeup.wait()
                await stream.send_all(wire.events_frame(buffer.take()))
        finally:
            self._events.disconnect(add)


def _is_our_hello(name: str, fields: msgspec.Raw) -> bool:
    return name == name_of(wire.Hello) and bytes(fields) == msgspec.msgpack.encode(wire.Hello(wire.VERSION))


def _decoded(fields: msgspec.Raw, kind: type[Request[Any]]) -> Request[Any]:
    try:
        request: Request[Any] = msgspec.msgpack.decode(fields, type=kind)
    except msgspec.DecodeError:  # the client has checked it against its own idea of the request
        raise UserError(wire.OTHER_RELEASE) from None
    return request


async def _read(stream: trio.abc.Stream, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (more := await stream.receive_some(min(count - len(data), 1 << 20))):
            raise EOFError
        data += more
    return data
