"""A simulated device: a folder, a store and a clock that last, and a node that can stop at any step."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from random import Random

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import check_folder_name, folder_of, inner_of, is_under
from soulchain.base.world import World
from soulchain.node.assembly import assemble
from soulchain.sync.attaching import has_history
from soulchain.sync.folder import marker
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.store.secrets import Secrets
from soulchain.testing.base_device import BaseDevice
from soulchain.testing.disk import MemoryDisk
from soulchain.testing.folder import FileSystem, Folder
from soulchain.testing.process import Process, Steps
from soulchain.testing.store import MemoryDatabase, MemoryStore
from soulchain.testing.timeline import Timeline

EPOCH_NS = 1_772_442_000_123_000_000  # 2 March 2026, 09:00 UTC


@dataclass(frozen=True, repr=False)
class Backup:
    """All that is on a device at one moment, its key included."""

    secrets: Secrets
    store: bytes
    files: dict[str, bytes]
    part_files: dict[bytes, bytes]


@dataclass(eq=False)
class _Interruption:
    action: Callable[[], object]
    steps_left: int
    among: Collection[str] | None


class SimulatedDevice(BaseDevice):
    """Made by `Simulation.add`."""

    def __init__(self, name: str, secrets: Secrets, system: FileSystem, timeline: Timeline, chance: Random) -> None:
        super().__init__(name, timeline)
        self.is_watching = True
        """While it is not, the node learns of a save only when it scans."""
        self.folder = Folder(system, self._clock_ns)
        self.store = MemoryStore(name)
        self._secrets = secrets
        self._chance = chance
        self._interruptions: list[_Interruption] = []
        self.folder.volume.on_change.append(self._watch)

    @property
    def is_settled(self) -> bool:
        """Whether its node has nothing to do now, and is not waiting for a store or folder that is back already."""
        if not self.process:
            return True
        core = self.process.assembly.require_member()
        is_halted = any(mirror.halt for mirror in core.mounts) and not self.folder.is_unplugged
        is_paused = core.store_problem and not self.store.is_full
        return self.process.is_settled and not (is_halted or is_paused)

    def lose_power(self) -> None:
        """Kill the node, lose some of what is not flushed, and tell no peer."""
        self._end("goes down", has_power=False)
        self.timeline.note(self.name, "loses power")
        self.store.lose_power(self._chance)
        self.folder.volume.lose_power(self._chance)

    def interrupt(self, action: Callable[[], object], *, after: int = 0, among: Collection[str] | None = None) -> None:
        """Let `after` steps of the node pass, and call `action` before the next. It may crash it, or use the folder.

        A step is a method of `folder.disk.Disk`, "commit", "committed", "write part", "flush parts" or "erase part".
        `among` names those that count.
        """
        self._interruptions.append(_Interruption(action, after, among))

    def cancel_interruptions(self) -> None:
        self._interruptions.clear()

    def backup(self) -> Backup:
        files = {name: inode.content for name, inode in self.folder.volume.inodes.items()}
        return Backup(self._secrets, self.store.image(), files, dict(self.store.part_files))

    def restore(self, backup: Backup) -> None:
        """Put back the store and the folder, as new files with new times, and start."""
        self.lose_power()
        self.timeline.note(self.name, "is restored from a backup")
        self._secrets = backup.secrets
        self.store.load(backup.store)
        self.store.part_files = dict(backup.part_files)
        for name in list(self.folder.volume.inodes):
            self.folder.delete(name)
        for name, content in backup.files.items():
            self.folder.write(name, content)
        self.start()

    def enrol(self, phase: marker.Phase | None) -> None:
        """Do what `init` or `join` does. Without a phase the device is headless."""
        self.start()
        assert self.process, "nothing can interrupt a device that is still being made"
        core, disk = self.process.assembly.require_member(), self.process.disk
        core.roster.set_own_name(self.name)
        if phase:
            marker.attach(core.local_state, core.replica.keys.access, disk, f"/{self.name}".encode(), phase)
        self.process.mirror_folders()

    def add_folder(self, name: str, *, is_mirrored: bool = True) -> None:
        """Give the soul a further folder, if it lacks it, and mirror it here. Its files are `NAME://PATH`."""
        if not (process := self.process):
            raise UserError(f"The node of {self.name} is not running. Start it first.")
        check_folder_name(name)
        core, disk, place = process.assembly.require_member(), process.disk_of(name), f"/{self.name}-{name}".encode()
        holds_files = any(folder_of(path) == name for path in self.folder.files())
        phase: marker.Phase = "mirroring" if not holds_files else "adopting" if has_history(core) else "waiting"

        def add() -> None:
            if is_mirrored:
                core.mount(marker.attach(core.local_state, core.access, disk, place, phase, name), disk)
            if name not in core.folders.origins():
                core.folders.put(name, "")

        process.run(add)

    def _new_process(self) -> Process:
        world = World(lambda: self.timeline.now_s, self._clock_ns, Random(self._chance.getrandbits(64)).randbytes)
        steps = Steps(self._step)
        assembly = assemble(MemoryDatabase(self.store, steps.take), self._secrets, world, "simulated")
        assembly.start_running()
        process = Process(self.timeline, assembly, partial(MemoryDisk, self.folder, steps.take))
        process.on_end.append(lambda has_power: steps.end())
        return process

    def _release_store(self, process: Process) -> None:
        self.store.connection.rollback()

    def _step(self, operation: str) -> None:
        for interruption in self._interruptions[:]:
            if interruption in self._interruptions and (interruption.among is None or operation in interruption.among):
                interruption.steps_left -= 1
                if interruption.steps_left < 0:
                    self._interruptions.remove(interruption)
                    self.timeline.note(self.name, f'is interrupted at "{operation}"')
                    interruption.action()

    def _watch(self, path: str) -> None:
        if self.process and self.is_watching and not is_under(inner_of(path), MARKER):
            self.process.hint(path)

    def _clock_ns(self) -> int:
        return max(0, EPOCH_NS + round(self.timeline.now_s * 1e9) + round(self.clock_offset_s * 1e9))
