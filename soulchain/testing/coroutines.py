"""Coroutines on virtual time. Trio would choose their order at random, and a seed could then not be replayed."""

import types
from collections.abc import Awaitable, Callable, Generator
from functools import partial
from inspect import CORO_RUNNING, getcoroutinestate
from typing import TypeVar

import outcome

from soulchain.testing.timeline import Timeline

T = TypeVar("T")

Wake = Callable[[], None]


@types.coroutine
def pause(arrange: Callable[[Wake], object]) -> Generator[Callable[[Wake], object], None, None]:
    """`arrange` gets a function that ends the pause. Only its first call counts."""
    yield arrange


class Fiber:
    """One running coroutine. What it raises goes to whoever runs the simulation."""

    def __init__(self, timeline: Timeline, work: Callable[[], Awaitable[object]]) -> None:
        self._timeline, self._coroutine = timeline, _after_a_pause(work)
        self._coroutine.send(None)  # Python warns of one that is closed before it has begun
        self._pauses, self._is_cancelled = 0, False
        self._wake(0)

    def cancel(self) -> None:
        self._is_cancelled = True
        if getcoroutinestate(self._coroutine) == CORO_RUNNING:
            self._timeline.at(self._timeline.now_s, self._coroutine.close)
        else:
            self._coroutine.close()

    def _wake(self, pauses: int) -> None:
        self._timeline.at(self._timeline.now_s, partial(self._resume, pauses))

    def _resume(self, pauses: int) -> None:
        if pauses == self._pauses and not self._is_cancelled:
            self._pauses += 1
            try:
                self._coroutine.send(None)(partial(self._wake, self._pauses))
            except StopIteration:
                return


async def _after_a_pause(work: Callable[[], Awaitable[object]]) -> None:
    await pause(lambda wake: None)
    await work()


async def sleep(timeline: Timeline, seconds: float) -> None:
    timeline.appointments[key := object()] = due_s = timeline.now_s + seconds
    try:
        await pause(partial(timeline.at, due_s))
    finally:
        del timeline.appointments[key]


async def race(timeline: Timeline, *rivals: Callable[[], Awaitable[T]]) -> T:
    ends: list[outcome.Outcome[T]] = []
    fibers: list[Fiber] = []

    async def run(rival: Callable[[], Awaitable[T]], wake: Wake) -> None:
        try:
            ends.append(outcome.Value(await rival()))
        except Exception as error:  # noqa: BLE001 (it is raised below)
            ends.append(outcome.Error(error))
        wake()

    try:
        await pause(lambda wake: fibers.extend(Fiber(timeline, partial(run, rival, wake)) for rival in rivals))
    finally:
        for fiber in fibers:
            fiber.cancel()
    return ends[0].unwrap()
