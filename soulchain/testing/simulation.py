"""One soul on any number of simulated devices. The seed decides all that is left to chance."""

from collections.abc import Collection, Mapping
from random import Random

from soulchain.sync.store.secrets import Secrets
from soulchain.testing.base_device import BaseDevice
from soulchain.testing.device import SimulatedDevice
from soulchain.testing.folder import FileSystem
from soulchain.testing.links import Link, Tap
from soulchain.testing.on_disk import OnDiskDevice
from soulchain.testing.timeline import Timeline
from soulchain_protocol.keys import KEY_BYTES
from soulchain_protocol.token import Token

SETTLE_PATIENCE_S = 300.0
SETTLE_CHECK_S = 0.05
LIVE_STEP_S = 1.0
LIVE_SKIP_S_MAX = 3600.0

Devices = Collection[SimulatedDevice]


class NotSettledError(AssertionError):
    """The devices are still busy, long after the last change."""


class Simulation:
    """Time passes only inside `run`, `skip`, `live` and `settle`, and while a `Soul` waits for the companion."""

    def __init__(self, seed: int = 0) -> None:
        self.devices: list[SimulatedDevice] = []
        self.on_disk: list[OnDiskDevice] = []
        self.links: list[Link] = []
        self.taps: list[Tap] = []
        self.timeline = Timeline()
        self._chance = Random(seed)
        self._token = Token.draw(self._chance.randbytes)

    @property
    def now_s(self) -> float:
        return self.timeline.now_s

    @property
    def trace(self) -> list[str]:
        """All that has happened, a line for each event."""
        return self.timeline.trace

    def add(
        self,
        name: str,
        files: Mapping[str, str | bytes] | None = None,
        *,
        peers: Devices | None = None,
        is_headless: bool = False,
        file_system: FileSystem | None = None,
    ) -> SimulatedDevice:
        """The first device creates the soul from its `files`, and later ones join. Without `peers` it reaches all."""
        if is_headless and files:
            raise ValueError(f"{name} is headless, so it has no folder for files. Write them through its `soul`.")
        is_joining_with_files = bool(files and self.devices)
        device = self._make(name, file_system or FileSystem(), peers)
        for path, content in (files or {}).items():
            device.folder.write(path, content)
        device.enrol(None if is_headless else "waiting" if is_joining_with_files else "mirroring")
        return device

    def clone(self, original: SimulatedDevice, name: str, *, peers: Devices | None = None) -> SimulatedDevice:
        """Copy a whole device, its key included, as one does a virtual machine."""
        device = self._make(name, original.folder.volume.system, peers)
        device.restore(original.backup())
        return device

    def include(self, device: OnDiskDevice) -> None:
        """Run a device that has a real folder and store, and a soul of its own. It reaches those that you `connect`."""
        self.on_disk.append(device)

    def connect(self, a: BaseDevice, b: BaseDevice) -> Link:
        """The link between two devices, which is made if there is none."""
        if a is b:
            raise ValueError(f"{a.name} cannot be linked to itself. Name two devices.")
        if link := next((link for link in self.links if a in link.devices and b in link.devices), None):
            return link
        self.links.append(link := Link(a, b, self.timeline, self._branch_chance()))
        link.taps = self.taps
        return link

    def partition(self, *side: BaseDevice, is_silent: bool = False) -> None:
        """Cut every link between these devices and the rest."""
        self.timeline.note("network", f"cuts off {', '.join(each.name for each in side)}{' silently' * is_silent}")
        for link in self.links:
            if (link.devices[0] in side) != (link.devices[1] in side):
                link.cut(is_silent=is_silent)

    def heal(self) -> None:
        """Restore every link."""
        self.timeline.note("network", "heals")
        for link in self.links:
            if link.is_cut:
                link.mend()

    def run(self, seconds: float) -> None:
        end_s = self.now_s + seconds
        while self.timeline.next_s <= end_s:
            self.timeline.step()
        self.timeline.now_s = end_s

    def skip(self, seconds: float) -> None:
        """Let idle time pass at no cost. Whatever falls due meanwhile, such as a ping, happens once, at the end."""
        self.timeline.note("network", f"skips {seconds:.0f} s")
        self.timeline.now_s += seconds
        self.run(0)

    def live(self, seconds: float) -> None:
        """As `run`, but fast enough for years: it skips from one waking of a companion to the next."""
        end_s = self.now_s + seconds
        while self.now_s < end_s:
            self.run(min(LIVE_STEP_S, end_s - self.now_s))
            next_s = min(end_s, self.now_s + LIVE_SKIP_S_MAX, *self.timeline.appointments.values())
            if next_s > self.now_s + LIVE_STEP_S and not (self._busy() or self._is_electing()):
                self.timeline.now_s = next_s

    def settle(self) -> None:
        """Run until each running device has caught up with its folder, and with all that it can reach."""
        deadline_s = self.now_s + SETTLE_PATIENCE_S
        while busy := self._busy():
            if self.now_s > deadline_s:
                raise NotSettledError(f"After {SETTLE_PATIENCE_S:.0f} s these are still busy: {busy}")
            self.run(max(SETTLE_CHECK_S, min(self.timeline.next_s, deadline_s) - self.now_s))

    def _busy(self) -> list[object]:
        devices = [device for device in (*self.devices, *self.on_disk) if not device.is_settled]
        return [*devices, *(link for link in self.links if not link.is_settled)]

    def _is_electing(self) -> bool:
        return any(each.process and each.process.assembly.require_member().leases.is_undecided for each in self.devices)

    def _make(self, name: str, system: FileSystem, peers: Devices | None) -> SimulatedDevice:
        secrets = Secrets(self._token, self._chance.randbytes(KEY_BYTES))
        device = SimulatedDevice(name, secrets, system, self.timeline, self._branch_chance())
        for peer in self.devices if peers is None else peers:
            self.connect(peer, device)
        self.devices.append(device)
        return device

    def _branch_chance(self) -> Random:
        return Random(self._chance.getrandbits(64))
