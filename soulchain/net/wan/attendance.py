"""Our connections to the members that can be dialled from the internet. Each is our relay, and names the others there.

A keeper may be among them, and is not trusted. All that it can make us dial is a circuit through itself.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import trio
from libp2p.utils import read_varint_prefixed_bytes

from soulchain.net.address import Address, is_peer_id
from soulchain.net.peer_store import PeerStore
from soulchain.net.wan.hub import ATTEND, CONNECTIONS_MAX
from soulchain.net.wan.relay import through
from soulchain.net.wan.server import Answer, ServerContact, ServerError, Servers, WanServer, exchange

HUBS_MAX = 4
RETURN_PAUSE_FIRST_S = 1.0
RETURN_PAUSE_MAX_S = 30.0


class Attendance:
    def __init__(
        self,
        peer_id: str,
        servers: Servers,
        peer_store: PeerStore,
        nursery: trio.Nursery,
        answer: Answer,
        on_reached: Callable[[str, Address], None],
    ) -> None:
        self.hubs: dict[str, WanServer] = {}
        self.observed: Address | None = None
        self._peer_id = peer_id
        self._servers = servers
        self._peer_store = peer_store
        self._nursery = nursery
        self._answer = answer
        self._on_reached = on_reached
        self._wanted: dict[str, ServerContact] = {}
        self._present: dict[str, list[str]] = {}  # by hub

    def attend(self, peer: str, addresses: Iterable[Address]) -> None:
        """A member is linked, and may answer at these. We keep a connection to it for as long as it does."""
        if peer not in self._wanted:
            self._nursery.start_soon(self._attend_on, peer)
        self._wanted[peer] = ServerContact(peer, tuple(addresses), is_member=True)

    def is_wanted(self, peer: str) -> bool:
        return peer in self._wanted

    async def _attend_on(self, peer: str) -> None:
        pause_s, has_answered = RETURN_PAUSE_FIRST_S, False
        while len(self.hubs) < HUBS_MAX:
            contact, hub, began_s = self._wanted[peer], None, trio.current_time()
            with suppress(ServerError):
                with exchange():
                    hub = await self._servers.connect(contact, None, self._answer)
                with hub:
                    has_answered = True
                    await self._listen_to(hub)
            is_still_there = has_answered and self._peer_store.link(peer) == "direct"
            if hub is None and contact is self._wanted[peer] and not is_still_there:
                break  # its next link brings us back
            if trio.current_time() - began_s > RETURN_PAUSE_MAX_S:
                pause_s = RETURN_PAUSE_FIRST_S
            await trio.sleep(pause_s)
            pause_s = min(2 * pause_s, RETURN_PAUSE_MAX_S)
        del self._wanted[peer]

    async def _listen_to(self, hub: WanServer) -> None:
        with exchange():
            self.observed = await hub.observe()
            stream = await hub.open_stream(ATTEND)
        if len(self.hubs) >= HUBS_MAX:
            return
        self.hubs[hub.peer_id] = hub
        self._on_reached(hub.peer_id, hub.address)
        try:
            while True:
                with exchange(float("inf")):
                    named = (await read_varint_prefixed_bytes(stream)).decode().split()[:CONNECTIONS_MAX]
                self._note(hub.peer_id, [peer for peer in named if is_peer_id(peer) and peer != self._peer_id])
        finally:
            self._note(hub.peer_id, [])
            del self.hubs[hub.peer_id], self._present[hub.peer_id]

    def _note(self, hub: str, present: list[str]) -> None:
        before, self._present[hub] = self._present.get(hub, []), present
        for peer in {*before, *present}:
            hubs = (self.hubs[each] for each, there in self._present.items() if peer in there)
            self._peer_store.replace("hub", peer, (replace(through(each), target=peer) for each in hubs))
