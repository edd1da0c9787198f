"""The "verify" area of `operations`: an examination that a caller drives a short step at a time."""

from collections.abc import Generator
from itertools import count

from soulchain.base.errors import UserError
from soulchain.features.verify import audit
from soulchain.features.verify.api import Verdict
from soulchain.features.verify.subject import Subject
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.recovery import AWAITED

TURN_S = 0.05
STEPS_PER_TURN = 2048
RUNS_MAX = 4
PAUSE_S = 0.05
PAUSES_MAX = 120

_STOP_FIRST = 'Only a store that is closed can be salvaged. Stop the node, and run "soulchain verify --repair".'

Run = Generator[float | None, None, Verdict]
"""Yields how long the caller should pause, if at all."""


class VerifyService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._runs: dict[int, Run] = {}
        self._numbers = count(1)

    def begin(self, is_repair: bool, is_alone: bool, is_node_running: bool) -> int:
        if len(self._runs) >= RUNS_MAX:
            self._runs.pop(next(iter(self._runs))).close()  # its caller has most likely gone
        number = next(self._numbers)
        self._runs[number] = self._repair(is_alone, is_node_running) if is_repair else self._examine(is_node_running)
        return number

    def advance(self, number: int) -> Verdict | float:
        """The verdict, or how long to pause before asking again."""
        if (run := self._runs.pop(number, None)) is None:
            raise UserError("Too many checks were running at once. Try again.")
        until_s, pause_s = self._core.world.steady_s() + TURN_S, None
        try:
            for _ in range(STEPS_PER_TURN):
                if (pause_s := next(run)) or self._core.world.steady_s() > until_s:
                    break
        except StopIteration as stop:
            verdict: Verdict = stop.value
            return verdict
        self._runs[number] = run
        return pause_s or 0.0

    def _examine(self, is_node_running: bool, repairer: SyncCore | None = None) -> Generator[None, None, Verdict]:
        core = self._core
        return audit.examine(Subject(core.database, core.replica.keys, core.world, is_node_running), repairer)

    def _repair(self, is_alone: bool, is_node_running: bool) -> Run:
        core = self._core
        before = yield from self._examine(is_node_running, core)
        if audit.needs_salvage(before):
            return audit.combined([], before, [_STOP_FIRST], is_awaiting=False)
        notices = audit.conclude_repair(core, is_alone=is_alone)
        if not before.faults:
            return before
        yield from self._settle()
        after = yield from self._examine(is_node_running)
        return audit.combined([before], after, notices, is_awaiting=bool(core.store.marked(AWAITED)))

    def _settle(self) -> Generator[float | None]:
        """Let the mirror act on the mends, and a connected device send what it has."""
        core, pauses = self._core, 0
        while pauses < PAUSES_MAX:
            if core.next_due_s <= core.world.steady_s():
                core.work()
                yield None
            elif core.is_settled and not (core.peers.open and core.store.marked(AWAITED)):
                return
            else:
                pauses += 1
                yield PAUSE_S
