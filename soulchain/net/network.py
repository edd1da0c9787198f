"""Keeps a link to every known peer, and serves each link in a task of its own.

That task owns its socket and is the boundary for errors: whatever a peer sends, at any layer, ends one connection at
most. Discovery only writes to the address book, and a transport only supplies the byte stream inside a `Wire`.
"""

import math
import random
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from itertools import islice

import trio

from soulchain.net import sockets
from soulchain.net.address import Address, is_peer_id, parse
from soulchain.net.book import ADDRESSES_MAX, AddressBook
from soulchain.net.lan import LanDiscovery
from soulchain.net.link import Link, LinkClosedError
from soulchain.net.lobby import Lobby
from soulchain.net.report import NetworkReport
from soulchain.net.settings import NetworkSettings
from soulchain.net.upgrade import Upgrader, silence
from soulchain.net.wire import Wire

CONNECT_TIMEOUT_S = 5.0
TRUST_TIMEOUT_S = 20.0
DIAL_STAGGER_S = 0.05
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
        book = AddressBook()
        for peer, addresses in settings.peer_addresses().items():
            book.replace("settings", peer, addresses)
        bound = [Address.of_ip(*listener.getsockname()[:2]) for listener in listeners]
        upgrader = Upgrader(device_seed)
        network = Network(upgrader, bound, book, serve, report)
        try:
            async with trio.open_nursery() as nursery:
                for listener in listeners:
                    nursery.start_soon(network._accept_all, listener, nursery)
                nursery.start_soon(network._dial_all, nursery)
                if "lan" in settings.discovery:
                    nursery.start_soon(LanDiscovery(discovery_secret, upgrader.peer_id, bound, book, report).run)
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
        self, upgrader: Upgrader, bound: list[Address], book: AddressBook, serve: Serve, report: Report
    ) -> None:
        self.port = bound[0].port
        self._upgrader = upgrader
        self._bound = bound
        self._book = book
        self._serve = serve
        self._notify = report
        self._lobby = Lobby()
        self._dialling: set[tuple[str, Address]] = set()
        self._reported: set[type[BaseException]] = set()

    def addresses(self) -> list[str]:
        """The multiaddrs at which this node can be dialled now, without /p2p/."""
        return [str(address) for address in sockets.dialable(self._bound)]

    def report(self) -> NetworkReport:
        return NetworkReport(listening=tuple(self.addresses()))

    def learn(self, peer_id: str, addresses: Iterable[str]) -> None:
        """Replace what the soul says about where a peer is. Whatever is malformed is ignored."""
        if peer_id == self._upgrader.peer_id or not is_peer_id(peer_id):
            return
        parsed = []
        for text in islice(addresses, 4 * ADDRESSES_MAX):
            with suppress(ValueError):
                parsed.append(parse(text)[0])
        self._book.replace("soul", peer_id, (address for address in parsed if address.is_dialable))

    async def _accept_all(self, listener: socket.socket, nursery: trio.Nursery) -> None:
        accepting = trio.socket.from_stdlib_socket(listener)
        while True:
            try:
                sock, remote = await accepting.accept()
            except OSError:  # out of descriptors, or the peer has already gone
                await trio.sleep(ACCEPT_RETRY_S)
            else:
                wire = Wire(trio.SocketStream(sock), Address.of_ip(*remote[:2]), is_initiator=False)
                nursery.start_soon(self._answer, wire)

    async def _answer(self, wire: Wire) -> None:
        probation = trio.move_on_after(TRUST_TIMEOUT_S)
        self._lobby.enter(probation, wire.remote.host)
        try:
            async with _closing(wire, probation):
                await self._upgrade_and_serve(wire, None, probation)
        finally:
            self._lobby.leave(probation)

    async def _dial_all(self, nursery: trio.Nursery) -> None:
        while True:
            peer, addresses = await self._book.next_due()
            idle = [address for address in addresses if (peer, address) not in self._dialling]
            for rank, address in enumerate(idle):
                self._dialling.add((peer, address))
                nursery.start_soon(self._dial, peer, address, rank * DIAL_STAGGER_S)

    async def _dial(self, peer: str, address: Address, delay_s: float) -> None:
        with ExitStack() as attempt:
            attempt.callback(self._dialling.discard, (peer, address))
            await trio.sleep(delay_s)
            if self._book.is_linked(peer):
                return
            try:
                with trio.fail_after(CONNECT_TIMEOUT_S):
                    wire = Wire(await _connect(address), address, is_initiator=True)
            except (OSError, trio.TooSlowError):
                return
            probation = trio.move_on_after(TRUST_TIMEOUT_S)
            async with _closing(wire, probation):
                await self._upgrade_and_serve(wire, peer, probation)
                attempt.close()  # a dead link is slow to close, and the next try need not wait for that

    async def _upgrade_and_serve(self, wire: Wire, dialled_peer: str | None, probation: trio.CancelScope) -> None:
        session = await self._upgrader.secure(wire, dialled_peer)
        peer = session.get_remote_peer().to_base58()
        # Addresses race as far as Noise, because whoever now holds a stale address may be the first to answer.
        # Only an outbound link counts as a winner here: two peers that each gave way to the other would have none.
        if wire.is_initiator and self._book.has_outbound_link(peer):
            return

        def on_trust() -> None:
            probation.deadline = math.inf
            self._lobby.leave(probation)
            self._book.reset_backoff(peer)

        with self._book.linked(peer, is_outbound=wire.is_initiator):
            async with trio.open_nursery() as nursery:
                await self._serve_guarded(await self._upgrader.open_link(wire, session, nursery, on_trust))
                nursery.cancel_scope.cancel()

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


async def _connect(address: Address) -> trio.SocketStream:
    host = address.host
    if family := {"dns4": socket.AF_INET, "dns6": socket.AF_INET6}.get(address.scheme):
        answers = await trio.socket.getaddrinfo(host, address.port, family, socket.SOCK_STREAM)
        host = str(random.choice(answers)[4][0])  # later tries reach the others
    return await trio.open_tcp_stream(host, address.port)
