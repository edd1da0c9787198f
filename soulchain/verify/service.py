"""The "verify" area of `operations`: an examination that a caller drives a short step at a time."""

from collections.abc import Generator
from itertools import count

from soulchain.errors import UserError
from soulchain.folder.recovery import AWAITED
from soulchain.node.engine import Engine
from soulchain.verify import audit
from soulchain.verify.report import Verdict
from soulchain.verify.subject import Subject

TURN_S = 0.05
STEPS_PER_TURN = 2048
RUNS_MAX = 4
PAUSE_S = 0.05
PAUSES_MAX = 120

_STOP_FIRST = 'Only a store that is closed can be salvaged. Stop the node, and run "soulchain verify --repair".'

Run = Generator[float | None, None, Verdict]
"""Yields how long the caller should pause, if at all."""


class VerifyService:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._runs: dict[int, Run] = {}
        self._numbers = count(1)

    def begin(self, is_repair: bool, is_alone: bool, is_serving: bool) -> int:
        if len(self._runs) >= RUNS_MAX:
            self._runs.pop(next(iter(self._runs))).close()  # its caller has most likely gone
        number = next(self._numbers)
        self._runs[number] = self._repair(is_alone, is_serving) if is_repair else self._examine(is_serving)
        return number

    def advance(self, number: int) -> Verdict | float:
        """The verdict, or how long to pause before asking again."""
        if (run := self._runs.pop(number, None)) is None:
            raise UserError("Too many checks were running at once. Try again.")
        until_s, pause_s = self._engine.world.steady_s() + TURN_S, None
        try:
            for _ in range(STEPS_PER_TURN):
                if (pause_s := next(run)) or self._engine.world.steady_s() > until_s:
                    break
        except StopIteration as stop:
            verdict: Verdict = stop.value
            return verdict
        self._runs[number] = run
        return pause_s or 0.0

    def _examine(self, is_serving: bool, mender: Engine | None = None) -> Generator[None, None, Verdict]:
        engine = self._engine
        return audit.examine(Subject(engine.database, engine.replica.keys, engine.world, is_serving), mender)

    def _repair(self, is_alone: bool, is_serving: bool) -> Run:
        engine = self._engine
        before = yield from self._examine(is_serving, engine)
        if audit.needs_salvage(before):
            return audit.combined([], before, [_STOP_FIRST], is_awaiting=False)
        notices = audit.conclude_repair(engine, is_alone=is_alone)
        if not before.faults:
            return before
        yield from self._settle()
        after = yield from self._examine(is_serving)
        return audit.combined([before], after, notices, is_awaiting=bool(engine.store.marked(AWAITED)))

    def _settle(self) -> Generator[float | None]:
        """Let the mirror act on the mends, and a connected device send what it has."""
        engine, pauses = self._engine, 0
        while pauses < PAUSES_MAX:
            if engine.next_due_s <= engine.world.steady_s():
                engine.work()
                yield None
            elif engine.is_settled and not (engine.peers.open and engine.store.marked(AWAITED)):
                return
            else:
                pauses += 1
                yield PAUSE_S
