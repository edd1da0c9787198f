"""Connections to DHT servers and relays. Whatever one of them does, its caller sees a `ServerError` at worst."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import trio
from libp2p.identity.identify.pb.identify_pb2 import Identify
from libp2p.stream_muxer.yamux import yamux

from soulchain.net import dial
from soulchain.net.address import Address
from soulchain.net.introduction import Introducer
from soulchain.net.roaming import Roaming
from soulchain.net.upgrade import HUB, Identity, propose
from soulchain.net.wan import ecdsa, messages
from soulchain.net.wan.mux import Mux, Stream
from soulchain.net.wire import Wire

IDENTIFY = "/ipfs/id/1.0.0"
CONNECT_TIMEOUT_S = 3.0
EXCHANGE_TIMEOUT_S = 10.0
ADDRESSES_TRIED = 3


class ServerError(Exception):
    """An exchange with a server failed. The text says why."""


@contextmanager
def exchange(timeout_s: float = EXCHANGE_TIMEOUT_S) -> Iterator[None]:
    """Bound the block's time, and turn whatever libp2p makes of a server's bytes into a `ServerError`."""
    try:
        with trio.fail_after(timeout_s):
            yield
    except Exception as error:
        raise ServerError(dial.describe(error)) from error


@dataclass(frozen=True)
class ServerContact:
    peer_id: str
    addresses: tuple[Address, ...]
    is_member: bool = False
    """Whether it is a device or keeper of our soul, which must prove that."""


@dataclass(frozen=True)
class WanServer:
    """An open connection, which a `with` block closes."""

    peer_id: str
    address: Address
    local: Address
    mux: Mux

    def __enter__(self) -> "WanServer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.mux.lifetime.cancel()

    async def wait_closed(self) -> None:
        while not self.mux.is_ended:
            await self.mux.progress.wait()

    async def open_stream(self, protocol: str) -> Stream:
        stream = await self.mux.open_stream()
        try:
            await propose(stream, protocol)
        except BaseException:
            await trio.aclose_forcefully(stream)
            raise
        return stream

    async def observe(self) -> Address | None:
        """Where this connection comes from as the server sees it, if that is on the internet."""
        async with await self.open_stream(IDENTIFY) as stream:
            seen = messages.public_addresses([(await messages.receive(stream, Identify)).observed_addr])
        return next((address for address in seen if not address.relay), None)


Answer = Callable[[WanServer, Stream], Awaitable[None]]
"""Owns each stream that the server opens."""


class Servers:
    """Makes the connections, and runs them in `nursery`. Call `connect` and `visit` inside an `exchange`."""

    def __init__(self, introducer: Introducer, roaming: Roaming, nursery: trio.Nursery) -> None:
        self._introducer = introducer
        self._roaming = roaming
        self._nursery = nursery
        ecdsa.teach_libp2p()

    async def visit(self, contact: ServerContact) -> WanServer:
        """Connect under an identity that is used once, from a port that `dial.connect_from` can share."""
        return await self.connect(contact, None, _refuse)

    async def connect(self, contact: ServerContact, alias: Identity | None, answer: Answer) -> WanServer:
        tcp = await _first_to_answer(contact)
        try:
            if alias:
                self._roaming.check()  # a move cancels whoever was about to show the last network's alias
            local = dial.local_end(tcp)
            wire = Wire(tcp, Address.of_ip(*tcp.socket.getpeername()[:2]), is_initiator=True)
            if contact.is_member:
                session, peer = await self._introducer.meet(wire, contact.peer_id)
                if not (peer.is_member and peer.id == contact.peer_id):
                    raise ServerError("what answers there is another node")
            else:
                session = await (alias or Identity()).secure(wire, contact.peer_id)
            await propose(session, HUB if contact.is_member else yamux.PROTOCOL_ID)
            wire.trusted.set()  # from here on the mux bounds what is held
            server = WanServer(contact.peer_id, wire.remote, local, Mux(wire, session))
            await self._nursery.start(self._run, server, local.host, partial(self._nursery.start_soon, answer, server))
        except BaseException:
            await trio.aclose_forcefully(tcp)
            raise
        return server

    async def _run(
        self, server: WanServer, local_ip: str, on_stream: Callable[[Stream], None], task_status: Any
    ) -> None:
        with self._roaming.tether(server.mux.lifetime, local_ip):
            await server.mux.run(on_stream, task_status)


async def _first_to_answer(contact: ServerContact) -> trio.SocketStream:
    # IPv4 goes first: more devices can follow us there, and that is where the NATs are.
    *earlier, last = sorted(contact.addresses, key=lambda address: address.scheme.endswith("6"))[:ADDRESSES_TRIED]
    for address in earlier:
        with trio.move_on_after(CONNECT_TIMEOUT_S), suppress(OSError):
            return await _connect(address)
    with trio.fail_after(CONNECT_TIMEOUT_S):
        return await _connect(last)


async def _connect(address: Address) -> trio.SocketStream:
    return await (dial.connect_from(0, address) if address.is_ip else dial.connect(address))


async def _refuse(server: WanServer, stream: Stream) -> None:
    await stream.aclose()
