"""A client of circuit relay v2 (libp2p/specs, "relay/circuit-v2"): holds reservations, and opens and accepts circuits.

A circuit is only a byte stream. Noise runs inside it from end to end, so the relay can count and cut, but not read.
"""

import random
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import base58
import trio
from libp2p.relay.circuit_v2.pb.circuit_pb2 import OK, HopMessage, PeerId, Status, StopMessage

from soulchain.net.address import Address
from soulchain.net.upgrade import Identity, agree
from soulchain.net.wan import messages
from soulchain.net.wan.mux import Stream
from soulchain.net.wan.pool import Pool
from soulchain.net.wan.server import Answer, ServerContact, ServerError, Servers, WanServer, exchange

HOP = "/libp2p/circuit/relay/0.2.0/hop"
STOP = "/libp2p/circuit/relay/0.2.0/stop"
RELAYS_WANTED = 2
CANDIDATES_MAX = 12
LOST_REMEMBERED = 4
KEEP_S = 60.0  # longer than the wait between two dials
RENEW_MIN_S = 2.0
RENEW_MAX_S = 600.0
RETURN_PAUSE_S = 1.0
DROPS_MAX = 4
DROPS_WITHIN_S = 120.0


def renewal_delay_s(expires_at_s: float, now_s: float) -> float:
    """Half of what is left. The expiry is by the relay's clock, so ours may make it look past or far off."""
    left_s = expires_at_s - now_s
    return RENEW_MAX_S if left_s <= 0 else min(max(left_s / 2, RENEW_MIN_S), RENEW_MAX_S)


@dataclass(eq=False)
class _Held:
    server: WanServer
    seen_at: str
    """Our public IP address, as this relay saw it."""
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)


class Reservations:
    """Our places at public relays, under one alias at a time.

    A busy relay trims its connections, and a reservation ends with its connection. We then go back to the same relay,
    because that keeps true all that the DHT and the soul say about us.
    """

    def __init__(self, servers: Servers, nursery: trio.Nursery, answer: Answer, on_lost: Callable[[], None]) -> None:
        self.last_error = ""
        self.on_held: Callable[[], None] = lambda: None
        self._servers = servers
        self._nursery = nursery
        self._answer = answer
        self._on_lost = on_lost
        self._held: list[_Held] = []
        self._lost: deque[str] = deque(maxlen=LOST_REMEMBERED)  # these are asked last
        self._use(Identity())

    def go_by(self, alias_seed: bytes) -> None:
        """Take this alias. All connections under another end first."""
        if (identity := Identity(alias_seed)).peer_id != self._alias:
            for held in self._held:
                held.scope.cancel()
            self._held.clear()
            self.pool.close()
            self._use(identity)

    def addresses(self) -> list[Address]:
        """The circuit addresses at which others reach us."""
        return [replace(through(held.server), target=self._alias) for held in self._held]

    async def is_any_alive(self) -> bool:
        """If so, we are still on the network from which we reserved."""
        for held in list(self._held):
            with suppress(ServerError), exchange():
                await held.server.observe()
                return True
        return False

    async def fill(self, candidates: Iterable[ServerContact]) -> None:
        """Reserve with the first of these that agree, if we have too few. Most DHT servers are relays too."""
        for contact in sorted(candidates, key=lambda each: each.peer_id in self._lost)[:CANDIDATES_MAX]:
            if len(self._held) < RELAYS_WANTED and all(held.server.peer_id != contact.peer_id for held in self._held):
                try:
                    with exchange():
                        server = await self.pool.connect(contact)
                        held = _Held(server, await _seen_at(server))
                    delay_s = await _reserve(server)
                except ServerError as error:
                    self.last_error = f"{contact.addresses[0]}: {error}"
                else:
                    self._held.append(held)
                    self._nursery.start_soon(self._hold_until_lost, held, delay_s)
                    self.on_held()

    def _use(self, identity: Identity) -> None:
        self._alias = identity.peer_id
        self.pool = Pool(lambda contact: self._servers.connect(contact, identity, self._answer), self._nursery)

    async def _hold_until_lost(self, held: _Held, delay_s: float) -> None:
        drops: deque[float] = deque(maxlen=DROPS_MAX)
        with held.scope, suppress(ServerError):
            while len(drops) < DROPS_MAX or drops[-1] - drops[0] > DROPS_WITHIN_S:
                self.pool.keep(held.server, delay_s + KEEP_S)
                with trio.move_on_after(delay_s):
                    await held.server.wait_closed()
                if held.server.mux.is_ended:
                    drops.append(trio.current_time())
                    await self._return_to(held)
                delay_s = await _reserve(held.server)
        if held in self._held:
            self._held.remove(held)
            self._lost.append(held.server.peer_id)
            self._on_lost()

    async def _return_to(self, held: _Held) -> None:
        await trio.sleep(RETURN_PAUSE_S * random.uniform(0.2, 1.0))
        contact = relay_of(through(held.server))
        with exchange():
            with await self._servers.visit(contact) as visited:
                if (visited.local.host, await _seen_at(visited)) != (held.server.local.host, held.seen_at):
                    raise ServerError("this is another network, which must not see the same alias")
            held.server = await self.pool.connect(contact)


async def open_circuit(relay: WanServer, peer_id: str) -> Stream:
    """Call it inside an `exchange`."""
    stream, _ = await _hop(relay, HopMessage(type=HopMessage.CONNECT, peer=PeerId(id=base58.b58decode(peer_id))))
    return stream


async def accept_circuit(
    on_circuit: Callable[[Stream, Address], Awaitable[None]], relay: WanServer, stream: Stream
) -> None:
    try:
        with exchange():
            await agree(stream, [STOP])
            if (await messages.receive(stream, StopMessage)).type != StopMessage.CONNECT:
                raise ServerError("it offered no circuit")
            await messages.send(stream, StopMessage(type=StopMessage.STATUS, status=OK))
    except ServerError:
        await stream.aclose()
    else:
        await on_circuit(stream, through(relay))


def relay_of(route: Address) -> ServerContact:
    return ServerContact(route.relay, (replace(route, relay="", target=""),))


def through(server: WanServer) -> Address:
    return replace(server.address, relay=server.peer_id)


async def _seen_at(server: WanServer) -> str:
    return seen.host if (seen := await server.observe()) else ""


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
