"""Long work, written as a generator that pauses often, so that a node can sync in between.

Whatever has run during a pause may have changed the soul, and no transaction may stay open across one. A job is
cancelled by closing its generator.
"""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from msgspec import Struct

from soulchain.base.signals import Signal

A = TypeVar("A")
T = TypeVar("T")

TURN_S = 0.01
WAIT_CHECK_S = 60.0
STEPS_PER_TURN_MAX = 1024  # for a simulation, whose clock stands still

Progress = Callable[[int], None]
"""Told how much work remains."""


class Sleep(Struct, frozen=True):
    seconds: float
    or_until: Signal[None] | None = None


Job = Generator[int | Sleep | None, None, T]
"""At a pause it may say how much work remains, or ask for time to pass."""


class Paused(Struct, frozen=True):
    remaining: int | None
    sleep_s: float = 0.0
    or_until: Signal[None] | None = None


class Done(Struct, Generic[T], frozen=True):
    result: T


def take_turn(job: Job[T], steady_s: Callable[[], float] = time.monotonic) -> Paused | Done[T]:
    until_s, remaining = steady_s() + TURN_S, None
    try:
        for _ in range(STEPS_PER_TURN_MAX):
            if isinstance(step := next(job), Sleep):
                return Paused(remaining, step.seconds, step.or_until)
            remaining = remaining if step is None else step
            if steady_s() >= until_s:
                break
    except StopIteration as stop:
        return Done(stop.value)
    return Paused(remaining)


def finish(job: Job[T], between_turns: Callable[[Paused], None] = lambda pause: None) -> T:
    """Run a job to its end, where nothing else waits for this thread."""
    try:
        while isinstance(turn := take_turn(job), Paused):
            between_turns(turn)
        return turn.result
    finally:
        job.close()


def at_once(result: T) -> Job[T]:
    yield from ()
    return result


def wait_for(find: Callable[[], T | None], changes: Signal[None]) -> Job[T]:
    """The first true value that `find` gives. It is asked again after each signal."""
    while not (found := find()):
        yield Sleep(WAIT_CHECK_S, changes)
    return found


def map_steps(work: Callable[[A], T], items: Sequence[A]) -> Job[list[T]]:
    """`map`, with a pause after each item."""
    results = []
    for item in items:
        results.append(work(item))
        yield len(items) - len(results)
    return results


def in_thread(work: Callable[[], T]) -> Job[T]:
    """For work that cannot pause, such as parsing one large text. It must not touch the store or the folder."""
    executor = ThreadPoolExecutor(1)
    future = executor.submit(work)
    executor.shutdown(wait=False)
    while not wait([future], TURN_S).done:
        yield None
    return future.result()
