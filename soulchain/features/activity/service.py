"""The node's latest events, kept in memory only, so that whoever begins to watch sees what has just happened."""

from collections import deque
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from soulchain.base.events import Event
from soulchain.base.jobs import Job, Sleep
from soulchain.base.signals import Signal
from soulchain.base.times import time_of
from soulchain.base.world import World
from soulchain.features.activity import anatomy, api
from soulchain.features.activity.api import Activity, Stimulus
from soulchain.rpc.router import Route, route
from soulchain.sync.forgetting.rules import RuleBook
from soulchain.sync.replica.roster import Roster

KEPT_MAX = 150  # of the companion's and of the others, so that a burst of files pushes out no thought
WAIT_S_MAX = 20.0


class _Run(NamedTuple):
    number: int
    time: datetime
    event: Event
    repeats: int


class ActivityService:
    def __init__(self, world: World, roster: Roster, device: str, forgets: RuleBook) -> None:
        self._world, self._roster, self._device, self._book = world, roster, device, forgets
        self._of_companion, self._of_node = deque[_Run](maxlen=KEPT_MAX), deque[_Run](maxlen=KEPT_MAX)
        self._lit_at: dict[str, datetime] = {}
        self._version = self._forgets = self._screened = 0
        self._changes = Signal[None](world)
        self._is_following = False

    def routes(self) -> list[Route]:
        return [route(api.GetActivity).to(self.activity)]

    def follow(self, events: Signal[Event]) -> None:
        self._is_following, self._forgets = True, len(self._book.rules)
        events.connect(self._take)

    def activity(self, after: int | None) -> Job[Activity]:
        if self._is_following and after == self._version:
            yield Sleep(WAIT_S_MAX, self._changes)
        self._drop_forgotten()
        runs = sorted([*self._of_companion, *self._of_node], key=lambda run: -run.number)
        names = {each: self._roster.name_of(each) for each in {run.event.device for run in runs} - {"", self._device}}
        return Activity(
            [replace(each, lit_at=self._lit_at.get(each.name)) for each in anatomy.REGIONS],
            [self._stimulus(run, names.get(run.event.device, "")) for run in runs],
            self._version,
        )

    def _take(self, event: Event) -> None:
        now, runs = time_of(self._world.clock_ms()), self._of_companion if event.kind == "companion" else self._of_node
        is_repeat = runs and runs[-1].event == event and runs[-1].number == self._version
        self._version += 1
        runs.append(_Run(self._version, now, event, runs.pop().repeats + 1 if is_repeat else 1))
        self._lit_at |= dict.fromkeys(anatomy.meaning_of(anatomy.name_of(event, self._device), event).regions, now)
        self._changes.send(None)

    def _drop_forgotten(self) -> None:
        """A file's name may be what was forgotten, and the erasure's own events name it too."""
        rules, runs = self._book.rules.values(), list(self._of_node)
        self._of_node.clear()
        if len(rules) != self._forgets:
            self._forgets, runs = len(rules), []
            self._version += 1
        for run in runs:
            is_new = run.event.path and run.number > self._screened
            if not (is_new and any(rule.takes_name(run.event.path) for rule in rules)):
                self._of_node.append(run)
        self._screened = self._version

    def _stimulus(self, run: _Run, device: str) -> Stimulus:
        name = anatomy.name_of(run.event, self._device)
        text, regions = anatomy.meaning_of(name, run.event)
        return Stimulus(run.number, run.time, name, text, run.event.path, device, list(regions), run.repeats)
