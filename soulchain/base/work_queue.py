"""Work that waits for its time, and work that takes many turns, so that a node never blocks for long."""

import heapq
from collections import OrderedDict
from collections.abc import Callable, Generator, Hashable, Iterator
from itertools import chain, count
from math import inf
from typing import Generic, TypeVar

K = TypeVar("K", str, bytes)
T = TypeVar("T")

STEPS_PER_TURN = 4
JOBS_MAX = 4
JOB_ABANDONED_AFTER_S = 30


class NotYetError(Exception):
    """This cannot be finished now. Ask again after `delay_s`."""

    def __init__(self, delay_s: float) -> None:
        self.delay_s = delay_s


class WorkQueue(Generic[K]):
    """Keys to deal with, each at most once. What is asked for now goes before the backlog, which goes in order."""

    def __init__(self) -> None:
        self._due_s: dict[K, float] = {}
        self._heap: list[tuple[float, int, K]] = []
        self._arrivals = count()  # breaks ties, so that a moved file is missed before it is found again
        self._backlog: OrderedDict[K, None] = OrderedDict()

    def __len__(self) -> int:
        return len(self._due_s) + len(self._backlog)

    def __iter__(self) -> Iterator[K]:
        return chain(self._due_s, self._backlog)

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    @property
    def next_due_s(self) -> float:
        return -inf if self._backlog else self._first_due_s()

    def add(self, key: K, due_s: float) -> None:
        if due_s < self._due_s.get(key, inf):
            self._due_s[key] = due_s
            heapq.heappush(self._heap, (due_s, next(self._arrivals), key))

    def add_to_backlog(self, key: K) -> None:
        self._backlog[key] = None

    def has_urgent(self, now_s: float) -> bool:
        """Whether the next key is due, and not merely of the backlog."""
        return self._first_due_s() <= now_s

    def take(self, now_s: float) -> K | None:
        if self.has_urgent(now_s):
            key = heapq.heappop(self._heap)[2]
        elif self._backlog:
            key = next(iter(self._backlog))
        else:
            return None
        self._due_s.pop(key, None)
        self._backlog.pop(key, None)
        return key

    def _first_due_s(self) -> float:
        while self._heap and self._due_s.get(self._heap[0][2]) != self._heap[0][0]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else inf


class Jobs(Generic[T]):
    """Long tasks, such as hashing a film. Each call takes a few steps, until one call gets the result."""

    def __init__(self) -> None:
        self._running: dict[str, tuple[Hashable, Generator[None, None, T], float]] = {}

    def result(self, name: str, subject: Hashable, start: Callable[[], Generator[None, None, T]], now_s: float) -> T:
        """Raises `NotYetError` until it is done. The job for `name` starts over if its `subject` has changed."""
        for other, (its_subject, steps, asked_s) in list(self._running.items()):
            if its_subject != subject if other == name else now_s - asked_s > JOB_ABANDONED_AFTER_S:
                steps.close()
                del self._running[other]
        if name not in self._running and len(self._running) >= JOBS_MAX:
            raise NotYetError(0.5)
        steps = self._running.pop(name)[1] if name in self._running else start()
        try:
            for _ in range(STEPS_PER_TURN):
                next(steps)
        except StopIteration as stop:
            result: T = stop.value
            return result
        self._running[name] = subject, steps, now_s
        raise NotYetError(0)

    def cancel(self, name: str) -> None:
        """Unless it is the job itself that calls this."""
        if running := self._running.pop(name, None):
            running[1].close()
