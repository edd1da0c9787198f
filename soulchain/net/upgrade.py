"""libp2p's steps from a raw connection to a stream: Noise, yamux, then our protocol, each chosen by multistream-select.

We run these without a libp2p host. A host merges connections by peer id, which clones share, accepts plaintext, lets a
handler's exception end the process, and runs services (identify, auto-connect, pruning) that cost bytes and wake-ups.
"""

import logging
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


def silence(*libraries: str) -> None:
    """Drop these libraries' logs: a peer can provoke them at will, and a user can do nothing about them."""
    for name in libraries:
        logger = logging.getLogger(name)
        logger.addHandler(logging.NullHandler())
        logger.propagate = False


class Upgrader:
    """Upgrades connections under one device's identity. Its methods raise whatever libp2p makes of a peer's bytes."""

    def __init__(self, device_seed: bytes) -> None:
        identity = ed25519.create_new_key_pair(device_seed)
        self.peer_id = ID.from_pubkey(identity.public_key).to_base58()
        self._run_keys = x25519.create_new_key_pair()
        self._noise = noise.Transport(identity, noise_privkey=self._run_keys.private_key)

    async def secure(self, wire: Wire, expected_peer: str | None) -> ISecureConn:
        """Run Noise: as the dialler of `expected_peer`, or as the listener if that is None."""
        await _select(wire, [noise.PROTOCOL_ID], is_initiator=wire.is_initiator)
        if expected_peer is None:
            session = await self._noise.secure_inbound(wire)
        else:
            session = await self._noise.secure_outbound(wire, ID.from_base58(expected_peer))
        # A clone shares our peer id but not this key, which is new in every run.
        if session.get_remote_public_key() == self._run_keys.public_key:
            raise LinkClosedError("the address is this node's own")
        return session

    async def open_link(
        self,
        wire: Wire,
        session: ISecureConn,
        nursery: trio.Nursery,
        on_trust: Callable[[], None],
        protocols: Sequence[str],
    ) -> YamuxLink:
        """The dialler proposes the first of `protocols`, and the listener agrees to any of them."""
        await _select(session, [yamux.PROTOCOL_ID], is_initiator=wire.is_initiator)
        link = YamuxLink(wire, session, on_trust)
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
