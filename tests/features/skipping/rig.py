"""What the tests of skipping share."""

from random import Random

from soulchain.testing import Simulation

MB = 10**6


def media(seed, size=2 * MB):
    return b"\0" + Random(seed).randbytes(size - 1)


def prose(seed, lines=200):
    """Text that does not compress."""
    chance = Random(seed)
    return "".join(f"- {chance.randbytes(24).hex()}\n" for _ in range(lines)).encode()


def states(device):
    return {each.path: each.state for each in device.soul.skipped().files}


def seen_by(observer, name):
    return next(each for each in observer.soul.devices() if each.name == name)


def notices(device):
    return " ".join(each.message for each in device.soul.status().notices)


class Wire:
    """Counts the bytes that reach one device."""

    def __init__(self, simulation, device):
        self.bytes = 0
        self._device = device
        simulation.taps.append(self._count)

    def _count(self, sender, receiver, data):
        self.bytes += len(data) * (receiver is self._device)


def server_and_laptop(files, *patterns, over_bytes=None):
    """The laptop has had these rules from the start."""
    simulation = Simulation()
    server, laptop = simulation.add("server", files), simulation.add("laptop", peers=[])
    laptop.soul.skip(*patterns, over_bytes=over_bytes)
    wire = Wire(simulation, laptop)
    simulation.connect(server, laptop)
    rest(simulation)
    return simulation, server, laptop, wire


def rest(simulation):
    simulation.run(3)
    simulation.settle()
