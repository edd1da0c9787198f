"""What has run, in a table that syncs and holds no text (protocol/TABLES.md).

A night begins at three o'clock in the owner's zone, and its work takes what was there by then. So it does not matter
when a device gets round to it, and a night with nothing new leaves no trace.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

from msgspec import Struct

from soulchain.base.times import time_of
from soulchain.features.upkeep.cores import NamedMemory
from soulchain.layout import NAME_HASH_BYTES
from soulchain.sync.forgetting.rules import RuleBook
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.rows import decoded, encoded

RUNS, CONDENSED = "/upkeep", "/condensed"
NIGHT = time(3)
DAY = timedelta(days=1)
FAILURES_MAX = 3
REST = timedelta(days=14)

_ASKED = "asked"


class Run(Struct, frozen=True, omit_defaults=True):
    time_ms: int
    inputs: str = ""
    failures: int = 0


class Schedule:
    """As it is at one moment."""

    def __init__(self, replica: Replica, zone: tzinfo, book: RuleBook) -> None:
        self._replica, self._book = replica, book
        self._now_ms = replica.world.clock_ms()
        self.now = time_of(self._now_ms).astimezone(zone)
        horizon_ms = self._now_ms + DAY.total_seconds() * 1000  # a clock that was wrong must not hold up the nights
        self._runs = {
            name: run for name, run in decoded(replica.open(RUNS), Run).items() if 0 <= run.time_ms < horizon_ms
        }
        today = self.now.date() - DAY * (self.now.time() < NIGHT)
        night, self.next_night = (datetime.combine(day, NIGHT, zone) for day in (today, today + DAY))
        self.begun = max(night, self._time_of(_ASKED).astimezone(zone))
        """Of this night's work, or since then of the owner's `consolidate`."""

    def digest(self, inputs: Iterable[object]) -> str:
        return self._replica.keys.tag(f"{RUNS}/{sorted(map(str, inputs))}")[:8].hex()

    def is_over(self, name: str) -> bool:
        """For tonight. Work that keeps failing rests, unless the owner asks."""
        last = self._time_of(name)
        is_failing = name in self._runs and self._runs[name].failures >= FAILURES_MAX
        return last >= self.begun or (is_failing and self.now - last < REST and self._time_of(_ASKED) <= last)

    def has_seen(self, name: str, inputs: str) -> bool:
        return name in self._runs and self._runs[name].inputs == inputs

    def has_failed(self, name: str) -> bool:
        return name in self._runs and self._runs[name].failures > 0

    def note(self, name: str, inputs: str = "", *, has_failed: bool = False) -> None:
        failures = self._runs.get(name, Run(0)).failures + 1 if has_failed else 0
        self._runs[name] = run = Run(max(self._now_ms, round(self.begun.timestamp() * 1000)), inputs, failures)
        self._replica.put(RUNS, {name: encoded(run)})

    def ask(self) -> None:
        """Have the thinker begin a night now."""
        self._replica.put(RUNS, {_ASKED: encoded(Run(self._now_ms))})

    def recent(self) -> list[str]:
        recent = (name for name in sorted(self._runs) if name != _ASKED and self.now - self._time_of(name) < DAY)
        return [name + " (rejected)" * self.has_failed(name) for name in recent]

    def waiting(self, episodes: Sequence[NamedMemory]) -> list[NamedMemory]:
        """Those that are not yet condensed."""
        done = self._condensed()
        return [each for each in episodes if self._key_of(each.id) not in done]

    def note_condensed(self, week: Sequence[NamedMemory], episodes: Sequence[NamedMemory]) -> None:
        """Rows go once their episode has left `episodes`, so the table stays small."""
        kept = self._condensed().keys() & {self._key_of(each.id) for each in episodes}
        gone, batch = self._replica.open(CONDENSED).table.items().keys() - kept, self.digest(each.id for each in week)
        self._replica.put(CONDENSED, dict.fromkeys(sorted(gone)) | {self._key_of(each.id): batch for each in week})

    def _condensed(self) -> dict[str, str]:
        """Without those that were read together with a forgotten episode, which took their core memories along."""
        rows, rules = self._replica.open(CONDENSED).table.items(), self._book.rules.values()
        names = (name for rule in rules for name in rule.gone if len(name) == 2 * NAME_HASH_BYTES)
        undone = {rows.get(self._key_of(name)) for name in names}
        return {key: batch for key, batch in rows.items() if batch not in undone}

    def _key_of(self, episode: str) -> str:
        return self._replica.keys.tag(f"{CONDENSED}/{episode}")[:6].hex()

    def _time_of(self, name: str) -> datetime:
        return time_of(self._runs[name].time_ms) if name in self._runs else datetime.fromtimestamp(0, UTC)
