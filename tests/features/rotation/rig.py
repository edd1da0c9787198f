"""Rotation for a `Household`."""

from soulchain import Soul
from soulchain.features.rotation.held import HeldRecords


def bytes_under(directory):
    return b"".join(path.read_bytes() for path in sorted(directory.rglob("*")) if path.is_file())


def root_of(device):
    return device.home.directory.parent.parent


def rotate(device, **options):
    device.stop()
    try:
        return Soul.rotate(home=root_of(device), **options).token
    finally:
        device.start()


def rejoin(device, words):
    device.stop()
    try:
        Soul.join(words, device.folder, home=root_of(device)).close()
    finally:
        device.start()


def held(device):
    return HeldRecords(device.core)
