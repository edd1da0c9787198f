"""What memory knows beside its files, in tables that sync. They name memories by keyed hashes, and hold no text."""

from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Generic, NamedTuple, TypeVar

from soulchain.base.errors import UserError
from soulchain.base.signals import Signal
from soulchain.sync.replica.replica import Replica, device_id

ROWS_PER_DEVICE_MAX = 2000

T = TypeVar("T")


class View(Generic[T]):
    """Something worked out from a table, and again only after the table has changed."""

    def __init__(
        self, replica: Replica, changes: Signal[list[bytes]], path: str, digest: Callable[[dict[str, str]], T]
    ) -> None:
        self._replica, self._path, self._digest = replica, path, digest
        self._tag = replica.keys.tag(path)
        self._value: T | None = None
        changes.connect(self._notice)

    def get(self) -> T:
        if self._value is None:
            self._value = self._digest(self._replica.open(self._path).table.items())
        return self._value

    def put(self, changes: dict[str, str | None]) -> None:
        self._value = None
        self._replica.put(self._path, changes)

    def _notice(self, tags: list[bytes]) -> None:
        if self._tag in tags:
            self._value = None


class Count(NamedTuple):
    times: int
    first_s: int
    last_s: int


class Tally:
    """How often something happened to each memory. A device writes only its own rows, so that counts add up.

    A write is a durable record that every device receives, so after one the next waits for `pause_s`, as a
    `BackgroundTask`.
    """

    def __init__(self, replica: Replica, changes: Signal[list[bytes]], path: str, pause_s: float) -> None:
        self._world = replica.world
        self._pause_s = pause_s
        self._device = device_id(replica.device.public_key)
        self._written = View(replica, changes, path, _counts)
        self._unwritten: dict[str, Count] = {}
        self._paused_until_s = -inf

    def of(self, key: str) -> dict[str, Count]:
        """By device."""
        counts = self._written.get().get(key, {})
        return counts | {self._device: self._unwritten[key]} if key in self._unwritten else counts

    def add(self, keys: list[str], *, unless_within_s: float = -inf) -> None:
        now_s = self._world.clock_ms() // 1000
        for key in keys:
            if (old := self.of(key).get(self._device)) is None:
                self._unwritten[key] = Count(1, now_s, now_s)
            elif abs(now_s - old.last_s) > unless_within_s:
                self._unwritten[key] = Count(old.times + 1, old.first_s, now_s)
        if self.next_due_s <= self._world.steady_s():
            self.work()

    @property
    def next_due_s(self) -> float:
        return self._paused_until_s if self._unwritten else inf

    def work(self) -> None:
        news, self._unwritten = self._unwritten, {}
        self._paused_until_s = self._world.steady_s() + self._pause_s
        own = {key: counts[self._device] for key, counts in self._written.get().items() if self._device in counts}
        own |= news
        changes: dict[str, str | None] = {key: " ".join(map(str, count)) for key, count in news.items()}
        changes |= dict.fromkeys(sorted(own, key=lambda key: own[key].last_s)[:-ROWS_PER_DEVICE_MAX])
        with suppress(UserError):  # a frozen soul or a full disk can still be read, only not counted
            self._written.put({f"{key}.{self._device}": value for key, value in changes.items()})


def _counts(rows: dict[str, str]) -> dict[str, dict[str, Count]]:
    counts: dict[str, dict[str, Count]] = {}
    for row, value in rows.items():
        key, _, device = row.partition(".")
        numbers = value.split()[: len(Count._fields)]
        if len(numbers) == len(Count._fields) and all(each.isdecimal() and len(each) < 16 for each in numbers):
            counts.setdefault(key, {})[device] = Count(*map(int, numbers))
    return counts


def facts_by_episode(rows: dict[str, str]) -> dict[str, dict[str, str]]:
    """From "/consolidated": for each episode, by the number of a sentence, the fact that was proposed from it."""
    facts: dict[str, dict[str, str]] = {}
    for row, fact in rows.items():
        episode, _, sentence = row.partition(".")
        facts.setdefault(episode, {})[sentence] = fact
    return facts
