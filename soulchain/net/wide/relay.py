"""A client of circuit relay v2 (libp2p/specs, "relay/circuit-v2"): holds reservations, and opens and accepts circuits.

A circuit is only a byte stream. Noise runs inside it from end to end, so the relay can count and cut, but not read.
"""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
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
LOST_REMEMBERED = 4
BORROWED_MAX = 16
BORROW_S = 120.0
BORROW_BRIEFLY_S = 1.0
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
        on_circuit: Callable[[Stream, Address], Awaitable[None]],
        on_lost: Callable[[], None],
    ) -> None:
        self.last_error = ""
        self._servers = servers
        self._nursery = nursery
        self._on_circuit = on_circuit
        self._on_lost = on_lost
        self._reserved: dict[str, Server] = {}
        self._borrowed: dict[str, Server] = {}
        self._lost: deque[str] = deque(maxlen=LOST_REMEMBERED)  # these are asked last

    def addresses(self) -> list[Address]:
        """The circuit addresses at which others reach us."""
        return [_through(server) for server in self._reserved.values() if not server.mux.is_ended]

    async def fill(self, candidates: Iterable[Contact]) -> None:
        """Reserve with the first of these that agree, if we have too few. Most DHT servers are relays too."""
        for contact in sorted(candidates, key=lambda each: each.peer_id in self._lost)[:CANDIDATES_MAX]:
            if len(self.addresses()) < RELAYS_WANTED and not _open(self._reserved, contact.peer_id):
                try:
                    await self._nursery.start(self._hold, contact)
                except ServerError as error:
                    self.last_error = f"{contact.addresses[0]}: {error}"

    def connection(self, peer_id: str) -> Server | None:
        """One that is open already. Use it: servers limit how often one address may connect."""
        return _open(self._reserved, peer_id) or _open(self._borrowed, peer_id)

    async def connect(self, contact: Contact) -> Server:
        """Connect as this device. If we have a reservation there, circuits may come by this connection too."""
        return await self._servers.connect(contact, self._answer)

    async def open_circuit(self, route: Address, peer_id: str) -> Stream:
        with exchange():
            if (server := self.connection(route.relay)) is None:
                server = await self.connect(relay_of(route))
                self._nursery.start_soon(self._keep_while_used, server)
            request = HopMessage(type=HopMessage.CONNECT, peer=PeerId(id=base58.b58decode(peer_id)))
            stream, _ = await _hop(server, request)
        return stream

    async def _keep_while_used(self, server: Server) -> None:
        """Another device's relay stays connected for a while, since the next circuit often follows at once."""
        self._borrowed[server.peer_id] = server
        idle_s = BORROW_S if len(self._borrowed) <= BORROWED_MAX else BORROW_BRIEFLY_S
        with server:
            while True:
                with trio.move_on_after(idle_s):
                    await server.wait_closed()
                if server.mux.is_ended or server.mux.is_idle:
                    break
        if self._borrowed.get(server.peer_id) is server:
            del self._borrowed[server.peer_id]

    async def _hold(self, contact: Contact, task_status: Any) -> None:
        with exchange():
            server = await self.connect(contact)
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
            self._lost.append(server.peer_id)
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
            await self._on_circuit(stream, _through(server))


def relay_of(route: Address) -> Contact:
    return Contact(route.relay, (replace(route, relay=""),))


def _open(servers: dict[str, Server], peer_id: str) -> Server | None:
    server = servers.get(peer_id)
    return server if server and not server.mux.is_ended else None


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
