"""The mind's body in a real process: trio, the real clock, and a way to the node."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

import outcome
import trio

from soulchain.base.errors import NodeStoppedError
from soulchain.client.async_soul import cancellable
from soulchain.rpc.caller import Backend
from soulchain.rpc.request import Request

T = TypeVar("T")

ENDING_S = 30.0  # within which a node that has closed its socket also ends this process


class TrioBody:
    """A `Body`."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def ask(self, request: Request[T]) -> T:
        """A node that stops may hang up before it ends us. That is no failure of whatever part was asking."""
        try:
            return await cancellable(partial(self._backend.call, request, lambda remaining: None))
        except NodeStoppedError:
            await trio.sleep(ENDING_S)
            raise

    async def sleep(self, seconds: float) -> None:
        await trio.sleep(seconds)

    async def race(self, *rivals: Callable[[], Awaitable[T]]) -> T:
        ends: list[outcome.Outcome[T]] = []

        async def run(rival: Callable[[], Awaitable[T]]) -> None:
            try:
                ends.append(outcome.Value(await rival()))
            except Exception as error:  # noqa: BLE001 (it is raised below, outside the nursery's group)
                ends.append(outcome.Error(error))
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            for rival in rivals:
                nursery.start_soon(run, rival)
        return ends[0].unwrap()

    def now(self) -> datetime:
        return datetime.now().astimezone()
