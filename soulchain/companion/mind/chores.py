"""What the thinking device does between conversations, one thing at a time.

A message ends a chore wherever it is, and another device may be doing the same one. So a chore keeps its progress in
the soul, and names what it writes after its inputs. It is looked at whenever the soul has changed, and must then cost
next to nothing, and call no model, unless something is new to it.
"""

from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import NoReturn

from soulchain.base.errors import UserError
from soulchain.companion.mind.model import ModelError
from soulchain.companion.mind.ports import Faculties
from soulchain.features.companion.api import AwaitChange, Complain
from soulchain.features.drift.exam_api import AwaitEvalOrder

QUIET_S = 30.0
NAP_S_MAX = 3600.0  # a sleep stands still while a laptop is shut, and the clock does not
REST_FIRST = timedelta(minutes=10)
REST_MAX = timedelta(hours=12)

Chore = Callable[[Faculties], Awaitable[datetime | None]]
"""Does what is due. Gives the time at which it is due again even if nothing changes."""


class Chores:
    def __init__(self, faculties: Faculties, chores: Mapping[str, Chore]) -> None:
        self._faculties, self._body, self._chores = faculties, faculties.body, chores
        self._due: dict[str, datetime | None] = {}
        self._rests: dict[str, timedelta] = {}  # of those that last failed
        self._complaints: set[str] = set()
        self._order = ""

    async def run(self) -> NoReturn:
        while True:
            await self._body.race(partial(self._body.sleep, QUIET_S), self._await_order)
            version = await self._body.ask(AwaitChange(after=None))
            for name in self._chores:
                if name not in self._rests or self._seconds_until(name) <= 0:
                    await self._do(name)
            await self._body.race(partial(self._await_change, version), self._await_due)

    async def _do(self, name: str) -> None:
        try:
            self._due[name] = await self._chores[name](self._faculties)
        except (ModelError, UserError) as error:  # such as no budget, or a frozen soul
            self._rests[name] = rest = min(2 * self._rests.get(name, REST_FIRST / 2), REST_MAX)
            self._due[name] = self._body.now() + rest
            if rest == REST_MAX:
                self._complaints.add(name)
                await self._body.ask(Complain(name, f'The companion\'s chore "{name}" keeps failing. {error}'))
        else:
            self._rests.pop(name, None)
            if name in self._complaints:
                await self._body.ask(Complain(name, ""))
                self._complaints.remove(name)

    async def _await_order(self) -> None:
        """The owner waits for what they have ordered, so neither the quiet nor a rest holds it up."""
        self._order = await self._body.ask(AwaitEvalOrder(after=self._order))
        self._rests.clear()

    async def _await_change(self, version: int) -> None:
        await self._body.ask(AwaitChange(after=version))

    async def _await_due(self) -> None:
        while (left_s := min(map(self._seconds_until, self._chores), default=NAP_S_MAX)) > 0:
            await self._body.sleep(min(left_s, NAP_S_MAX))

    def _seconds_until(self, name: str) -> float:
        return (due - self._body.now()).total_seconds() if (due := self._due.get(name)) else NAP_S_MAX
