"""Wires the DHT, the relays and hole punching together, and is all that `Network` sees of them.

We punch only with a peer that has proved membership, so a stranger can neither learn a port nor make us dial one.
"""

from collections.abc import Callable
from contextlib import suppress

import trio
from libp2p.io.abc import ReadWriteCloser

from soulchain.net.address import Address
from soulchain.net.peer_store import PeerStore
from soulchain.net.roaming import Roaming
from soulchain.net.upgrade import Upgrader
from soulchain.net.wan import punch
from soulchain.net.wan.discovery import DhtDiscovery
from soulchain.net.wan.mux import Stream
from soulchain.net.wan.relay import Relays
from soulchain.net.wan.resumable import StreamResumer
from soulchain.net.wan.server import ServerError, Servers, exchange
from soulchain.net.wire import Wire

PUNCH_TIMEOUT_S = 20.0
PUNCH_PAUSE_FIRST_S = 5.0
PUNCH_PAUSE_MAX_S = 600.0


class Wan:
    def __init__(
        self,
        secret: bytes,
        bootstrap: tuple[str, ...],
        own_addresses: Callable[[], list[Address]],
        upgrader: Upgrader,
        peer_store: PeerStore,
        roaming: Roaming,
        nursery: trio.Nursery,
        adopt: Callable[[Wire, str | None], None],
    ) -> None:
        """`adopt` takes over each new connection, with the peer to expect if we are to act as its dialler."""
        self._upgrader = upgrader
        self._peer_store = peer_store
        self._nursery = nursery
        self._adopt = adopt
        self._servers = Servers(upgrader, roaming, nursery)
        self._members: set[str] = set()
        self._punching: dict[str, Address] = {}  # the latest circuit to each
        self._resumer = StreamResumer(nursery)
        self.relays = Relays(self._servers, nursery, self._answer, on_lost=lambda: self.discovery.hurry())
        self.discovery: DhtDiscovery = DhtDiscovery(
            secret, upgrader.peer_id, bootstrap, own_addresses, peer_store, self._servers, self.relays
        )
        roaming.subscribers.append(self.discovery.restart)
        nursery.start_soon(self.discovery.run)

    async def dial(self, route: Address, peer: str) -> Wire:
        async def open_circuit() -> Stream:
            try:
                return await self.relays.open_circuit(route, peer)
            except ServerError as error:
                raise ConnectionError(str(error)) from error

        return Wire(await self._resumer.dial(open_circuit), route, is_initiator=True)

    def on_relayed_member(self, peer: str, wire: Wire) -> None:
        """A relayed link has earned trust. The side that dialled it sets about replacing it."""
        self._members.add(peer)
        if wire.is_initiator:
            if peer not in self._punching:
                self._nursery.start_soon(self._punch_until_direct, peer)
            self._punching[peer] = wire.remote

    def protocols_for(self, peer: str) -> list[str]:
        """What this peer may ask for on a circuit, besides a link."""
        return [punch.PROTOCOL] if peer in self._members else []

    async def answer_punch(self, link: ReadWriteCloser, route: Address) -> None:
        with suppress(ServerError), exchange(PUNCH_TIMEOUT_S):
            async with punch.open_hole(self._servers, route) as hole:
                self._adopt(Wire(*await punch.lead(link, hole), is_initiator=False), None)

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
        async with punch.open_hole(self._servers, route) as hole:
            wire = await self.dial(route, peer)
            try:
                session = await self._upgrader.secure(wire, peer)
                async with trio.open_nursery() as nursery:
                    link = await self._upgrader.open_link(wire, session, nursery, lambda: None, [punch.PROTOCOL])
                    self._adopt(Wire(*await punch.follow(link, hole), is_initiator=True), peer)
                    nursery.cancel_scope.cancel()
            finally:
                await wire.drop()
