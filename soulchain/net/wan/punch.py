"""Hole punching: two members behind NATs dial each other at the same moment, and each NAT takes the other's packet for
a reply.

The messages and their timing are libp2p's (libp2p/specs, "relay/DCUtR"). They have a circuit of their own, so that no
bulk data delays them. Each try uses a new local port, whose outside the relay tells us. IPv6 has no
NAT, only a firewall, so there we know the outside ourselves.
"""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import trio
from libp2p.io.abc import ReadWriteCloser
from libp2p.relay.circuit_v2.pb.dcutr_pb2 import HolePunch

from soulchain.net import dial, sockets
from soulchain.net.address import Address
from soulchain.net.wan import messages
from soulchain.net.wan.server import ServerContact, Servers

DIAL_TIMEOUT_S = 5.0  # long enough for TCP to send its first packet three times


@dataclass(frozen=True)
class Hole:
    local_port: int
    outside: Address


@asynccontextmanager
async def open_holes(servers: Servers, relay: ServerContact) -> AsyncIterator[list[Hole]]:
    """At most one for each version of IP. The connection to the relay stays open, so that the NAT keeps its mapping."""
    with await servers.visit(relay) as server, ExitStack() as held:
        holes = [Hole(server.local.port, outside)] if (outside := await server.observe()) else []
        ip = sockets.outward_ip(socket.AF_INET6)
        if server.local.scheme == "ip4" and ip and Address.of_ip(ip, 0).is_public:
            port = held.enter_context(dial.shared_socket("ip6", 0)).getsockname()[1]
            holes.append(Hole(port, Address.of_ip(ip, port)))
        yield holes


async def lead(link: ReadWriteCloser, holes: list[Hole]) -> list[Address]:
    """The part of the side that accepted the circuit. It returns the peer's holes when it is time to dial."""
    began_s = trio.current_time()
    await _tell(link, holes)
    theirs = await _hear(link)
    round_trip_s = trio.current_time() - began_s
    await messages.send(link, HolePunch(type=HolePunch.SYNC))
    await trio.sleep(round_trip_s / 2)
    return theirs


async def follow(link: ReadWriteCloser, holes: list[Hole]) -> list[Address]:
    """The part of the side that opened the circuit."""
    theirs = await _hear(link)
    await _tell(link, holes)
    await messages.receive(link, HolePunch)
    return theirs


async def dial_all(
    holes: list[Hole], theirs: list[Address], on_open: Callable[[trio.SocketStream, Address], None]
) -> None:
    async def dial_one(hole: Hole, address: Address) -> None:
        with trio.move_on_after(DIAL_TIMEOUT_S), suppress(OSError):
            on_open(await dial.connect_from(hole.local_port, address), address)

    async with trio.open_nursery() as nursery:
        for hole in holes:
            if address := next((each for each in theirs if each.scheme == hole.outside.scheme), None):
                nursery.start_soon(dial_one, hole, address)


async def _tell(link: ReadWriteCloser, holes: list[Hole]) -> None:
    outsides = [messages.pack_address(hole.outside) for hole in holes]
    await messages.send(link, HolePunch(type=HolePunch.CONNECT, ObsAddrs=outsides))


async def _hear(link: ReadWriteCloser) -> list[Address]:
    return [
        each for each in messages.public_addresses((await messages.receive(link, HolePunch)).ObsAddrs) if not each.relay
    ]
