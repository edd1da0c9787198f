"""One run of a node on a simulated device, from its start to its stop or crash.

A crash can come in the middle of a call into the core. From then on the run's next step raises `Killed`, so nothing
that unwinds can touch the disk or the store.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from soulchain.base.soul_paths import MAIN
from soulchain.node.assembly import Assembly
from soulchain.sync.folder.disk import Disk
from soulchain.testing.timeline import Alarm, Timeline

TURN_S = 0.002
"""How long after its cause the core's next turn comes."""


class Killed(BaseException):
    """No handler in the core may take this for an error."""


_UNTIL_KILLED = suppress(Killed)


class Steps:
    """The simulated disk and store of one run call `take` before each operation, and `on_step` may end the run."""

    def __init__(self, on_step: Callable[[str], None]) -> None:
        self._on_step = on_step
        self._is_over = False

    def end(self) -> None:
        self._is_over = True

    def take(self, operation: str) -> None:
        if self._is_over and isinstance(sys.exception(), GeneratorExit):
            # The collector is closing a generator of this run. It takes only this exception as a clean end.
            raise GeneratorExit
        if not self._is_over:
            self._on_step(operation)
        if self._is_over:
            raise Killed


class Process:
    def __init__(self, timeline: Timeline, assembly: Assembly, disk_of: Callable[[str], Disk]) -> None:
        self.assembly = assembly
        self.core = assembly.core
        self.disk_of = cache(disk_of)
        """By the folder's name."""
        self.is_alive = True
        self.on_end: list[Callable[[bool], None]] = []
        """Told whether the system is still there to close this run's connections."""
        self._timeline = timeline
        self._hints: dict[str, None] = {}
        self._turn = Alarm(timeline, lambda: self.run(self._work))

    @property
    def disk(self) -> Disk:
        return self.disk_of(MAIN)

    @property
    def is_settled(self) -> bool:
        return not self._hints and self.core.is_settled

    def run(self, action: Callable[[], object]) -> None:
        """Call into the core, unless this run is over, and give it a turn when it next wants one."""
        if self.is_alive:
            with _UNTIL_KILLED:
                action()
        self.wake()

    def wake(self) -> None:
        """Give the core a turn when it next wants one."""
        if self.is_alive:
            soon_s = self._timeline.now_s + TURN_S
            self._turn.set(soon_s if self._hints else max(soon_s, self.core.next_due_s))

    def mirror_folders(self) -> None:
        """Begin to mirror the attached folders."""
        if member := self.assembly.member:
            self.run(lambda: member.mount_all(lambda attachment: self.disk_of(attachment.name)))
        else:
            self.run(lambda: None)

    def hint(self, path: str) -> None:
        self._hints[path] = None
        self._turn.set(self._timeline.now_s + TURN_S)

    def end(self, *, has_power: bool) -> None:
        self.is_alive = False
        for tell in self.on_end:
            tell(has_power)

    def _work(self) -> None:
        hints, self._hints = self._hints, {}
        for path in hints:
            self.core.mounts.hint(path)
        self.core.work()
