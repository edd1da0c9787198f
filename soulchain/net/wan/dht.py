"""A client of libp2p's Kademlia DHT (libp2p/specs, "kad-dht"): it finds the providers of a key, and becomes one.

Every answer is a stranger's word. It can waste a bounded number of dials, and nothing more, since a link begins with
the proof of a peer id and of membership.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice

import base58
import trio
from libp2p.kad_dht.pb.kademlia_pb2 import Message

from soulchain.net.address import Address, is_peer_id
from soulchain.net.wan import messages
from soulchain.net.wan.server import ServerContact, ServerError, WanServer

PROTOCOL = "/ipfs/kad/1.0.0"
REPLICAS = 20  # Kademlia's k
QUERIES_AT_ONCE = 10  # and its alpha
QUERIES_MAX = 200
PROVIDERS_MAX = 32
PEER_ID_BYTES_MAX = 42


@dataclass(frozen=True)
class Answer:
    closer: list[ServerContact]
    providers: list[ServerContact]


@dataclass
class Walk:
    answered: list[ServerContact] = field(default_factory=list)
    """Closest to the key first."""
    failed: set[str] = field(default_factory=set)
    last_error: str = ""


async def get_providers(server: WanServer, key: bytes) -> Answer:
    async with await server.open_stream(PROTOCOL) as stream:
        await messages.send(stream, Message(type=Message.GET_PROVIDERS, key=key))
        return _answer(await messages.receive(stream, Message))


async def add_provider(server: WanServer, key: bytes, peer_id: str, addresses: Iterable[Address]) -> Answer:
    """Returns the providers as they are afterwards, so of two devices that start together one sees the other."""
    us = Message.Peer(id=base58.b58decode(peer_id), addrs=map(messages.pack_address, addresses))
    async with await server.open_stream(PROTOCOL) as stream:
        await messages.send(stream, Message(type=Message.ADD_PROVIDER, key=key, providerPeers=[us]))
        await messages.send(stream, Message(type=Message.GET_PROVIDERS, key=key))
        while (reply := await messages.receive(stream, Message)).type != Message.GET_PROVIDERS:
            pass  # some implementations echo the first message, and some do not
        return _answer(reply)


async def walk(
    key: bytes, seeds: Iterable[ServerContact], ask: Callable[[ServerContact], Awaitable[list[ServerContact]]]
) -> Walk:
    """Ask ever closer servers for closer ones, until the `REPLICAS` closest that are alive have all answered."""
    target = int.from_bytes(sha256(key).digest())
    distances: dict[str, int] = {}  # of all that were ever heard of
    alive: dict[str, ServerContact] = {}  # as far as we know
    asked: set[str] = set()
    result, asking, replied = Walk(), 0, trio.Event()

    def hear_of(contacts: Iterable[ServerContact]) -> None:
        for contact in contacts:
            if contact.peer_id not in distances:
                distances[contact.peer_id] = target ^ int.from_bytes(sha256(base58.b58decode(contact.peer_id)).digest())
                alive[contact.peer_id] = contact

    async def query(contact: ServerContact) -> None:
        nonlocal asking
        try:
            hear_of(await ask(contact))
            result.answered.append(contact)
        except ServerError as error:
            del alive[contact.peer_id]
            result.failed.add(contact.peer_id)
            result.last_error = f"{contact.addresses[0]}: {error}"
        asking -= 1
        replied.set()

    hear_of(seeds)
    async with trio.open_nursery() as nursery:
        while True:
            unasked = [peer for peer in sorted(alive, key=distances.__getitem__)[:REPLICAS] if peer not in asked]
            for peer in unasked[: min(QUERIES_AT_ONCE - asking, QUERIES_MAX - len(asked))]:
                asked.add(peer)
                asking += 1
                nursery.start_soon(query, alive[peer])
            if not asking:
                break
            await replied.wait()
            replied = trio.Event()
    result.answered.sort(key=lambda contact: distances[contact.peer_id])
    return result


def _answer(reply: Message) -> Answer:
    closer = _contacts(islice(reply.closerPeers, REPLICAS), is_relay_allowed=False)
    return Answer(closer, _contacts(islice(reply.providerPeers, PROVIDERS_MAX), is_relay_allowed=True))


def _contacts(peers: Iterable[Message.Peer], *, is_relay_allowed: bool) -> list[ServerContact]:
    found = []
    for peer in peers:
        addresses = [each for each in messages.public_addresses(peer.addrs) if is_relay_allowed or not each.relay]
        if addresses and is_peer_id(peer_id := base58.b58encode(peer.id[:PEER_ID_BYTES_MAX]).decode()):
            found.append(ServerContact(peer_id, tuple(addresses)))
    return found
