"""Keeps a link to every known peer, and serves each link in a task of its own.

That task owns its socket and is the boundary for errors: whatever a peer sends, at any layer, ends one connection at
most. Discovery only writes to the peer store, and a transport only supplies the byte stream inside a `Wire`.
"""

import math
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING

import trio

from soulchain.net import dial, sockets
from soulchain.net.address import Address, is_peer_id, parse
from soulchain.net.handshake_limiter import HandshakeLimiter
from soulchain.net.link import Link, LinkClosedError
from soulchain.net.peer_store import ADDRESSES_MAX, PeerStore
from soulchain.net.report import Health, NetworkReport
from soulchain.net.roaming import Roaming
from soulchain.net.settings import NetworkSettings
from soulchain.net.upgrade import PROTOCOL, Upgrader, silence
from soulchain.net.wire import Wire

if TYPE_CHECKING:  # each of these is imported only if it is switched on
    from soulchain.net.lan import LanDiscovery
    from soulchain.net.upnp import PortMapping
    from soulchain.net.wan.wan import Wan

CONNECT_TIMEOUT_S = 5.0
TRUST_TIMEOUT_S = 20.0
DIAL_STAGGER_S = 0.05
RELAY_HANDICAP_S = 0.3
PUBLIC_DIALS_MAX = 64  # strangers on the DHT can list any number of addresses, and each dial holds a descriptor
ACCEPT_RETRY_S = 0.1
LINGER_S = 5.0
SHUTDOWN_LINGER_S = 0.15

Serve = Callable[[Link], Awaitable[None]]
Report = Callable[[str], None]


