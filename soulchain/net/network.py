"""Keeps a link to every known peer, and serves each link in a task of its own.

That task owns its socket and is the boundary for errors: whatever a peer sends, at any layer, ends one connection at
most. Discovery only writes to the peer store, and a transport only supplies the byte stream inside a `Wire`.
"""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import trio
from libp2p.abc import ISecureConn

from soulchain.net import dial
from soulchain.net.address import Address, is_peer_id, parse_route
from soulchain.net.handshake_limiter import HandshakeLimiter
from soulchain.net.introduction import Counterpart, Introducer
from soulchain.net.link import Link, LinkClosedError
from soulchain.net.listeners import Listeners
from soulchain.net.memory import NetworkMemory, ServerList
from soulchain.net.peer_store import ADDRESSES_MAX, PeerStore
from soulchain.net.report import Health, NetworkReport
from soulchain.net.roaming import Roaming
from soulchain.net.settings import NetworkSettings
from soulchain.net.throttle import Throttle
from soulchain.net.upgrade import HUB, PROTOCOL, PUNCH, open_link, select_muxer, silence
from soulchain.net.wire import Wire

if TYPE_CHECKING:  # each of these is imported only if it is needed
    from soulchain.net.lan import LanDiscovery
    from soulchain.net.upnp import PortMapping
    from soulchain.net.wan.known_servers import KnownServers
    from soulchain.net.wan.wan import Wan

CONNECT_TIMEOUT_S = 5.0
TRUST_TIMEOUT_S = 20.0
DIAL_STAGGER_S = 0.05
RELAY_HANDICAP_S = 0.3
PUBLIC_DIALS_MAX = 64  # strangers on the DHT can list any number of addresses, and each dial holds a descriptor
LINGER_S = 5.0
SHUTDOWN_LINGER_S = 0.15

Serve = Callable[[Link], Awaitable[None]]
Report = Callable[[str], None]


@asynccontextmanager
async def open_network(
    settings: NetworkSettings,
    device_seed: bytes,
    discovery_secret: bytes,
    serve: Serve,
    report: Report,
    *,
    memory: NetworkMemory | None = None,
    acquaintances: Callable[[], Iterable[str]] = tuple,
    caps: Sequence[Throttle] = (),
) -> AsyncIterator["Network"]:
    """Listen, dial and discover while the block runs.

    `serve` runs once for each link, which closes when it ends. `report` takes rare one-line notices for the user.
    `acquaintances` gives the peer ids that are to be recognised even under another token. What this node relays for
    others counts against `caps`.
    """
    settings.check()
    silence("libp2p", "multiaddr", "noise", "zeroconf")
    memory = memory or NetworkMemory()
    with closing(Listeners(settings, memory)) as listeners:
        try:
            async with trio.open_nursery() as nursery:
                introducer = Introducer(device_seed, discovery_secret, lambda: network.all_addresses(), acquaintances)
                network: Network = Network(introducer, listeners, memory, caps, serve, report, nursery)
                network._start(settings, discovery_secret)
                yield network
                nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            if len(group.exceptions) > 1:
                raise
            # The caller's own exception should come out of the block as it went in.
            error = group.exceptions[0]
            raise error from error.__cause__


