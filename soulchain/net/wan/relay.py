"""A client of circuit relay v2 (libp2p/specs, "relay/circuit-v2"): holds reservations, and opens and accepts circuits.

A circuit is only a byte stream. Noise runs inside it from end to end, so the relay can count and cut, but not read.
"""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import base58
import trio
from libp2p.relay.circuit_v2.pb.circuit_pb2 import OK, HopMessage, PeerId, Status, StopMessage

from soulchain.net.address import Address
from soulchain.net.upgrade import agree
from soulchain.net.wan import messages
from soulchain.net.wan.mux import Stream
from soulchain.net.wan.pool import Pool
from soulchain.net.wan.server import ServerContact, ServerError, Servers, WanServer, exchange

HOP = "/libp2p/circuit/relay/0.2.0/hop"
STOP = "/libp2p/circuit/relay/0.2.0/stop"
RELAYS_WANTED = 2
CANDIDATES_MAX = 12
LOST_REMEMBERED = 4
KEEP_S = 60.0  # longer than the wait between two dials
KEPT_MAX = 32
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
        self.pool = Pool(servers, nursery, self._answer)
        self._nursery = nursery
        self._on_circuit = on_circuit
        self._on_lost = on_lost
        self._reserved: list[WanServer] = []
        self._lost: deque[str] = deque(maxlen=LOST_REMEMBERED)  # these are asked last

    def addresses(self) -> list[Address]:
        """The circuit addresses at which others reach us."""
        return [_through(server) for server in self._reserved if not server.mux.is_ended]

    async def fill(self, candidates: Iterable[ServerContact]) -> None:
        """Reserve with the first of these that agree, if we have too few. Most DHT servers are relays too."""
        for contact in sorted(candidates, key=lambda each: each.peer_id in self._lost)[:CANDIDATES_MAX]:
            held = [address.relay for address in self.addresses()]
            if len(held) < RELAYS_WANTED and contact.peer_id not in held:
                try:
                    with exchange():
                        server = await self.pool.connect(contact)
                    delay_s = await _reserve(server)
                except ServerError as error:
                    self.last_error = f"{contact.addresses[0]}: {error}"
                else:
                    self._reserved.append(server)
                    self._nursery.start_soon(self._renew_until_lost, server, delay_s)

    async def open_circuit(self, route: Address, peer_id: str) -> Stream:
        request = HopMessage(type=HopMessage.CONNECT, peer=PeerId(id=base58.b58decode(peer_id)))
        with exchange():
            server = await self.pool.connect(relay_of(route))
            if len(self.pool) <= KEPT_MAX:
                self.pool.keep(server, KEEP_S)
            stream, _ = await _hop(server, request)
        return stream

    async def _renew_until_lost(self, server: WanServer, delay_s: float) -> None:
        with suppress(ServerError):
            while True:
                self.pool.keep(server, delay_s + KEEP_S)
                with trio.move_on_after(delay_s):
                    await server.wait_closed()
                    break
                delay_s = await _reserve(server)
        self._reserved.remove(server)
        self._lost.append(server.peer_id)
        self._on_lost()

    async def _answer(self, server: WanServer, stream: Stream) -> None:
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


def relay_of(route: Address) -> ServerContact:
    return ServerContact(route.relay, (replace(route, relay=""),))


def _through(server: WanServer) -> Address:
    return replace(server.address, relay=server.peer_id)


async def _reserve(server: WanServer) -> float:
    """Make or renew a reservation, and return the time until the next renewal."""
    with exchange():
        stream, reply = await _hop(server, HopMessage(type=HopMessage.RESERVE))
        await stream.aclose()
    return renewal_delay_s(reply.reservation.expire, time.time())


async def _hop(server: WanServer, request: HopMessage) -> tuple[Stream, HopMessage]:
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
