"""Devices in one process, with real folders and stores. The test carries their bytes and moves their steady clock."""

import time
from contextlib import ExitStack
from itertools import combinations

from simulations.processes import Folder
from soulchain import Soul
from soulchain.base.jobs import finish
from soulchain.base.world import World
from soulchain.node.assembly import assemble
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.home import Home
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import load_any_secrets

STEP_S = 0.05


class Device(Folder):
    def __init__(self, house, name, folder=None):
        super().__init__(folder or house.root / name / "soul")
        self.house, self.name = house, name
        self.home = Home.find(root=house.root / name / "home")
        self.clock_offset_s = 0
        self.events = []
        self.core = None

    def start(self):
        world = World(lambda: self.house.now_s, lambda: time.time_ns() + self.clock_offset_s * 10**9)
        secrets = load_any_secrets(self.home.secrets, str)
        self.assembly = assemble(Database.open(self.home.store), secrets, world, "default")
        self.core = self.assembly.core
        self.core.events.connect(self.events.append)
        if self.assembly.member:
            self.disk = LocalDisk(self.folder)
            self.core.mirror_to(self.disk)
        self.soul = Soul(self)

    def call(self, request, progress=None):
        return finish(self.assembly.answer(request))

    def stop(self, *, cleanly=True):
        if self.core:
            self.house.part(self)
            (self.core if cleanly else self.core.database).close()
            self.core = None

    def scan(self):
        if self.core.mirror:
            self.core.mirror.scan()

    def problems(self):
        return {problem.path: problem.message for problem in self.soul.status().problems}

    @property
    def record_count(self):
        return len(self.core.store.ids)


class Household(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root, self.now_s, self.token = root, 0.0, None
        self.devices, self._links = [], []

    def add(self, name, files=None, *, folder=None, is_headless=False):
        """The first device founds the soul, and the others join it."""
        device = Device(self, name, folder)
        device.write_all(files or {})
        home = self.root / name / "home"
        if self.token:
            Soul.join(self.token, None if is_headless else device.folder, home=home, device=name).close()
        else:
            with Soul.init(device.folder, home=home, device=name) as soul:
                self.token = soul.token()
        device.start()
        self.callback(device.stop)
        self.devices.append(device)
        return device

    def pair(self, files):
        """A laptop and a server that have shared these files, and are now apart."""
        laptop, server = self.add("laptop", files), self.add("server")
        self.meet(laptop, server)
        return laptop, server

    def connect(self, *devices):
        for one, other in combinations(devices, 2):
            ends = [(each, each.core.peers.connect(lambda: None, is_initiator=each is one)) for each in (one, other)]
            self._links.append(ends)

    def part(self, *devices):
        for ends in [ends for ends in self._links if any(device in devices for device, _ in ends)]:
            self._links.remove(ends)
            for device, connection in ends:
                device.core.peers.disconnect(connection)

    def meet(self, *devices):
        """The devices scan, connect, sync and part. Returns the tree of the first."""
        self.settle()
        self.connect(*devices)
        self.settle()
        self.part(*devices)
        self.now_s += 60
        return devices[0].tree()

    def settle(self):
        for device in self._running():
            device.scan()
        deadline_s = time.monotonic() + 60
        while self.step() or not all(device.core.is_settled for device in self._running()):
            assert time.monotonic() < deadline_s, "the devices do not come to rest"

    def run_for(self, seconds):
        """Time passes with no scan, as if no file event came."""
        until_s = self.now_s + seconds
        while self.now_s < until_s:
            self.step()

    def step(self):
        """Each device takes a turn and all bytes are delivered. Time moves only when nothing else does."""
        is_busy = False
        for device in self._running():
            if device.core.next_due_s <= self.now_s:
                device.core.work()
                is_busy = True
        is_busy |= self.deliver()
        if not is_busy:
            self.now_s += STEP_S
            time.sleep(0.001)  # the disk's own clock must move too
        return is_busy

    def deliver(self):
        has_moved = False
        for ends in self._links:
            for (_, source), (device, connection) in (ends, ends[::-1]):
                if data := source.session.drain():
                    device.core.peers.receive(connection, data)
                    has_moved = True
        return has_moved

    def _running(self):
        return [device for device in self.devices if device.core]
