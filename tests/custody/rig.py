"""Keepers and rotation for a `Household`."""

from soulchain import Soul
from soulchain.base.world import World
from soulchain.features.rotation.held import HeldRecords
from soulchain.sync.home import Home
from soulchain.sync.keeper import KeeperCore, KeeperService
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import load_any_secrets


class KeeperNode:
    def __init__(self, house, credential):
        self.house, self.home = house, Home.find(root=house.root / "keeper" / "home")
        Soul.join(credential, home=house.root / "keeper" / "home").close()
        secrets = load_any_secrets(self.home.secrets, str)
        self.core = KeeperCore(Database.open(self.home.store), secrets, World(lambda: house.now_s))
        self.events = []
        self.core.subscribers.append(self.events.append)
        self.call = KeeperService(self.core, "default").call
        self.soul = Soul(self)

    def scan(self):
        pass

    def stop(self):
        self.core.close()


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
        device.call("custody.resume", {})


def held(device):
    return HeldRecords(device.core)
