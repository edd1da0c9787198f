"""libp2p's steps from a raw connection to a stream: Noise, yamux, then our protocol, each chosen by multistream-select.

We run these without a libp2p host. A host merges connections by peer id, which clones share, accepts plaintext, lets a
handler's exception end the process, and runs services (identify, auto-connect, pruning) that cost bytes and wake-ups.
"""

import logging
import os
from collections.abc import Callable, Sequence

import trio
from libp2p.abc import ISecureConn
from libp2p.crypto import ed25519, x25519
from libp2p.custom_types import TProtocol
from libp2p.io.abc import ReadWriteCloser
from libp2p.peer.id import ID
from libp2p.protocol_muxer.multiselect import MULTISELECT_PROTOCOL_ID, Multiselect
from libp2p.protocol_muxer.multiselect_communicator import MultiselectCommunicator
from libp2p.security.noise import transport as noise
from libp2p.stream_muxer.yamux import yamux
from libp2p.utils import encode_delim, read_delim

from soulchain.net.link import LinkClosedError
from soulchain.net.wire import Wire
from soulchain.net.yamux import YamuxLink

PROTOCOL = "/soulchain/1"
PUNCH = "/soulchain/punch/1"
HUB = "/soulchain/hub/1"
"""In place of the muxer: yamux with many streams, to a member that relays."""


def silence(*libraries: str) -> None:
    """Drop these libraries' logs: a peer can provoke them at will, and a user can do nothing about them."""
    for name in libraries:
        logger = logging.getLogger(name)
        logger.addHandler(logging.NullHandler())
        logger.propagate = False


class Identity:
    """A libp2p identity that is not the device's. With no seed it is a new one."""

    def __init__(self, seed: bytes | None = None) -> None:
        self._keys = ed25519.create_new_key_pair(seed or os.urandom(32))
        self._noise_keys = x25519.create_new_key_pair()
        self.peer_id = ID.from_pubkey(self._keys.public_key).to_base58()
        self.noise_key = self._noise_keys.public_key.to_bytes()

    async def secure(self, wire: Wire, expected_peer: str | None = None) -> ISecureConn:
        """Run Noise. This raises whatever libp2p makes of a peer's bytes."""
        await _select(wire, [noise.PROTOCOL_ID], is_initiator=wire.is_initiator)
        handshake = noise.Transport(self._keys, noise_privkey=self._noise_keys.private_key).get_pattern()
        if wire.is_initiator:
            return await handshake.handshake_outbound(wire, ID.from_base58(expected_peer) if expected_peer else None)
        return await handshake.handshake_inbound(wire)


async def select_muxer(wire: Wire, session: ISecureConn, *others: str) -> str:
    """The dialler proposes yamux. The listener agrees to that, or to one of `others`."""
    return await _select(session, [yamux.PROTOCOL_ID, *others], is_initiator=wire.is_initiator)


async def open_link(
    wire: Wire,
    session: ISecureConn,
    peer_id: str,
    nursery: trio.Nursery,
    on_trust: Callable[[], None],
    protocols: Sequence[str],
) -> YamuxLink:
    """The dialler proposes the first of `protocols`, and the listener agrees to any of them."""
    link = YamuxLink(wire, session, peer_id, on_trust)
    await link.open(nursery)
    link.protocol = await _select(link, protocols, is_initiator=wire.is_initiator)
    return link


async def propose(channel: ReadWriteCloser, protocol: str) -> str:
    # The specification lets the proposal follow the header at once, which saves a round trip over libp2p's client.
    lines = [MULTISELECT_PROTOCOL_ID.encode(), protocol.encode()]
    await channel.write(b"".join(map(encode_delim, lines)))
    for line in lines:
        if await read_delim(channel) != line:
            raise LinkClosedError(f"the peer does not speak {protocol}")
    return protocol


async def agree(channel: ReadWriteCloser, protocols: Sequence[str]) -> str:
    offered = Multiselect(dict.fromkeys(map(TProtocol, protocols)))
    chosen, _ = await offered.negotiate(MultiselectCommunicator(channel))
    return str(chosen)


async def _select(channel: ReadWriteCloser, protocols: Sequence[str], *, is_initiator: bool) -> str:
    return await (propose(channel, protocols[0]) if is_initiator else agree(channel, protocols))
