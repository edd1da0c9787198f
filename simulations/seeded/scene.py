"""What the features of one run share: its devices, its chance, and the model of what was written."""

from collections import Counter
from collections.abc import Callable, Mapping
from random import Random

from simulations.seeded.contents import BYSTANDER, FURTHER_FOLDERS
from simulations.seeded.model import Model
from simulations.seeded.users import Users
from soulchain.base.soul_paths import MAIN, join
from soulchain.testing import FileSystem, SimulatedDevice, Simulation

CROWD_SHARE = 0.004
DEVICES_MAX = 50
MESH_PEERS_MAX = 3

Action = Callable[[], object]


class BrokenPromiseError(AssertionError):
    def __init__(self, promise: str, detail: str) -> None:
        super().__init__(f"{promise}: {detail}")


class Scene:
    def __init__(self, seed: int) -> None:
        self.chance = Random(seed)
        self.simulation = Simulation(self.chance.getrandbits(64))
        self.devices = self.simulation.devices
        self.model = Model(self.simulation)
        self.tally = Counter[str]()
        self.action_count = 0
        self.shape = self.chance.choice(["star", "line", "mesh"])
        self.folders = MAIN, *FURTHER_FOLDERS[: Random(f"folders of {seed}").choice([0, 0, 0, 1, 1, 2])]
        self.headless: set[SimulatedDevice] = set()
        self.restores = Counter[SimulatedDevice]()
        self.users = Users(self)

    def populate(self) -> None:
        is_crowd = self.chance.random() < CROWD_SHARE
        count = self.chance.randint(7, DEVICES_MAX) if is_crowd else self.chance.choice([2, 2, 2, 2, 3, 3, 3, 4, 4, 6])
        self.simulation.timeline.note("network", f"is a {self.shape} of {count}")
        first = self.add_device()
        for folder in self.folders:
            first.soul.write(join(folder, BYSTANDER), "Nobody touches this, so no deletion takes all files.\n")
        for _ in range(count - 1):
            self.add_device()

    def add_device(
        self, files: Mapping[str, bytes] | None = None, peers: list[SimulatedDevice] | None = None
    ) -> SimulatedDevice:
        odds = self.chance.random
        system = FileSystem(
            ignores_case=odds() < 0.2 and not files,
            can_exchange=odds() < 0.75,
            tells_writers=odds() < 0.95,
            tick_ns=10**9 if odds() < 0.15 else 10**6,
        )
        is_headless = not files and len(self.devices) != 1 and odds() < 0.15
        name, peers = self.next_name(), peers or self.next_peers()
        self.simulation.timeline.note(name, f"joins {peers} {'headless' if is_headless else system}")
        device = self.simulation.add(name, files, peers=peers, is_headless=is_headless, file_system=system)
        if is_headless:
            self.headless.add(device)
        for folder in self.folders[1:]:
            device.add_folder(folder, is_mirrored=not is_headless)
        self.model.follow(device)
        return device

    def next_name(self) -> str:
        return f"d{len(self.devices)}"

    def next_peers(self) -> list[SimulatedDevice]:
        if self.shape == "mesh":
            return self.chance.sample(self.devices, min(len(self.devices), MESH_PEERS_MAX))
        return self.devices[:1] if self.shape == "star" else self.devices[-1:]

    def any_device(self) -> SimulatedDevice:
        return self.chance.choice(self.devices)

    def any_folder_device(self) -> SimulatedDevice:
        return self.chance.choice([device for device in self.devices if device not in self.headless])

    def claim(self, device: SimulatedDevice) -> bool:
        """Whether its node can serve the API now. If so, nothing will interrupt the call."""
        if can_serve := device.is_running and not device.store.is_full:
            device.cancel_interruptions()
        return can_serve

    def did(self, device: SimulatedDevice | None, what: str, detail: object = "") -> None:
        """Put it in the trace, and count it for the summary."""
        self.tally[what] += 1
        self.simulation.timeline.note(device.name if device else "network", f"* {what} {detail}".rstrip())


class Feature:
    """One part of the product under test: what can happen to it, and what must hold. `run.FEATURES` lists them."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.simulation = scene.simulation
        self.chance = scene.chance
        self.model = scene.model
        self.users = scene.users

    def actions(self) -> dict[Action, float]:
        """Each with its weight. An action that does not fit the moment does nothing."""
        return {}

    def heal(self) -> None:
        """End whatever trouble the actions have started."""

    def check(self) -> None:
        """All has healed and settled. Raises `BrokenPromiseError`."""
