"""A node as its soul's relay, on loopback."""

import os
from contextlib import asynccontextmanager
from functools import partial

import pytest
import trio

from soulchain.net.address import Address
from soulchain.net.introduction import Introducer
from soulchain.net.roaming import Roaming
from soulchain.net.wan import hub, relay
from soulchain.net.wan.server import ServerContact, ServerError, Servers, exchange
from tests.net.loopback import Node

pytestmark = pytest.mark.timeout(60)


class Guest:
    def __init__(self, node, nursery):
        introducer = Introducer(os.urandom(32), node.secret, tuple, tuple)
        self.id, self._servers = introducer.peer_id, Servers(introducer, Roaming(), nursery)
        self._contact = ServerContact(node.id, (Address.of_ip("127.0.0.1", node.network.port),), is_member=True)
        self._arrived, self.circuits = trio.open_memory_channel(100)

    async def attend(self):
        with exchange():
            answer = partial(relay.accept_circuit, lambda stream, route: self._arrived.send(stream))
            self.hub = await self._servers.connect(self._contact, None, answer)
            await (await self.hub.open_stream(hub.ATTEND)).receive_some()
        return self

    async def call(self, peer):
        with exchange():
            return await relay.open_circuit(self.hub, peer)


@asynccontextmanager
async def guests():
    async with Node().running() as node, trio.open_nursery() as nursery:
        yield node, await Guest(node, nursery).attend(), await Guest(node, nursery).attend()
        nursery.cancel_scope.cancel()


async def test_it_opens_circuits_only_to_those_that_attend():
    async with guests() as (node, caller, callee):
        assert node.network.report().guests == (caller.id, callee.id)
        await (await caller.call(callee.id)).send_all(b"hello")
        assert await (await callee.circuits.receive()).read(5) == b"hello"
        with pytest.raises(ServerError, match="no reservation"):
            await caller.call(Node().id)


async def test_circuits_are_limited_and_one_that_ends_makes_room():
    async with guests() as (_, caller, callee):
        circuits = [await caller.call(callee.id) for _ in range(hub.CIRCUITS_OF_ONE_MAX)]
        with pytest.raises(ServerError, match="resource limit"):
            await caller.call(callee.id)
        await circuits[0].aclose()
        async with await callee.circuits.receive() as far:
            assert await far.receive_some() == b""
        await caller.call(callee.id)


async def test_one_members_connections_are_limited():
    async with guests() as (_, caller, callee):
        for _ in range(hub.CONNECTIONS_OF_ONE_MAX - 1):
            await caller.attend()
        with pytest.raises(ServerError):
            await caller.attend()
        await callee.attend()


async def test_what_it_relays_is_held_to_a_rate(monkeypatch):
    monkeypatch.setattr(hub, "BYTES_PER_S_MAX", 100_000)
    async with guests() as (_, caller, callee):
        circuit, began_s = await caller.call(callee.id), trio.current_time()
        await circuit.send_all(bytes(60_000))
        await (await callee.circuits.receive()).read(60_000)
        assert trio.current_time() - began_s >= 0.45
