"""The `house` fixture: a simulation of devices with real folders and stores, which are apart until they `meet`."""

from contextlib import ExitStack
from itertools import combinations

from simulations.processes import Folder
from soulchain import Soul
from soulchain.testing import OnDiskDevice, Simulation


class Device(OnDiskDevice, Folder):
    def __init__(self, house, name, folder=None):
        Folder.__init__(self, folder or house.root / name / "soul")
        OnDiskDevice.__init__(self, name, house.root / name / "home", self.folder, house.simulation.timeline)
        self.house = house
        house.simulation.include(self)
        house.callback(self.stop)

    @property
    def core(self):
        return self.process and self.process.core

    @property
    def assembly(self):
        return self.process.assembly

    @property
    def disk(self):
        return self.process.disk

    @property
    def record_count(self):
        return len(self.core.store.ids)

    def stop(self, *, cleanly=True):
        self.house.part(self)
        super().stop() if cleanly else self.crash()

    def problems(self):
        return {problem.path: problem.message for problem in self.soul.status().problems}


class Household(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root, self.token = root, None
        self.simulation = Simulation()
        self.devices = self.simulation.on_disk

    @property
    def now_s(self):
        return self.simulation.now_s

    @now_s.setter
    def now_s(self, now_s):
        self.simulation.timeline.now_s = now_s

    def add(self, name, files=None, *, folder=None, is_headless=False):
        """The first device creates the soul, and the others join it."""
        device = Device(self, name, folder)
        device.write_all(files or {})
        home = self.root / name / "home"
        if self.token:
            Soul.join(self.token, None if is_headless else device.folder, home=home, device=name).close()
        else:
            with Soul.init(device.folder, home=home, device=name) as soul:
                self.token = soul.token()
        device.start()
        return device

    def add_keeper(self, credential):
        Soul.join(credential, home=self.root / "keeper" / "home").close()
        (keeper := Device(self, "keeper")).start()
        return keeper

    def pair(self, files):
        """A laptop and a server that have shared these files, and are now apart."""
        laptop, server = self.add("laptop", files), self.add("server")
        self.meet(laptop, server)
        return laptop, server

    def connect(self, *devices):
        for one, other in combinations(devices, 2):
            link = self.simulation.connect(one, other)
            link.is_strict = True
            link.mend()
            link.dial(one)

    def part(self, *devices):
        for link in self.simulation.links:
            if set(link.devices) & set(devices):
                link.cut()

    def meet(self, *devices):
        """The devices scan, connect, sync and part. Returns the tree of the first."""
        self.settle()
        self.connect(*devices)
        self.settle()
        self.part(*devices)
        self.now_s += 60
        return devices[0].tree()

    def settle(self):
        for device in self.devices:
            device.scan()
        self._wake()
        self.simulation.settle()

    def run_for(self, seconds):
        """Time passes with no scan, as if no file event came."""
        self._wake()
        self.simulation.run(seconds)

    def _wake(self):
        """A test may have called a core directly, and left it work."""
        for device in self.devices:
            if device.process:
                device.process.wake()
