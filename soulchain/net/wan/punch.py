"""Hole punching: two members behind NATs dial each other at the same moment, and each NAT takes the other's packet for
a reply.

The messages and their timing are libp2p's (libp2p/specs, "relay/DCUtR"). They have a circuit of their own, so that no
bulk data delays them. Each try uses a new local port, whose outside the relay tells us.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio
from libp2p.io.abc import ReadWriteCloser
from libp2p.relay.circuit_v2.pb.dcutr_pb2 import HolePunch

from soulchain.net import dial
from soulchain.net.address import Address
from soulchain.net.wan import messages
from soulchain.net.wan.relay import relay_of
from soulchain.net.wan.server import ServerError, Servers

PROTOCOL = "/soulchain/punch/1"
DIAL_TIMEOUT_S = 5.0  # long enough for TCP to send its first packet three times


@dataclass(frozen=True)
class Hole:
    local_port: int
    outside: Address


@asynccontextmanager
async def open_hole(servers: Servers, route: Address) -> AsyncIterator[Hole]:
    """The connection to the relay stays open meanwhile, so that the NAT keeps the port's mapping."""
    with await servers.visit(relay_of(route)) as relay:
        yield Hole(relay.local_port, await relay.observe())


async def lead(link: ReadWriteCloser, hole: Hole) -> tuple[trio.SocketStream, Address]:
    """The part of the side that accepted the circuit."""
    began_s = trio.current_time()
    await _tell(link, hole)
    theirs = await _hear(link)
    round_trip_s = trio.current_time() - began_s
    await messages.send(link, HolePunch(type=HolePunch.SYNC))
    await trio.sleep(round_trip_s / 2)
    return await _dial(hole, theirs), theirs


async def follow(link: ReadWriteCloser, hole: Hole) -> tuple[trio.SocketStream, Address]:
    """The part of the side that opened the circuit."""
    theirs = await _hear(link)
    await _tell(link, hole)
    await messages.receive(link, HolePunch)
    return await _dial(hole, theirs), theirs


async def _tell(link: ReadWriteCloser, hole: Hole) -> None:
    await messages.send(link, HolePunch(type=HolePunch.CONNECT, ObsAddrs=[messages.pack_address(hole.outside)]))


async def _hear(link: ReadWriteCloser) -> Address:
    addresses = messages.public_addresses((await messages.receive(link, HolePunch)).ObsAddrs)
    if not addresses or addresses[0].relay:
        raise ServerError("the peer has no public address")
    return addresses[0]


async def _dial(hole: Hole, address: Address) -> trio.SocketStream:
    with trio.fail_after(DIAL_TIMEOUT_S):
        return await dial.connect_from(hole.local_port, address)