class Network:
    def __init__(
        self,
        introducer: Introducer,
        listeners: Listeners,
        memory: NetworkMemory,
        caps: Sequence[Throttle],
        serve: Serve,
        report: Report,
        nursery: trio.Nursery,
    ) -> None:
        self.on_change: Callable[[], None] = lambda: None
        """Called when our addresses, our relays or what we remember may have changed."""
        self._introducer = introducer
        self._listeners = listeners
        self._memory = memory
        self._caps = caps
        self._peer_store = PeerStore()
        self._serve = serve
        self._notify = report
        self._nursery = nursery
        self._handshakes = HandshakeLimiter()
        self._roaming = Roaming()
        self._lan: LanDiscovery | None = None
        self._wan: Wan | None = None
        self._known_servers: KnownServers | None = None
        self._mapping: PortMapping | None = None
        self._dialling: set[tuple[str, Address]] = set()
        self._public_dials = trio.Semaphore(PUBLIC_DIALS_MAX)
        self._reported: set[type[BaseException]] = set()

    @property
    def port(self) -> int:
        return self._listeners.port

    def addresses(self) -> list[str]:
        """The multiaddrs at which this node can be dialled now, without /p2p/."""
        return [str(address) for address in self._own_addresses()]

    def all_addresses(self) -> list[Address]:
        """With a guess: the user may have forwarded our port on the router, and a wrong guess costs one dial."""
        own = self._own_addresses()
        if seen := self._wan and self._wan.observed:
            own += [replace(seen, port=it.port) for it in own if it.scheme == seen.scheme and not it.is_loopback]
        return list(dict.fromkeys(own))

    def report(self) -> NetworkReport:
        found = NetworkReport(
            listening=tuple(self.addresses()),
            lan=self._lan.health if self._lan else Health(),
            upnp=self._mapping.health if self._mapping else Health(),
            peers=self._peer_store.report(),
            direct_links=tuple(
                peer for peer in self._peer_store.member_links if self._peer_store.link(peer) == "direct"
            ),
        )
        if wan := self._wan:
            found = replace(
                found,
                relays=tuple(map(str, wan.reservations.addresses())),
                observed_address=str(wan.observed) if wan.observed else None,
                hubs=tuple(wan.attendance.hubs),
                guests=tuple(wan.hub.attending),
                punching=wan.punching,
            )
        if dht := wan and wan.discovery:
            known = len(self._memory.kept.servers.servers)
            found = replace(found, dht=dht.health, dht_peers=len(dht.answered), known_servers=known)
        return found

    def learn(self, peer_id: str, addresses: Iterable[str]) -> None:
        """Replace what the soul says about where a peer is. Whatever is malformed is ignored."""
        self._take("soul", peer_id, addresses)

    def learn_servers(self, lists: list[ServerList]) -> None:
        """Replace what the soul says about DHT servers."""
        if self._known_servers:
            self._known_servers.heard = lists

    def forget(self, peer_id: str) -> None:
        """Stop dialling a peer, unless the settings name it or it announces itself."""
        self._memory.forget_member(peer_id)
        for source in ("soul", "memory"):
            self._take(source, peer_id, ())

    def _take(self, source: str, peer_id: str, addresses: Iterable[str]) -> None:
        if peer_id == self._introducer.peer_id or not is_peer_id(peer_id):
            return
        parsed = []
        for text in islice(addresses, 4 * ADDRESSES_MAX):
            with suppress(ValueError):
                parsed.append(parse_route(text))
        # A public relay is a stranger, whom a node that keeps off the DHT does not want to meet.
        usable = (each for each in parsed if not each.relay or (each.target and self._known_servers))
        self._peer_store.replace(source, peer_id, (address for address in usable if address.is_dialable))

    def _start(self, settings: NetworkSettings, secret: bytes) -> None:
        peer_store, nursery, roaming = self._peer_store, self._nursery, self._roaming
        for peer, addresses in settings.peer_addresses().items():
            peer_store.replace("settings", peer, addresses)
        for peer, sighting in self._memory.kept.members.items():
            self._take("memory", peer, sighting.addresses)
        nursery.start_soon(self._listeners.run, lambda wire: self._adopt(wire, None))
        nursery.start_soon(self._dial_all)
        nursery.start_soon(roaming.watch)
        roaming.subscribers += [self._listeners.follow_move, peer_store.hurry, lambda: self.on_change()]
        if "lan" in settings.discovery:
            from soulchain.net.lan import LanDiscovery

            self._lan = LanDiscovery(self._introducer.cards, self._listeners.dialable, peer_store, self._notify)
            roaming.subscribers.append(self._lan.note_move)
            nursery.start_soon(self._lan.run)
        if "dht" in settings.discovery:
            from soulchain.net.wan.known_servers import KnownServers

            self._known_servers = KnownServers(settings.bootstrap, self._memory)
            self._wide_area().join_dht(secret, self._known_servers, self._addresses_for_strangers, self._memory)
            self._wide_area().reservations.on_held = lambda: self.on_change()
        if settings.upnp:
            from soulchain.net.upnp import PortMapping

            self._mapping = PortMapping(lambda: self.port, self._wan.announce_again if self._wan else lambda: None)
            roaming.subscribers.append(self._mapping.hurry)
            nursery.start_soon(self._mapping.run)

    def _wide_area(self) -> "Wan":
        if self._wan is None:
            from soulchain.net.wan.wan import Wan

            self._wan = Wan(
                self._introducer,
                self._peer_store,
                self._roaming,
                self._caps,
                self._nursery,
                self._adopt,
                self._remember,
            )
        return self._wan

    def _own_addresses(self) -> list[Address]:
        mapped = self._mapping.address if self._mapping else None
        return self._listeners.dialable() + ([mapped] if mapped else [])

    def _addresses_for_strangers(self) -> list[Address]:
        """A random port outlasts a router's address, and an IPv6 address may end the same on every network."""
        if self._listeners.is_chosen:
            return self.all_addresses()
        return [address for address in self._listeners.dialable() if address.scheme == "ip4"]

    def _remember(self, peer: str, *answered_at: Address) -> None:
        before = self._memory.kept.members
        addresses = (str(address) for address in answered_at if not address.is_loopback)
        self._memory.note_member(peer, addresses, also_linked=self._peer_store.member_links)
        for each in before.keys() | (now := self._memory.kept.members).keys():
            self._take("memory", each, now[each].addresses if each in now else ())
        self.on_change()

    async def _dial_all(self) -> None:
        while True:
            peer, addresses = await self._peer_store.next_due()
            idle = [address for address in addresses if (peer, address) not in self._dialling]
            for is_relayed in (False, True):
                # A direct address gets a start, unless it is still silent from the last try.
                handicap_s = RELAY_HANDICAP_S if is_relayed and not all(address.relay for address in idle) else 0
                for rank, address in enumerate(each for each in idle if bool(each.relay) == is_relayed):
                    self._dialling.add((peer, address))
                    self._nursery.start_soon(self._dial, peer, address, handicap_s + rank * DIAL_STAGGER_S)

    async def _dial(self, peer: str, address: Address, delay_s: float) -> None:
        with ExitStack() as attempt:
            attempt.callback(self._dialling.discard, (peer, address))
            await trio.sleep(delay_s)
            if address.is_public:
                await self._public_dials.acquire()
                attempt.callback(self._public_dials.release)
            if not self._peer_store.is_worth_dialling(peer, address):
                return
            try:
                wire = await self._connect(address)
            except (OSError, trio.TooSlowError) as error:
                self._peer_store.note_failure(peer, address, dial.describe(error))
                return
            # A dead link is slow to close, and the next try need not wait for that.
            await self._carry(wire, peer, on_served=attempt.close, is_listening=not address.relay)

    async def _connect(self, address: Address) -> Wire:
        if address.relay and self._wan:
            return await self._wan.dial(address)
        with trio.fail_after(CONNECT_TIMEOUT_S):
            return Wire(await dial.connect(address), address, is_initiator=True)

    def _adopt(self, wire: Wire, dialled_peer: str | None) -> None:
        self._nursery.start_soon(self._carry, wire, dialled_peer)

    async def _carry(
        self,
        wire: Wire,
        dialled_peer: str | None,
        on_served: Callable[[], None] = lambda: None,
        *,
        is_listening: bool = False,
    ) -> None:
        """`is_listening` says that the peer can be dialled at the wire's address, which is no circuit or hole."""
        probation = trio.move_on_after(TRUST_TIMEOUT_S)
        if not wire.is_initiator:
            self._handshakes.enter(probation, wire.remote.host)
        try:
            async with _closing(wire, probation):
                with self._roaming.tether(probation, wire.local_ip):
                    await self._upgrade_and_serve(wire, dialled_peer, probation, is_listening=is_listening)
                on_served()
        finally:
            self._handshakes.leave(probation)

    async def _upgrade_and_serve(
        self, wire: Wire, dialled_peer: str | None, probation: trio.CancelScope, *, is_listening: bool
    ) -> None:
        session, peer = await self._meet(wire, dialled_peer)
        # Addresses race as far as the introduction, because whoever now holds a stale one may be the first to answer.
        if wire.is_initiator and self._peer_store.has_lost_race(peer.id, wire.remote):
            return

        def end_probation() -> None:
            probation.deadline = math.inf
            self._handshakes.leave(probation)

        if await select_muxer(wire, session, *([HUB] if peer.is_member and not wire.remote.relay else [])) == HUB:
            end_probation()
            wire.trusted.set()
            await self._wide_area().hub.serve(peer.id, wire, session)
            return
        wan = self._wan if wire.remote.relay else None

        def on_trust() -> None:
            end_probation()
            lifetime.enter_context(self._peer_store.trusted(peer.id, peer.addresses))
            self._follow_up(peer, wire, is_listening=is_listening)
            if wan:
                lifetime.callback(self._peer_store.reset_backoff, peer.id)  # direct dials have gone on failing
                wan.on_relayed_member(peer.id, wire)

        with ExitStack() as lifetime:
            lifetime.enter_context(
                self._peer_store.linked(peer.id, is_outbound=wire.is_initiator, is_relayed=bool(wan))
            )
            async with trio.open_nursery() as nursery:
                protocols = [PROTOCOL, *([PUNCH] if wan and peer.is_member else [])]
                link = await open_link(wire, session, peer.id, nursery, on_trust, protocols)
                if wan and link.protocol == PUNCH:
                    await wan.answer_punch(link, wire.remote)
                else:
                    await self._serve_guarded(link)
                nursery.cancel_scope.cancel()
        if dialled_peer and not wire.trusted.is_set():
            who = "the device" if peer.is_recognised else "a node"
            self._peer_store.note_failure(
                dialled_peer, wire.remote, f"{who} answered, but did not prove that it has our token"
            )

    async def _meet(self, wire: Wire, dialled_peer: str | None) -> tuple[ISecureConn, Counterpart]:
        """A node that we do not recognise is let through, so that the sync handshake tells both ends what is wrong."""
        try:
            session, peer = await self._introducer.meet(wire, dialled_peer)
            dht = self._wan.discovery if self._wan and peer.is_member else None
            is_its_alias = dht and dht.recognise(peer.id, dialled_peer)
            if dialled_peer not in (None, peer.id) and peer.is_recognised and not is_its_alias:
                raise LinkClosedError("another member has that address")
        except Exception:
            if dialled_peer:
                self._peer_store.note_failure(
                    dialled_peer, wire.remote, "what answers there did not prove this peer id"
                )
            raise
        return session, peer

    def _follow_up(self, peer: Counterpart, wire: Wire, *, is_listening: bool) -> None:
        """Remember where a member has answered, and use it as a hub if it is on the internet."""
        self._remember(peer.id, *([wire.remote] if is_listening else []))
        public = [wire.remote] if is_listening and wire.is_public else peer.addresses
        if public and peer.is_member and peer.id != self._introducer.peer_id:
            self._wide_area().attendance.attend(peer.id, public)

    async def _serve_guarded(self, link: Link) -> None:
        try:
            await self._serve(link)
        except* LinkClosedError:
            pass
        except* Exception as group:  # noqa: BLE001
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            # Once for each kind, or a peer that can provoke the fault could fill the log.
            if type(error) not in self._reported:
                self._reported.add(type(error))
                self._notify(f"The link to {link.remote_address} was closed after an internal error: {error!r:.200}")


@asynccontextmanager
async def _closing(wire: Wire, probation: trio.CancelScope) -> AsyncIterator[None]:
    """A connection's boundary: no error leaves the block, and the wire is closed after it, gently if time allows."""
    try:
        with probation:
            yield
            with trio.move_on_after(LINGER_S):
                await wire.linger()
    except* Exception:  # noqa: BLE001
        # libp2p raises anything from ValueError to InvalidTag at bad bytes, and none of it concerns the user.
        # It may come grouped with a cancellation, which `suppress` would let through whole.
        pass
    finally:
        if wire.trusted.is_set():  # the node may be stopping, with a member's last bytes still on their way
            with trio.CancelScope(deadline=trio.current_time() + SHUTDOWN_LINGER_S, shield=True):
                await wire.linger()
        await wire.drop()
