"""One run of a node on a simulated device, from its start to its stop or crash.

A crash can come in the middle of a call into the engine. From then on the run's next step raises `Killed`, so nothing
that unwinds can touch the disk or the store.
"""

import sys
from collections.abc import Callable
from contextlib import suppress

from soulchain.base.events import Emit
from soulchain.base.world import World
from soulchain.node.assembly import assemble
from soulchain.sync.store.secrets import Secrets
from soulchain.testing.disk import MemoryDisk
from soulchain.testing.folder import Folder
from soulchain.testing.store import MemoryDatabase, MemoryStore
from soulchain.testing.timeline import Alarm, Timeline

TURN_S = 0.002
"""How long after its cause the engine's next turn comes."""


class Killed(BaseException):
    """No handler in the engine may take this for an error."""


class Process:
    def __init__(
        self,
        timeline: Timeline,
        world: World,
        secrets: Secrets,
        store: MemoryStore,
        folder: Folder,
        on_step: Callable[[str], None],
        emit: Emit,
    ) -> None:
        self.is_alive = True
        self.on_end: list[Callable[[bool], None]] = []
        """Told whether the system is still there to close this run's connections."""
        self._timeline = timeline
        self._on_step = on_step
        self._hints: dict[str, None] = {}
        self._turn = Alarm(timeline, lambda: self.run(self._work))
        self.disk = MemoryDisk(folder, self._step)
        self.assembly = assemble(MemoryDatabase(store, self._step), secrets, world, "simulated")
        self.core = self.assembly.require_member()
        self.core.events.connect(emit)
        self.assembly.start_running()

    @property
    def is_settled(self) -> bool:
        return not self._hints and self.core.is_settled

    def run(self, action: Callable[[], object]) -> None:
        """Call into the engine, unless this run is over, and give it a turn when it next wants one."""
        if self.is_alive:
            with suppress(Killed):
                action()
        if self.is_alive:
            soon_s = self._timeline.now_s + TURN_S
            self._turn.set(soon_s if self._hints else max(soon_s, self.core.next_due_s))

    def hint(self, path: str) -> None:
        self._hints[path] = None
        self._turn.set(self._timeline.now_s + TURN_S)

    def end(self, *, has_power: bool) -> None:
        self.is_alive = False
        for tell in self.on_end:
            tell(has_power)

    def _work(self) -> None:
        hints, self._hints = self._hints, {}
        if mirror := self.core.mirror:
            for path in hints:
                mirror.hint(path)
        self.core.work()

    def _step(self, operation: str) -> None:
        if isinstance(sys.exception(), GeneratorExit) and not self.is_alive:
            # The collector is closing a generator of this run. It takes only this exception as a clean end.
            raise GeneratorExit
        if self.is_alive:
            self._on_step(operation)
        if not self.is_alive:
            raise Killed
