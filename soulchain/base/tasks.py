"""Work that a node does by itself, a short turn at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Protocol

from soulchain.base.errors import CorruptStoreError, StoreFullError
from soulchain.base.jobs import Done, Job, take_turn
from soulchain.base.world import World

RETRY_FIRST_S = 1.0
RETRY_MAX_S = 300.0


class BackgroundTask(Protocol):
    @property
    def next_due_s(self) -> float: ...

    def work(self) -> None: ...


class Errand:
    """A job as a `BackgroundTask`. It is begun anew after a failure."""

    def __init__(self, begin: Callable[[], Job[None]], world: World) -> None:
        self._begin, self._world = begin, world
        self._job: Job[None] | None = None
        self.next_due_s = -inf

    def work(self) -> None:
        job, self._job = self._job or self._begin(), None
        if isinstance(turn := take_turn(job, self._world.steady_s), Done):
            self.next_due_s = inf
        else:
            self._job, self.next_due_s = job, self._world.steady_s() + turn.sleep_s


@dataclass
class Backoff:
    """How long to leave something alone after it has failed. That doubles, until it has held for as long."""

    until_s: float = -inf
    _delay_s: float = RETRY_FIRST_S

    def fail(self, now_s: float) -> float:
        """Returns the delay."""
        has_held = now_s > self.until_s + RETRY_MAX_S
        self._delay_s = RETRY_FIRST_S if has_held else min(2 * self._delay_s, RETRY_MAX_S)
        self.until_s = now_s + self._delay_s
        return self._delay_s


class Scheduler:
    """A task that fails is reported and tried again later, and holds up no other."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._tasks: dict[BackgroundTask, Backoff] = {}

    def add(self, task: BackgroundTask) -> None:
        self._tasks[task] = Backoff()

    def remove(self, task: BackgroundTask) -> None:
        del self._tasks[task]

    @property
    def next_due_s(self) -> float:
        first_s = inf
        for task, backoff in self._tasks.items():  # asked after every event, and mostly no task has anything to do
            if (due_s := task.next_due_s) < first_s:
                first_s = min(first_s, max(due_s, backoff.until_s))
        return first_s

    def work(self, now_s: float) -> None:
        for task, backoff in list(self._tasks.items()):
            if task.next_due_s > now_s or backoff.until_s > now_s:
                continue
            try:
                task.work()
            except (StoreFullError, CorruptStoreError):
                raise  # no task can go on
            except Exception as error:  # noqa: BLE001 (the boundary of a task)
                backoff.fail(now_s)
                self._world.on_bug(type(task).__name__, error)
