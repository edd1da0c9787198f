"""What goes wrong around a node: its network, its process, its power, its clock and its disks."""

from functools import partial

from simulations.seeded.scene import Action, BrokenPromiseError, Feature
from soulchain.testing import SimulatedDevice

YEAR_S = 365 * 24 * 3600
PART_STEPS = "write part", "flush parts", "erase part"
DURABLE_STEPS = "stage", "flush", "commit", "committed", "exchange", "move", "remove", *PART_STEPS


class Mishaps(Feature):
    def actions(self) -> dict[Action, float]:
        return {
            self.partition: 4,
            self.end_partitions: 2,
            self.drop_a_connection: 2,
            self.change_a_link: 3,
            self.go_down: 2,
            self.go_down_between_steps: 8,
            self.recover: 6,
            self.set_a_clock: 2,
            self.hinder_a_device: 2,
            self.unplug_a_disk: 1.5,
        }

    def heal(self) -> None:
        self.simulation.heal()
        for device in self.scene.devices:
            self._repair(device)

    def partition(self) -> None:
        devices = self.scene.devices
        self.scene.did(None, "partition")
        side = self.chance.sample(devices, self.chance.randrange(1, len(devices)))
        self.simulation.partition(*side, is_silent=self.chance.random() < 0.3)

    def end_partitions(self) -> None:
        self.simulation.heal()

    def drop_a_connection(self) -> None:
        link, is_silent = self.chance.choice(self.simulation.links), self.chance.random() < 0.3
        self.scene.did(None, "dropped connection", f"{link}{' silently' * is_silent}")
        link.drop(is_silent=is_silent)

    def change_a_link(self) -> None:
        link = self.chance.choice(self.simulation.links)
        link.delay_s, link.splits = self.chance.choice([0.001, 0.05, 0.4, 2]), self.chance.random() < 0.6
        self.scene.did(None, "changed link", f"{link} delays {link.delay_s} s{' and splits' * link.splits}")

    def go_down(self) -> None:
        device = self.scene.any_device()
        if self.chance.random() < 0.3:
            self.scene.did(device, "clean stop")
            device.stop()
        else:
            self._fail(device)

    def go_down_between_steps(self) -> None:
        device = self.scene.any_device()
        device.interrupt(partial(self._fail, device), after=self.chance.randrange(16), among=DURABLE_STEPS)

    def recover(self) -> None:
        self._repair(self.scene.any_device())

    def set_a_clock(self) -> None:
        device = self.scene.any_device()
        device.clock_offset_s = self.chance.uniform(-1, 1) * self.chance.choice([0, 5, 3600, 20 * YEAR_S])
        self.scene.did(device, "wrong clock", f"{device.clock_offset_s:+.0f} s")

    def hinder_a_device(self) -> None:
        device = self.scene.any_device()
        self.scene.did(device, how := self.chance.choice(["full disk", "full store", "deaf watcher"]))
        match how:
            case "full disk":
                device.folder.is_full = True
            case "full store":
                device.store.is_full = True
            case "deaf watcher":
                device.is_watching = False

    def unplug_a_disk(self) -> None:
        device = self.scene.any_folder_device()
        device.interrupt(partial(self._unplug, device), after=self.chance.choice([0, self.chance.randrange(40)]))

    def _unplug(self, device: SimulatedDevice) -> None:
        self.scene.did(device, "unplugged disk")
        device.folder.is_unplugged = True
        self.simulation.timeline.at(self.simulation.now_s, partial(_scan, device))

    def _fail(self, device: SimulatedDevice) -> None:
        if self.chance.random() < 0.5:
            self.scene.did(device, "crash")
            device.crash()
        else:
            self._lose_power(device)
        if self.chance.random() < 0.7:
            self.simulation.timeline.at(self.simulation.now_s + self.chance.uniform(0, 3), device.start)

    def _lose_power(self, device: SimulatedDevice) -> None:
        """No record that a peer holds may go with it. Either this device sent it too early, or will acknowledge it."""
        self.scene.did(device, "power loss")
        device.store.connection.rollback()
        before = _record_ids(device)
        device.lose_power()
        if lost := before - _record_ids(device):
            for other in self.scene.devices:
                if lost & _record_ids(other):
                    raise BrokenPromiseError("Not durable", f"{device.name} lost a record that {other.name} has")

    def _repair(self, device: SimulatedDevice) -> None:
        has_missed_hints = not device.is_watching or device.folder.is_unplugged
        if has_missed_hints or device.folder.is_full or device.store.is_full:
            self.scene.did(device, "repaired device")
        device.folder.is_full = device.folder.is_unplugged = device.store.is_full = False
        device.is_watching = True
        device.start()
        if has_missed_hints:
            _scan(device)


def _scan(device: SimulatedDevice) -> None:
    """The real watcher asks for this now and then, and when it has lost track."""
    if (process := device.process) and process.core.mounts:
        process.run(process.core.mounts.scan)


def _record_ids(device: SimulatedDevice) -> set[bytes]:
    return {row[0] for row in device.store.connection.execute("SELECT id FROM records")}
