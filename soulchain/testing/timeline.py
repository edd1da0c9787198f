"""Virtual time. Things happen in the order of their times, and at equal times in the order they were scheduled."""

import heapq
from collections.abc import Callable
from itertools import count
from math import inf


class Timeline:
    def __init__(self) -> None:
        self.now_s = 0.0
        self.steps = 0
        self.trace: list[str] = []
        self.appointments: dict[object, float] = {}
        """When the companions' sleeps end. `Simulation.live` skips none of these."""
        self._queue: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()

    @property
    def next_s(self) -> float:
        return self._queue[0][0] if self._queue else inf

    def at(self, due_s: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._queue, (max(due_s, self.now_s), next(self._order), action))

    def step(self) -> None:
        due_s, _, action = heapq.heappop(self._queue)
        self.now_s = max(self.now_s, due_s)
        self.steps += 1
        action()

    def note(self, who: str, what: str) -> None:
        self.trace.append(f"{self.now_s:9.3f}  {who:<8} {what}")


class Alarm:
    """Calls `action` at the earliest time that it has been set for since it last did."""

    def __init__(self, timeline: Timeline, action: Callable[[], None]) -> None:
        self._timeline = timeline
        self._action = action
        self._due_s = inf

    def set(self, due_s: float) -> None:
        if due_s < self._due_s:
            self._due_s = due_s
            self._timeline.at(due_s, self._ring)

    def _ring(self) -> None:
        if self._due_s <= self._timeline.now_s:
            self._due_s = inf
            self._action()