@asynccontextmanager
async def open_network(
    settings: NetworkSettings, device_seed: bytes, discovery_secret: bytes, serve: Serve, report: Report
) -> AsyncIterator["Network"]:
    """Listen, dial and discover while the block runs.

    `serve` runs once for each link, which closes when it ends. `report` takes rare one-line notices for the user.
    """
    settings.check()
    silence("libp2p", "multiaddr", "noise", "zeroconf")
    chosen = settings.listen_addresses()
    listeners = sockets.listen_on(chosen) if chosen else sockets.listen_everywhere(settings.preferred_port)
    with ExitStack() as cleanup:
        for listener in listeners:
            cleanup.enter_context(listener)
        peer_store = PeerStore()
        for peer, addresses in settings.peer_addresses().items():
            peer_store.replace("settings", peer, addresses)
        bound = [Address.of_ip(*listener.getsockname()[:2]) for listener in listeners]
        try:
            async with trio.open_nursery() as nursery:
                network = Network(Upgrader(device_seed), bound, peer_store, serve, report, nursery)
                network._start(listeners, settings, discovery_secret)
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
        upgrader: Upgrader,
        bound: list[Address],
        peer_store: PeerStore,
        serve: Serve,
        report: Report,
        nursery: trio.Nursery,
    ) -> None:
        self.port = bound[0].port
        self._upgrader = upgrader
        self._bound = bound
        self._peer_store = peer_store
        self._serve = serve
        self._notify = report
        self._nursery = nursery
        self._handshakes = HandshakeLimiter()
        self._roaming = Roaming()
        self._lan: LanDiscovery | None = None
        self._wan: Wan | None = None
        self._mapping: PortMapping | None = None
        self._dialling: set[tuple[str, Address]] = set()
        self._public_dials = trio.Semaphore(PUBLIC_DIALS_MAX)
        self._reported: set[type[BaseException]] = set()

    def addresses(self) -> list[str]:
        """The multiaddrs at which this node can be dialled now, without /p2p/."""
        return [str(address) for address in self._own_addresses()]

    def report(self) -> NetworkReport:
        dht = self._wan.discovery if self._wan else None
        return NetworkReport(
            listening=tuple(self.addresses()),
            lan=self._lan.health if self._lan else Health(),
            dht=dht.health if dht else Health(),
            dht_peers=len(dht.answered) if dht else 0,
            relays=tuple(map(str, self._wan.relays.addresses())) if self._wan else (),
            observed_address=str(dht.observed) if dht and dht.observed else None,
            upnp=self._mapping.health if self._mapping else Health(),
            peers=self._peer_store.report(),
        )

    def learn(self, peer_id: str, addresses: Iterable[str]) -> None:
        """Replace what the soul says about where a peer is. Whatever is malformed is ignored."""
        if peer_id == self._upgrader.peer_id or not is_peer_id(peer_id):
            return
        parsed = []
        for text in islice(addresses, 4 * ADDRESSES_MAX):
            with suppress(ValueError):
                parsed.append(parse(text)[0])
        self._peer_store.replace("soul", peer_id, (address for address in parsed if address.is_dialable))

    def _start(self, listeners: list[socket.socket], settings: NetworkSettings, secret: bytes) -> None:
        peer_store, nursery, roaming = self._peer_store, self._nursery, self._roaming
        for listener in listeners:
            nursery.start_soon(self._accept_all, listener)
        nursery.start_soon(self._dial_all)
        nursery.start_soon(roaming.watch)
        roaming.subscribers.append(peer_store.hurry)
        if "lan" in settings.discovery:
            from soulchain.net.lan import LanDiscovery

            self._lan = LanDiscovery(secret, self._upgrader.peer_id, self._bound, peer_store, self._notify)
            nursery.start_soon(self._lan.run)
        if "dht" in settings.discovery:
            from soulchain.net.wan.wan import Wan

            self._wan = Wan(
                secret,
                settings.bootstrap,
                self._own_addresses,
                self._upgrader,
                peer_store,
                roaming,
                nursery,
                self._adopt,
            )
        if settings.upnp:
            from soulchain.net.upnp import PortMapping

            self._mapping = PortMapping(self.port, self._wan.discovery.hurry if self._wan else lambda: None)
            roaming.subscribers.append(self._mapping.hurry)
            nursery.start_soon(self._mapping.run)

    def _own_addresses(self) -> list[Address]:
        mapped = self._mapping.address if self._mapping else None
        return sockets.dialable(self._bound) + ([mapped] if mapped else [])

    async def _accept_all(self, listener: socket.socket) -> None:
        accepting = trio.socket.from_stdlib_socket(listener)
        while True:
            try:
                sock, remote = await accepting.accept()
            except OSError:  # out of descriptors, or the peer has already gone
                await trio.sleep(ACCEPT_RETRY_S)
            else:
                self._adopt(Wire(trio.SocketStream(sock), Address.of_ip(*remote[:2]), is_initiator=False), None)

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
                wire = await self._connect(peer, address)
            except (OSError, trio.TooSlowError) as error:
                self._peer_store.note_failure(peer, address, dial.describe(error))
                return
            # A dead link is slow to close, and the next try need not wait for that.
            await self._carry(wire, peer, on_served=attempt.close)

    async def _connect(self, peer: str, address: Address) -> Wire:
        if address.relay and self._wan:
            return await self._wan.dial(address, peer)
        with trio.fail_after(CONNECT_TIMEOUT_S):
            return Wire(await dial.connect(address), address, is_initiator=True)

    def _adopt(self, wire: Wire, dialled_peer: str | None) -> None:
        self._nursery.start_soon(self._carry, wire, dialled_peer)

    async def _carry(self, wire: Wire, dialled_peer: str | None, on_served: Callable[[], None] = lambda: None) -> None:
        probation = trio.move_on_after(TRUST_TIMEOUT_S)
        if not wire.is_initiator:
            self._handshakes.enter(probation, wire.remote.host)
        try:
            async with _closing(wire, probation):
                with self._roaming.tether(probation, wire.local_ip):
                    await self._upgrade_and_serve(wire, dialled_peer, probation)
                on_served()
        finally:
            self._handshakes.leave(probation)

    async def _upgrade_and_serve(self, wire: Wire, dialled_peer: str | None, probation: trio.CancelScope) -> None:
        try:
            session = await self._upgrader.secure(wire, dialled_peer)
        except Exception:
            if dialled_peer:
                self._peer_store.note_failure(
                    dialled_peer, wire.remote, "what answers there did not prove this peer id"
                )
            raise
        peer = session.get_remote_peer().to_base58()
        # Addresses race as far as Noise, because whoever now holds a stale address may be the first to answer.
        if wire.is_initiator and self._peer_store.has_lost_race(peer, wire.remote):
            return
        wan = self._wan if wire.remote.relay else None

        def on_trust() -> None:
            probation.deadline = math.inf
            self._handshakes.leave(probation)
            self._peer_store.reset_backoff(peer)
            if wan:
                lifetime.callback(self._peer_store.reset_backoff, peer)  # direct dials have gone on failing meanwhile
                wan.on_relayed_member(peer, wire)

        with ExitStack() as lifetime:
            lifetime.enter_context(self._peer_store.linked(peer, is_outbound=wire.is_initiator, is_relayed=bool(wan)))
            async with trio.open_nursery() as nursery:
                protocols = [PROTOCOL, *(wan.protocols_for(peer) if wan else [])]
                link = await self._upgrader.open_link(wire, session, nursery, on_trust, protocols)
                if wan and link.protocol != PROTOCOL:
                    await wan.answer_punch(link, wire.remote)
                else:
                    await self._serve_guarded(link)
                nursery.cancel_scope.cancel()
        if wire.is_initiator and not wire.trusted.is_set():
            self._peer_store.note_failure(
                peer, wire.remote, "the device answered, but did not prove that it has our token"
            )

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
