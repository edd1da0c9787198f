"""Wires the DHT, the relays and hole punching together, and is all that `Network` sees of them.

We punch only with a peer that has proved membership, so a stranger can neither learn a port nor make us dial one.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import trio
from libp2p.io.abc import ReadWriteCloser

from soulchain.net.address import Address
from soulchain.net.introduction import Introducer
from soulchain.net.memory import NetworkMemory
from soulchain.net.peer_store import PeerStore
from soulchain.net.report import Health
from soulchain.net.roaming import Roaming
from soulchain.net.throttle import Throttle
from soulchain.net.upgrade import PUNCH, open_link, select_muxer
from soulchain.net.wan import punch, relay
from soulchain.net.wan.attendance import Attendance
from soulchain.net.wan.discovery import DhtDiscovery
from soulchain.net.wan.hub import Hub
from soulchain.net.wan.known_servers import KnownServers
from soulchain.net.wan.mux import Stream
from soulchain.net.wan.pool import Pool
from soulchain.net.wan.resumable import StreamResumer
from soulchain.net.wan.server import ServerContact, ServerError, Servers, WanServer, exchange
from soulchain.net.wire import Wire

PUNCH_TIMEOUT_S = 20.0
PUNCH_PAUSE_FIRST_S = 5.0
PUNCH_PAUSE_MAX_S = 600.0
CALLS_KEPT_MAX = 32


class Wan:
    def __init__(
        self,
        introducer: Introducer,
        peer_store: PeerStore,
        roaming: Roaming,
        caps: Sequence[Throttle],
        nursery: trio.Nursery,
        adopt: Callable[[Wire, str | None], None],
        on_reached: Callable[[str, Address], None],
    ) -> None:
        """`adopt` takes over each new connection, with the peer to expect if we are to act as its dialler."""
        self._introducer = introducer
        self._peer_store = peer_store
        self._roaming = roaming
        self._nursery = nursery
        self._adopt = adopt
        self._servers = Servers(introducer, roaming, nursery)
        self._calls = Pool(self._servers.visit, nursery)  # a public relay need not know who is calling
        self._punching: dict[str, Address] = {}  # the latest circuit to each
        self._resumer = StreamResumer(nursery)
        self._accept = partial(relay.accept_circuit, self._answer)
        self.hub = Hub(caps)
        self.attendance = Attendance(introducer.peer_id, self._servers, peer_store, nursery, self._accept, on_reached)
        self.reservations = relay.Reservations(self._servers, nursery, self._accept, self.announce_again)
        self.discovery: DhtDiscovery | None = None
        self.punching = Health()

    def join_dht(
        self, secret: bytes, known_servers: KnownServers, announced: Callable[[], list[Address]], memory: NetworkMemory
    ) -> None:
        peer_id, peer_store = self._introducer.peer_id, self._peer_store
        self.discovery = DhtDiscovery(
            secret, peer_id, known_servers, announced, peer_store, memory, self._servers, self.reservations
        )
        self._roaming.subscribers.append(self.discovery.restart)
        self._nursery.start_soon(self.discovery.run)

    @property
    def observed(self) -> Address | None:
        by_hub = self.attendance.observed if self.attendance.hubs else None
        return (self.discovery.observed if self.discovery else None) or by_hub

    def announce_again(self) -> None:
        if self.discovery:
            self.discovery.hurry()

    async def dial(self, route: Address) -> Wire:
        async def open_circuit() -> Stream:
            try:
                with exchange():
                    if (server := self.attendance.hubs.get(route.relay)) is None:
                        server = await self._call(route)
                    return await relay.open_circuit(server, route.target)
            except ServerError as error:
                raise ConnectionError(str(error)) from error

        return Wire(await self._resumer.dial(open_circuit), route, is_initiator=True)

    def on_relayed_member(self, peer: str, wire: Wire) -> None:
        """A relayed link has earned trust. The side that dialled it sets about replacing it."""
        if wire.is_initiator:
            if peer not in self._punching:
                self._nursery.start_soon(self._punch_until_direct, peer)
            self._punching[peer] = wire.remote

    async def answer_punch(self, link: ReadWriteCloser, route: Address) -> None:
        with suppress(ServerError), exchange(PUNCH_TIMEOUT_S):
            async with punch.open_holes(self._servers, self._relay_of(route)) as holes:
                await self._dial_through(holes, await punch.lead(link, holes), None)

    async def _call(self, route: Address) -> WanServer:
        if self.attendance.is_wanted(route.relay):
            raise ServerError("the relay is out of reach")
        server = await self._calls.connect(relay.relay_of(route))
        if len(self._calls) <= CALLS_KEPT_MAX:
            self._calls.keep(server, relay.KEEP_S)
        return server

    def _relay_of(self, route: Address) -> ServerContact:
        return replace(relay.relay_of(route), is_member=route.relay in self.attendance.hubs)

    async def _answer(self, circuit: Stream, route: Address) -> None:
        await self._resumer.answer(circuit, lambda stream: self._adopt(Wire(stream, route, is_initiator=False), None))

    async def _punch_until_direct(self, peer: str) -> None:
        pause_s = PUNCH_PAUSE_FIRST_S
        while True:
            try:
                with trio.move_on_after(PUNCH_TIMEOUT_S):
                    await self._punch(peer, self._punching[peer])
            except* Exception:  # noqa: BLE001 - the boundary of a connection; many NATs cannot be punched
                pass
            await trio.sleep(pause_s)
            pause_s = min(2 * pause_s, PUNCH_PAUSE_MAX_S)
            if self._peer_store.link(peer) != "relayed":
                break
        del self._punching[peer]

    async def _punch(self, peer: str, route: Address) -> None:
        async with punch.open_holes(self._servers, self._relay_of(route)) as holes:
            wire = await self.dial(route)
            try:
                session, answered = await self._introducer.meet(wire, peer)
                if not (answered.is_member and answered.id == peer):
                    return
                await select_muxer(wire, session)
                async with trio.open_nursery() as nursery:
                    link = await open_link(wire, session, peer, nursery, lambda: None, [PUNCH])
                    await self._dial_through(holes, await punch.follow(link, holes), peer)
                    nursery.cancel_scope.cancel()
            finally:
                await wire.drop()

    async def _dial_through(self, holes: list[punch.Hole], theirs: list[Address], dialled_peer: str | None) -> None:
        """Each hole that opens is adopted, and the dialler then keeps the first."""
        opened = []

        def adopt(stream: trio.SocketStream, address: Address) -> None:
            opened.append(address)
            self.punching = Health("working", f"a hole was punched to {address}")
            self._adopt(Wire(stream, address, is_initiator=dialled_peer is not None), dialled_peer)

        await punch.dial_all(holes, theirs, adopt)
        if not opened:
            self.punching = Health("failing", "the latest try opened no hole; a router may pick a new port each time")
