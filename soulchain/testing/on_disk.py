"""A device of a simulation whose folder and store are real, for what only a real disk shows: links, modes, damage.

Its network and timers are simulated. Its time of day is the real one, because the system stamps its files with that,
and its randomness is real, because its keys are. So a seed does not repeat its runs.
"""

import time
from pathlib import Path

from soulchain.base.soul_paths import MAIN
from soulchain.base.world import World
from soulchain.node.assembly import assemble
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import attachments
from soulchain.sync.home import Home
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import load_any_secrets
from soulchain.testing.base_device import BaseDevice
from soulchain.testing.process import Process
from soulchain.testing.timeline import Timeline


class OnDiskDevice(BaseDevice):
    """Runs what `Soul.init` or `Soul.join` has set up in `home`, be it a keeper. Nothing watches its folder."""

    def __init__(self, name: str, home: Path, folder: Path, timeline: Timeline) -> None:
        super().__init__(name, timeline)
        self.home = Home.find(root=home)
        self.folder = folder

    @property
    def is_settled(self) -> bool:
        """Whether its node has nothing to do now, not even in the background."""
        return not self.process or (self.process.is_settled and self.process.core.next_due_s > self.timeline.now_s)

    def scan(self) -> None:
        """Have the node look for changes in its folders."""
        if process := self.process:
            process.run(process.core.mounts.scan)

    def _new_process(self) -> Process:
        world = World(lambda: self.timeline.now_s, lambda: time.time_ns() + round(self.clock_offset_s * 1e9))
        secrets = load_any_secrets(self.home.secrets, str)
        assembly = assemble(Database.open(self.home.store), secrets, world, "default")
        attached = attachments(assembly.core.local_state)
        return Process(
            self.timeline, assembly, lambda name: LocalDisk(self.folder if name == MAIN else attached[name].directory)
        )

    def _release_store(self, process: Process) -> None:
        process.core.database.close()
