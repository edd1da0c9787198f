"""At most one connection to each server under one identity, kept for as long as someone needs it.

A server limits the connections of one peer, counting the dead ones that a move leaves behind, and how often one address
may connect. And with two connections, a relay might send a circuit down the one that is about to close.
"""

from collections.abc import Awaitable, Callable

import trio

from soulchain.net.wan.server import EXCHANGE_TIMEOUT_S, ServerContact, WanServer


class Pool:
    def __init__(self, connect: Callable[[ServerContact], Awaitable[WanServer]], nursery: trio.Nursery) -> None:
        self._connect = connect
        self._nursery = nursery
        self._needed_until: dict[WanServer, float] = {}
        self._connecting: dict[str, trio.Event] = {}

    def __len__(self) -> int:
        return len(self._needed_until)

    def find(self, peer_id: str) -> WanServer | None:
        """The connection that is open already, if any. It stays so for one exchange."""
        for server in self._needed_until:
            if server.peer_id == peer_id and not server.mux.is_ended:
                self.keep(server, EXCHANGE_TIMEOUT_S)
                return server
        return None

    async def connect(self, contact: ServerContact) -> WanServer:
        """Like `find`, but connects if it must. Call it inside an `exchange`."""
        while attempt := self._connecting.get(contact.peer_id):
            await attempt.wait()
        if server := self.find(contact.peer_id):
            return server
        self._connecting[contact.peer_id] = trio.Event()
        try:
            server = await self._connect(contact)
        finally:
            self._connecting.pop(contact.peer_id).set()
        self._needed_until[server] = trio.current_time() + EXCHANGE_TIMEOUT_S
        self._nursery.start_soon(self._close_once_unused, server)
        return server

    def keep(self, server: WanServer, for_s: float) -> None:
        if server in self._needed_until:
            self._needed_until[server] = max(self._needed_until[server], trio.current_time() + for_s)

    def close(self) -> None:
        for server in self._needed_until:
            server.close()

    async def _close_once_unused(self, server: WanServer) -> None:
        with server:
            while not server.mux.is_ended and trio.current_time() < self._needed_until[server]:
                with trio.move_on_at(self._needed_until[server]):
                    await server.wait_closed()
                if not server.mux.is_idle:
                    self.keep(server, EXCHANGE_TIMEOUT_S)
        del self._needed_until[server]
