"""DHT discovery: keeps this node announced under its alias, and the peer store in step with the other providers.

It works in rounds, which grow rare while nothing changes. That is enough, because a device that arrives or moves runs a
round of its own, and dials us. A round first finds out, under an id that is used once, which network this is. So an
alias is never shown from two.
"""

import os
import random
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import trio

from soulchain.net.address import Address
from soulchain.net.memory import NetworkMemory, today
from soulchain.net.peer_store import ADDRESSES_MAX, PeerStore
from soulchain.net.report import Health
from soulchain.net.wan import dht
from soulchain.net.wan.aliases import SLOTS, DaySlot, alias_of, slot_for
from soulchain.net.wan.known_servers import KnownServers
from soulchain.net.wan.relay import Reservations
from soulchain.net.wan.server import ServerContact, ServerError, Servers, WanServer, exchange

PAUSE_FIRST_S = 4.0
PAUSE_GROWTH = 3
PAUSE_MAX_S = 20 * 60.0
UNREACHABLE_PAUSE_MAX_S = 5 * 60.0
OFFLINE_PAUSE_MAX_S = 30.0
DAY_CHECK_S = 3.0
KNOWN_ADDRESSES_FIRST_S = 2.0

_Providers = dict[tuple[DaySlot, str], dict[Address, None]]  # by where and under which alias they are announced


