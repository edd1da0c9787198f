"""Checking and repairing a store that is open. A repair may concern any part of the core."""

from collections.abc import Callable

from soulchain.base.jobs import Job, Sleep
from soulchain.features.verify import api, audit
from soulchain.features.verify.api import Verdict
from soulchain.features.verify.subject import Subject
from soulchain.rpc.router import Route, route
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.recovery import AWAITED

PAUSE_S = 0.05
PAUSES_MAX = 120

_STOP_FIRST = 'Only a store that is closed can be salvaged. Stop the node, and run "soulchain verify --repair".'


class VerifyService:
    def __init__(self, core: SyncCore, is_running: Callable[[], bool]) -> None:
        self._core = core
        self._is_running = is_running

    def routes(self) -> list[Route]:
        return [route(api.Verify).to(self.verify)]

    def verify(self, is_repair: bool, is_alone: bool) -> Job[Verdict]:
        return self._repair(is_alone) if is_repair else self._examine()

    def _examine(self, repairer: SyncCore | None = None) -> Job[Verdict]:
        core = self._core
        return audit.examine(Subject(core.database, core.replica.keys, core.world, self._is_running()), repairer)

    def _repair(self, is_alone: bool) -> Job[Verdict]:
        core = self._core
        before = yield from self._examine(core)
        if audit.needs_salvage(before):
            return audit.combined([], before, [_STOP_FIRST], is_awaiting=False)
        notices = audit.conclude_repair(core, is_alone=is_alone)
        if not before.faults:
            return before
        yield from self._settle()
        after = yield from self._examine()
        return audit.combined([before], after, notices, is_awaiting=bool(core.store.marked(AWAITED)))

    def _settle(self) -> Job[None]:
        """Let the mirror act on the repairs, and a connected device send what it has."""
        core, pauses = self._core, 0
        while pauses < PAUSES_MAX:
            if core.next_due_s <= core.world.steady_s():
                core.work()
                yield None
            elif core.is_settled and not (core.peers.open and core.store.marked(AWAITED)):
                return
            else:
                pauses += 1
                yield Sleep(PAUSE_S)
