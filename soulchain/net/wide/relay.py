"""A client of circuit relay v2 (libp2p/specs, "relay/circuit-v2"): holds reservations, and opens and accepts circuits.

A circuit is only a byte stream. Noise runs inside it from end to end, so the relay can count and cut, but not read.
"""

import random
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import base58
import trio
from libp2p.relay.circuit_v2.pb.circuit_pb2 import OK, HopMessage, PeerId, Status, StopMessage

from soulchain.net.address import Address
from soulchain.net.upgrade import agree
from soulchain.net.wide import messages
from soulchain.net.wide.mux import Stream
from soulchain.net.wide.server import Contact, Server, ServerError, Servers, exchange

HOP = "/libp2p/circuit/relay/0.2.0/hop"
STOP = "/libp2p/circuit/relay/0.2.0/stop"
RELAYS_WANTED = 2
CANDIDATES_MAX = 12
RENEW_MIN_S = 2.0
RENEW_MAX_S = 600.0


def renewal_delay_s(expires_at_s: float, now_s: float) -> float:
    """Half of what is left. The expiry is by the relay's clock, so ours may make it look past or far off."""
    left_s = expires_at_s - now_s
    return RENEW_MAX_S if left_s <= 0 else min(max(left_s / 2, RENEW_MIN_S), RENEW_MAX_S)


class Relays:
    def __init__(
        self,
        servers: Servers,
        nursery: trio.Nursery,
        on_circuit: Callable[[Stream, Address], None],
        on_lost: Callable[[], None],
    ) -> None:
        self.last_error = ""
        self._servers = servers
        self._nursery = nursery
        self._on_circuit = on_circuit
        self._on_lost = on_lost
        self._reserved: dict[str, Server] = {}

    def addresses(self) -> list[Address]:
        """The circuit addresses at which others reach us."""
        return [_through(server) for server in self._reserved.values() if not server.mux.is_ended]

    async def fill(self, candidates: Iterable[Contact]) -> None:
        """Reserve with some of these, if we have too few. Most DHT servers are relays too."""
        untried = [contact for contact in candidates if not self._held(contact.peer_id)]
        for contact in random.sample(untried, min(len(untried), CANDIDATES_MAX)):
            if len(self.addresses()) >= RELAYS_WANTED:
                return
            try:
                await self._nursery.start(self._hold, contact)
            except ServerError as error:
                self.last_error = f"{contact.addresses[0]}: {error}"

    @asynccontextmanager
    async def connected(self, contact: Contact) -> AsyncIterator[Server]:
        """A connection as this device. With two, a relay might send a circuit down the one that is about to close."""
        if held := self._held(contact.peer_id):
            yield held
        else:
            with await self._servers.connect(contact, self._answer) as server:
                yield server

    async def open_circuit(self, route: Address, peer_id: str) -> Stream:
        request = HopMessage(type=HopMessage.CONNECT, peer=PeerId(id=base58.b58decode(peer_id)))
        with exchange():
            held = self._held(route.relay)
            server = held or await self._servers.connect(relay_of(route), self._answer)
            try:
                stream, _ = await _hop(server, request)
            except BaseException:
                if not held:
                    server.close()
                raise
        stream.ends_connection = not held
        return stream

    def _held(self, relay_id: str) -> Server | None:
        server = self._reserved.get(relay_id)
        return server if server and not server.mux.is_ended else None

    async def _hold(self, contact: Contact, task_status: Any) -> None:
        with exchange():
            server = await self._servers.connect(contact, self._answer)
        with server:
            delay_s = await _reserve(server)
            self._reserved[server.peer_id] = server
            task_status.started()
            with suppress(ServerError):
                while not server.mux.is_ended:
                    with trio.move_on_after(delay_s):
                        await server.wait_closed()
                    delay_s = await _reserve(server)
        if self._reserved.get(server.peer_id) is server:
            del self._reserved[server.peer_id]
            self._on_lost()

    async def _answer(self, server: Server, stream: Stream) -> None:
        try:
            with exchange():
                await agree(stream, [STOP])
                if (await messages.receive(stream, StopMessage)).type != StopMessage.CONNECT:
                    raise ServerError("it offered no circuit")
                await messages.send(stream, StopMessage(type=StopMessage.STATUS, status=OK))
        except ServerError:
            await stream.aclose()
        else:
            self._on_circuit(stream, _through(server))


def relay_of(route: Address) -> Contact:
    return Contact(route.relay, (replace(route, relay=""),))


def _through(server: Server) -> Address:
    return replace(server.address, relay=server.peer_id)


async def _reserve(server: Server) -> float:
    """Make or renew a reservation, and return the time until the next renewal."""
    with exchange():
        stream, reply = await _hop(server, HopMessage(type=HopMessage.RESERVE))
        await stream.aclose()
    return renewal_delay_s(reply.reservation.expire, time.time())


async def _hop(server: Server, request: HopMessage) -> tuple[Stream, HopMessage]:
    stream = await server.open_stream(HOP)
    try:
        await messages.send(stream, request)
        reply = await messages.receive(stream, HopMessage)
        if reply.status != OK:
            raise ServerError(f"the relay says: {Status.Name(reply.status).lower().replace('_', ' ')}")
    except BaseException:
        await trio.aclose_forcefully(stream)
        raise
    return stream, reply
