"""DHT discovery: keeps this node announced under today's key, and the peer store in step with the other providers.

It works in rounds, which grow rare while nothing changes. That is enough, because a device that arrives or moves runs a
round of its own, and dials us. Each round also looks under yesterday's and tomorrow's key, which covers midnight, and
clocks that are up to a day apart.
"""

import random
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import trio

from soulchain.net import beacon
from soulchain.net.address import Address
from soulchain.net.peer_store import ADDRESSES_MAX, PeerStore
from soulchain.net.report import Health
from soulchain.net.wan import bootstrap, dht
from soulchain.net.wan.relay import Relays
from soulchain.net.wan.server import ServerContact, ServerError, Servers, WanServer, exchange

PAUSE_FIRST_S = 4.0
PAUSE_GROWTH = 3
PAUSE_MAX_S = 20 * 60.0
UNREACHABLE_PAUSE_MAX_S = 5 * 60.0
OFFLINE_PAUSE_MAX_S = 30.0


class DhtDiscovery:
    def __init__(
        self,
        secret: bytes,
        peer_id: str,
        entry_points: tuple[str, ...],
        own_addresses: Callable[[], list[Address]],
        peer_store: PeerStore,
        servers: Servers,
        relays: Relays,
    ) -> None:
        self.health = Health("starting")
        self.answered: list[ServerContact] = []
        """The servers that answered the latest lookup of today's key."""
        self.observed: Address | None = None
        self._secret = secret
        self._peer_id = peer_id
        self._entry_points = entry_points or bootstrap.PUBLIC_BOOTSTRAP
        self._own_addresses = own_addresses
        self._peer_store = peer_store
        self._servers = servers
        self._relays = relays
        self._published: set[str] = set()
        self._found: dict[str, dict[Address, None]] = {}  # in this round
        self._turn, self._pause = trio.CancelScope(), trio.CancelScope()
        self._pause_s = PAUSE_FIRST_S

    def restart(self) -> None:
        """Give up this round and begin again, because this machine is somewhere else."""
        self._turn.cancel()
        self._pause_s = PAUSE_FIRST_S

    def hurry(self) -> None:
        """Finish this round and begin another soon, because what we announced is out of date."""
        self._pause.deadline = min(self._pause.deadline, trio.current_time() + PAUSE_FIRST_S)
        self._pause_s = PAUSE_FIRST_S

    async def run(self) -> None:
        while True:
            self._turn, self._pause = trio.CancelScope(), trio.CancelScope()
            with self._turn:
                await self._round()
                pause_s = min(self._pause_s, self._pause_max_s())
                self._pause_s = pause_s * PAUSE_GROWTH
                with self._pause:
                    await trio.sleep(pause_s * random.uniform(0.7, 1.0))

    def _pause_max_s(self) -> float:
        if not self.answered:
            return OFFLINE_PAUSE_MAX_S
        return PAUSE_MAX_S if self._relays.addresses() else UNREACHABLE_PAUSE_MAX_S

    async def _round(self) -> None:
        day, self._found = beacon.today(), {}
        key = dht.daily_key(self._secret, day)
        walk = await self._look(key, [*await bootstrap.resolve(self._entry_points), *self.answered])
        self.answered = walk.answered
        if not walk.answered:
            reason = walk.last_error or "no bootstrap name can be looked up"
            self.health, self.observed = Health("failing", f"no DHT server answers ({reason})"), None
            return
        # Closest first, so that a restart finds the same relays, and what the servers remember of us stays true.
        await self._relays.fill(walk.answered)
        await self._observe(walk.answered[0])
        self.health = await self._announce(key, walk.answered[: dht.REPLICAS])
        for neighbour in (day - 1, day + 1):
            await self._look(dht.daily_key(self._secret, neighbour), walk.answered)
        for gone in self._published - self._found.keys():
            self._peer_store.replace("dht", gone, [])
        self._published = set(self._found)

    async def _look(self, key: bytes, seeds: list[ServerContact]) -> dht.Walk:
        return await dht.walk(key, seeds, partial(self._ask, key))

    async def _ask(self, key: bytes, contact: ServerContact) -> list[ServerContact]:
        async with self._visit(contact) as server:
            answer = await dht.get_providers(server, key)
        self._publish(answer.providers)
        return answer.closer

    async def _observe(self, contact: ServerContact) -> None:
        with suppress(ServerError):
            async with self._visit(contact) as server:
                self.observed = await server.observe()

    @asynccontextmanager
    async def _visit(self, contact: ServerContact) -> AsyncIterator[WanServer]:
        """An exchange that does not name this device, unless the server knows it already."""
        with exchange():
            if server := self._relays.pool.find(contact.peer_id):
                yield server
            else:
                with await self._servers.visit(contact) as server:
                    yield server

    async def _announce(self, key: bytes, closest: list[ServerContact]) -> Health:
        addresses, accepted = self._public_addresses(), 0

        async def tell(contact: ServerContact) -> None:
            nonlocal accepted
            with suppress(ServerError), exchange():
                server = await self._relays.pool.connect(contact)
                self._publish((await dht.add_provider(server, key, self._peer_id, addresses)).providers)
                accepted += 1

        async with trio.open_nursery() as nursery:
            for contact in closest:
                nursery.start_soon(tell, contact)
        if not (addresses and accepted):
            return Health("failing", "DHT servers answer, but none took this device's address")
        if not self._relays.addresses():
            return Health("working", f"no relay gave a reservation ({self._relays.last_error})")
        return Health("working")

    def _public_addresses(self) -> list[Address]:
        own = self._own_addresses()
        if seen := self.observed:
            # The user may have forwarded our port on the router, and a wrong guess costs one dial.
            own += [
                replace(seen, port=each.port) for each in own if each.scheme == seen.scheme and not each.is_loopback
            ]
        return [address for address in dict.fromkeys(self._relays.addresses() + own) if address.is_public]

    def _publish(self, providers: list[ServerContact]) -> None:
        for provider in providers:
            peer = provider.peer_id
            if peer == self._peer_id or (peer not in self._found and len(self._found) >= dht.PROVIDERS_MAX):
                continue
            known = self._found.setdefault(peer, {})
            # Servers keep a device's old addresses too. Any relay that is current will do, so the relays go first.
            for address in sorted(provider.addresses, key=lambda each: not each.relay):
                if len(known) < ADDRESSES_MAX:
                    known[address] = None
            self._published.add(peer)
            self._peer_store.replace("dht", peer, known)