class DhtDiscovery:
    def __init__(
        self,
        secret: bytes,
        peer_id: str,
        known_servers: KnownServers,
        announced: Callable[[], list[Address]],
        peer_store: PeerStore,
        memory: NetworkMemory,
        servers: Servers,
        reservations: Reservations,
    ) -> None:
        """`announced` gives the addresses, other than relays, that strangers may be told."""
        self.health = Health("starting")
        self.answered: list[ServerContact] = []
        """The servers that answered the latest lookup of our own key."""
        self.observed: Address | None = None
        self._secret = secret
        self._peer_id = peer_id
        self._known_servers = known_servers
        self._announced = announced
        self._peer_store = peer_store
        self._memory = memory
        self._servers = servers
        self._reservations = reservations
        self._slot: DaySlot | None = None  # None until we know which network this is
        self._members = {peer_id}
        self._providers: _Providers = {}
        self._found: _Providers = {}  # in this round
        self._published: set[str] = set()
        self._turn, self._pause = trio.CancelScope(), trio.CancelScope()
        self._pause_s = PAUSE_FIRST_S

    def restart(self) -> None:
        """Give up this round and begin again, because this machine is somewhere else, or the day is another."""
        self._turn.cancel()
        self._slot, self._pause_s = None, PAUSE_FIRST_S

    def hurry(self) -> None:
        """Finish this round and run one more soon, because what we announced is out of date."""
        self._pause.deadline = min(self._pause.deadline, trio.current_time() + PAUSE_FIRST_S)

    def recognise(self, peer: str, dialled: str | None) -> bool:
        """A member has introduced itself, so its aliases are known from now on. Is `dialled` one of them?"""
        if peer not in self._members:
            self._members.add(peer)
            self._publish()
        return any(alias == dialled == alias_of(self._secret, peer, slot) for slot, alias in self._providers)

    async def run(self) -> None:
        while True:
            self._turn, self._pause = trio.CancelScope(), trio.CancelScope()
            with self._turn:
                await self._round(day := today())
                pause_s = min(self._pause_s, self._pause_max_s())
                self._pause_s = pause_s * PAUSE_GROWTH
                with self._pause, trio.move_on_after(pause_s * random.uniform(0.7, 1.0)):
                    while today() == day:  # noqa: ASYNC110 - the clock of the day can jump
                        await trio.sleep(DAY_CHECK_S)
                    self.restart()

    def _pause_max_s(self) -> float:
        if not self.answered:
            return OFFLINE_PAUSE_MAX_S
        return PAUSE_MAX_S if self._reservations.addresses() else UNREACHABLE_PAUSE_MAX_S

    async def _round(self, day: int) -> None:
        seeds, self._found = await self._known_servers.seeds(), {}
        try:
            if not (self._slot and self._slot.day == day and await self._reservations.is_any_alive()):
                self._slot = slot_for(await self._locate(seeds), day, self._memory)
                self._reservations.go_by(self._slot.alias_seed(self._secret, self._peer_id))
            walk = await self._look(slot := self._slot, seeds)
            if not walk.answered:
                raise ServerError(walk.last_error)
        except ServerError as error:
            self.health = Health("failing", f"no DHT server answers ({error})")
            self.answered, self.observed = [], None
            return
        self.answered = walk.answered
        self._known_servers.note(walk)
        # Closest first, so that a restart finds the same relays, and what the servers remember of us stays true.
        await self._reservations.fill(walk.answered)
        self.health = await self._announce(slot, walk.answered[: dht.REPLICAS])
        await self._look_for_others(slot, walk.answered)
        self._providers = self._found
        self._publish()

    async def _locate(self, seeds: list[ServerContact]) -> str:
        """Name this network, by our address on it and the one that the first server to answer sees."""
        places = []

        async def ask(contact: ServerContact) -> list[ServerContact]:
            with exchange(), await self._servers.visit(contact) as server:
                seen = await server.observe()
                self.observed = seen
                places.append(f"{server.local.host} {seen.host if seen else ''}")
            asking.cancel()
            return []

        with trio.CancelScope() as asking:
            walk = await dht.walk(os.urandom(32), seeds, ask)
            if not places:
                raise ServerError(walk.last_error or "no bootstrap name can be looked up")
        return places[0]

    async def _look_for_others(self, own: DaySlot, seeds: list[ServerContact]) -> None:
        """Asking for a key from a second network ties the two together, so that is only for a node that is alone."""
        if own.number and not self._peer_store.member_links:
            await trio.sleep(KNOWN_ADDRESSES_FIRST_S)
        for day in (own.day, own.day - 1, own.day + 1):  # clocks may be a day apart
            for slot in (DaySlot(day, number) for number in range(SLOTS)):
                if self._peer_store.member_links and (own.number or day != own.day):
                    return
                if slot != own:
                    await self._look(slot, seeds)
                # Each node uses its slots in order. But servers forget, so we go at least as far as our own.
                if not any(slot == used for used, _ in self._found) and (day != own.day or slot.number > own.number):
                    break

    async def _look(self, slot: DaySlot, seeds: list[ServerContact]) -> dht.Walk:
        return await dht.walk(slot.key(self._secret), seeds, partial(self._ask, slot))

    async def _ask(self, slot: DaySlot, contact: ServerContact) -> list[ServerContact]:
        async with self._visit(contact) as server:
            answer = await dht.get_providers(server, slot.key(self._secret))
        self._take(slot, answer.providers)
        return answer.closer

    @asynccontextmanager
    async def _visit(self, contact: ServerContact) -> AsyncIterator[WanServer]:
        """An exchange that does not show the alias, unless the server knows it already."""
        with exchange():
            if server := self._reservations.pool.find(contact.peer_id):
                yield server
            else:
                with await self._servers.visit(contact) as server:
                    yield server

    async def _announce(self, slot: DaySlot, closest: list[ServerContact]) -> Health:
        relays, accepted = self._reservations.addresses(), 0
        addresses = [replace(each, target="") for each in dict.fromkeys(relays + self._announced()) if each.is_public]
        key, alias = slot.key(self._secret), alias_of(self._secret, self._peer_id, slot)

        async def tell(contact: ServerContact) -> None:
            nonlocal accepted
            with suppress(ServerError), exchange():
                server = await self._reservations.pool.connect(contact)
                self._take(slot, (await dht.add_provider(server, key, alias, addresses)).providers)
                accepted += 1

        if addresses and slot.number < SLOTS:
            async with trio.open_nursery() as nursery:
                for contact in closest:
                    nursery.start_soon(tell, contact)
            if not accepted:
                return Health("failing", "DHT servers answer, but none took this device's address")
        return Health("working", "" if relays else f"no relay gave a reservation ({self._reservations.last_error})")

    def _take(self, slot: DaySlot, providers: list[ServerContact]) -> None:
        for provider in providers:
            entry = slot, provider.peer_id
            if entry in self._found or sum(slot == used for used, _ in self._found) < dht.PROVIDERS_MAX:
                known = self._providers[entry] = self._found.setdefault(entry, {})
                # Any relay that is current will do, so the relays go first.
                for address in sorted(provider.addresses, key=lambda each: not each.relay):
                    if len(known) < ADDRESSES_MAX:
                        known[replace(address, target=provider.peer_id if address.relay else "")] = None
        if providers:
            self._publish()

    def _publish(self) -> None:
        """A provider goes by its owner's id where we can tell that, and until then by its alias."""
        members = self._members | self._peer_store.named_by_others_than("dht")
        slots = {slot for slot, _ in self._providers}
        owners = {alias_of(self._secret, peer, slot): peer for slot in slots for peer in members}
        found: dict[str, list[dict[Address, None]]] = {}
        for slot, alias in sorted(self._providers, key=lambda entry: (-entry[0].day, -entry[0].number)):
            if (owner := owners.get(alias, alias)) != self._peer_id:
                found.setdefault(owner, []).append(self._providers[slot, alias])
        for peer in self._published | found.keys():
            # A device may be back at any of its networks, so each alias gets an even share of the room.
            self._peer_store.replace("dht", peer, filter(None, sum(zip_longest(*found.get(peer, ())), ())))
        self._published = set(found)
