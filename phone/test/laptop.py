"""A real core with a real folder, for the phone's tests. Each line of input is a call, and gets a line in answer.

Every answer also carries what the core has to say to the phone, once it has come to rest.
"""

import json
import os
import shutil
import sys
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import msgspec

from simulations.processes import Folder
from soulchain import UserError
from soulchain.features.phone.asking import finder_of
from soulchain.features.phone.websocket import NORMAL_CLOSURE, REFUSED
from soulchain.node.owner_requests import OWNER_REQUESTS
from soulchain.rpc import wire
from soulchain.rpc.request import name_of
from soulchain.sync.folder.ignore import IgnoreRules
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain_protocol.channel import Channel
from soulchain_protocol.errors import PeerError, StrangerError
from soulchain_protocol.inbox import Inbox
from tests.features.rotation.rig import rotate
from tests.formats.sample import old_laptop
from tests.household import Household


class Laptop:
    def __init__(self, house, name):
        self.house, self.device, self.connection = house, house.add(name), None
        self.has_refused, self.lines = False, {}

    def use(self, name):
        """From now on this computer is the one that is called, and that the phone reaches. A new one has all."""
        self.disconnect()
        if not any(device.name == name for device in self.house.devices):
            self.house.meet(self.device, self.house.add(name))
        self.device = next(device for device in self.house.devices if device.name == name)

    def use_one_that_skips(self, pattern):
        self.disconnect()
        (desktop := self.house.add("desktop")).soul.skip(pattern)
        self.house.meet(self.device, desktop)
        self.device = desktop

    def use_a_new_one(self):
        self.disconnect()
        self.device = self.house.add("desktop")

    def publish(self, origin):
        self.device.core.roster.set_own_site(origin, uses_authority=False)

    def sync_with(self, name):
        self.house.meet(self.device, next(device for device in self.house.devices if device.name == name))

    def become_the_sample(self):
        """The laptop that the first release's phone was paired with, newly upgraded."""
        self.device.stop()
        self.house.devices.remove(self.device)
        shutil.rmtree(self.house.root / "laptop")
        self.device = old_laptop(self.house)
        self.device.start()

    def rotate(self):
        self.disconnect()
        self.house.token = rotate(self.device)
        return self.house.token

    def ignored(self, sources, paths):
        return [list(filter(IgnoreRules(source.encode()).ignores, paths)) for source in sources]

    def plain(self, paths):
        def is_plain(path):
            with suppress(RefusedError):
                return check_path(path) is None

        return list(filter(is_plain, paths))

    def add_folder(self, name, files):
        (directory := self.house.root / name).mkdir()
        Folder(directory).write_all(files)
        self.device.soul.add_folder(directory, name)

    def checkpoint(self, path):
        replica = self.device.core.replica
        replica.checkpoint(replica.open(path))

    def token(self):
        return self.house.token

    def connect(self):
        self.disconnect()
        self.connection = self.device.core.peers.connect(lambda: None, is_initiator=False)

    def disconnect(self):
        if self.connection:
            self.device.core.peers.disconnect(self.connection)
        self.connection = None

    def receive(self, data):
        try:
            if self.connection:
                self.device.core.peers.receive(self.connection, b64decode(data))
        except PeerError as error:
            self.has_refused = isinstance(error, StrangerError)
            self.disconnect()

    def cut_before_records(self):
        """From now on, each connection breaks just as the phone's records arrive."""
        self.cut = patch.object(Inbox, "take_records", side_effect=PeerError("the link broke"))
        self.cut.start()

    def repair(self):
        self.cut.stop()

    def write(self, files):
        self.device.write_all({path: b64decode(content) for path, content in files.items()})

    def move(self, path, to):
        (self.device.folder / path).rename(self.device.folder / to)

    def wait(self, seconds):
        self.house.run_for(seconds)

    def read(self, path):
        file = self.device.folder / path
        return file.read_bytes() if file.exists() else None

    def soul(self, method, positional, named):
        return getattr(self.device.soul, method)(*positional, **named)

    def dial(self, line):
        self.lines[line] = Channel(self.device.core.replica.keys.requests_key, is_initiator=False), bytearray()

    def ask(self, line, data):
        """Gives the bytes for that line, or None to refuse it. A request that would wait has simulated time pass."""
        channel, unread = self.lines[line]
        try:
            unread += b"".join(channel.receive(b64decode(data)))
        except PeerError:
            return None
        while unread and len(unread) >= (end := wire.LENGTH_BYTES + int.from_bytes(unread[: wire.LENGTH_BYTES])):
            name, fields = msgspec.msgpack.decode(bytes(unread[wire.LENGTH_BYTES : end]), type=wire.Message)
            del unread[:end]
            channel.send(self._reply(name, fields))
        return channel.drain()

    def _reply(self, name, fields):
        if name == name_of(wire.Hello):
            return wire.answer_frame(None)
        try:
            request = msgspec.msgpack.decode(fields, type=finder_of(OWNER_REQUESTS)(name))
            return wire.answer_frame(self.device.soul._ask(request))
        except UserError as error:
            return wire.error_frame(str(error))

    def answer(self, name, arguments):
        self.has_refused = False
        result = getattr(self, name)(*arguments)
        self.house.settle()
        said = b"".join(iter(self.connection.session.drain, b"")) if self.connection else b""
        status = None if self.connection else REFUSED if self.has_refused else NORMAL_CLOSURE
        return {"result": result, "said": b64encode(said).decode(), "closedWith": status}


if __name__ == "__main__":
    os.environ.update(SOULCHAIN_KEYSTORE="file", SOULCHAIN_DISCOVERY="none")
    with TemporaryDirectory() as root, Household(Path(root)) as household:
        computer = cache(partial(Laptop, household))
        for name, *call in map(json.loads, sys.stdin):
            sys.stdout.buffer.write(msgspec.json.encode(computer(name).answer(*call)) + b"\n")
            sys.stdout.flush()
