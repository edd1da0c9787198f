"""Real nodes on loopback, with discovery off."""

import os
from contextlib import asynccontextmanager

import trio
import trio.testing
from nacl.signing import SigningKey

from soulchain.net.address import Address
from soulchain.net.network import open_network
from soulchain.net.settings import NetworkSettings, peer_id
from soulchain.net.wire import Wire


class Node:
    """A network whose links are handed to the test, and are served until the test hangs up."""

    def __init__(self, seed=None, *, trusts=True, secret=b"secret", knows=()):
        self.secret, self.knows = secret, knows
        self.seed = seed or os.urandom(32)
        self.id = peer_id(bytes(SigningKey(self.seed).verify_key))
        self.trusts = trusts
        self.notices = []
        self.served = {}
        self._arrived, self._arrivals = trio.open_memory_channel(100)

    @asynccontextmanager
    async def running(self, *peers, listen="/ip4/127.0.0.1/tcp/0"):
        settings = NetworkSettings(listen=(listen,), peers=peers)
        async with open_network(
            settings, self.seed, self.secret, self.serve, self.notices.append, acquaintances=lambda: self.knows
        ) as self.network:
            self.address = f"{self.network.addresses()[0]}/p2p/{self.id}"
            yield self

    async def serve(self, link):
        if self.trusts:
            link.trust()
        with trio.CancelScope() as self.served[link]:
            self._arrived.send_nowait(link)
            await trio.sleep_forever()

    async def next_link(self):
        return await self._arrivals.receive()

    def hang_up(self, link):
        self.served[link].cancel()


@asynccontextmanager
async def linked(a=None, b=None):
    async with (a or Node()).running() as a, (b or Node()).running(a.address) as b:
        yield await a.next_link(), await b.next_link()


async def dialled(node):
    stream = await trio.open_tcp_stream("127.0.0.1", node.network.port)
    return Wire(stream, Address.of_ip("127.0.0.1", node.network.port), is_initiator=True)
