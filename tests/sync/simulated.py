"""What tests of simulated devices share."""

from soulchain.sync.replica import retention
from soulchain.testing import FileSystem, Simulation

PHOTO, CROPPED, TINTED = (b"\xff\xd8\0" + name for name in (b"photo", b"cropped", b"tinted"))


def pair(files=None, **server_system):
    simulation = Simulation()
    laptop = simulation.add("laptop", files)
    server = simulation.add("server", file_system=FileSystem(**server_system))
    simulation.settle()
    return simulation, laptop, server


def save(simulation, device, path, content):
    device.folder.write(path, content)
    simulation.run(2)


def healed(simulation):
    """The files on which all devices agree in the end."""
    simulation.heal()
    simulation.run(1)
    simulation.settle()
    first, *others = (device.folder.files() for device in simulation.devices)
    assert all(files == first for files in others)
    return first


def rivals(device):
    soul = device.soul
    return {soul.conflict_version(each.id, n + 1) for each in soul.conflicts() for n in range(len(each.versions))}


def notices(device):
    return [notice.message for notice in device.soul.status().notices]


def fold(device, path):
    replica = device.process.core.replica
    handle = replica.open(path)
    device.process.run(lambda: retention.fold(replica, handle, len(handle.applied)))
