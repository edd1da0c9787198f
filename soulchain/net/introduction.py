"""How two nodes learn who the other is, while a stranger at either end learns nothing.

Noise runs under keys that are used once. Inside it each side sends a card, which only members can read, and a nod,
which only the one node that it is meant for can check. The nod needs no token, so two devices that a rotation has
parted can still tell their owner so.
"""

import hmac
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from libp2p.abc import ISecureConn
from libp2p.io.utils import read_exactly
from nacl.exceptions import CryptoError
from nacl.public import Box
from nacl.signing import SigningKey, VerifyKey

from soulchain.net.address import Address, key_of, peer_id
from soulchain.net.card import CARD_BYTES, Cards
from soulchain.net.link import LinkClosedError
from soulchain.net.upgrade import Identity
from soulchain.net.wire import Wire

NOD_BYTES = 32
SHARED_KEYS_REMEMBERED = 256

_DIALLER, _LISTENER = b"\1", b"\0"


@dataclass(frozen=True)
class Counterpart:
    id: str
    """For a node that we do not recognise, the id that it made for this connection."""
    is_member: bool = False
    is_recognised: bool = True
    addresses: tuple[Address, ...] = ()
    """Where on the internet it says that it listens."""


class Introducer:
    def __init__(
        self,
        device_seed: bytes,
        discovery_secret: bytes,
        own_addresses: Callable[[], Iterable[Address]],
        acquaintances: Callable[[], Iterable[str]],
    ) -> None:
        """`acquaintances` gives the peer ids of the devices to which we nod, whatever their token."""
        device_key = SigningKey(device_seed)
        self.peer_id = peer_id(bytes(device_key.verify_key))
        self.cards = Cards(device_seed, discovery_secret)
        self._exchange_key = device_key.to_curve25519_private_key()
        self._own_addresses = own_addresses
        self._acquaintances = acquaintances
        self._shared_key = lru_cache(SHARED_KEYS_REMEMBERED)(self._agree_key)
        self._under_way: set[bytes] = set()  # our own Noise keys

    async def meet(self, wire: Wire, sought: str | None) -> tuple[ISecureConn, Counterpart]:
        """Secure a connection, as the dialler of `sought`, or as the listener if that is None.

        The caller checks who has answered. This raises whatever libp2p makes of a peer's bytes.
        """
        identity = Identity()
        self._under_way.add(ours := identity.noise_key)
        try:
            session = await identity.secure(wire)
            if (theirs := session.get_remote_public_key().to_bytes()) in self._under_way:
                raise LinkClosedError("the address is this node's own")
            if sought is None:
                peer = await self._hear(session, _DIALLER + theirs + ours, self._acquaintances)
                await self._say(session, _LISTENER + theirs + ours, peer.id)
            elif session.get_remote_peer().to_base58() == sought:
                peer = Counterpart(sought)  # release 0.1.0, which is about to be told that it must upgrade
            else:
                await self._say(session, _DIALLER + ours + theirs, sought)
                peer = await self._hear(session, _LISTENER + ours + theirs, lambda: [sought])
        finally:
            self._under_way.remove(ours)
        return session, peer

    async def _say(self, session: ISecureConn, context: bytes, to: str) -> None:
        public = (address for address in self._own_addresses() if address.is_public)
        await session.write(self.cards.write(context, public) + self._nod(context, to))

    async def _hear(self, session: ISecureConn, context: bytes, candidates: Callable[[], Iterable[str]]) -> Counterpart:
        said = await read_exactly(session, CARD_BYTES + NOD_BYTES)
        if card := self.cards.read(context, said[:CARD_BYTES]):
            # A keeper is a member too, and must not be able to aim us at this machine or its LAN.
            public = tuple(address for address in card.addresses if address.is_public)
            return Counterpart(card.peer_id, is_member=True, addresses=public)
        for candidate in candidates():
            if hmac.compare_digest(said[CARD_BYTES:], self._nod(context, candidate)):
                return Counterpart(candidate)
        return Counterpart(session.get_remote_peer().to_base58(), is_recognised=False)

    def _nod(self, context: bytes, peer: str) -> bytes:
        return hmac.digest(self._shared_key(peer), b"soulchain nod" + context, "sha256")

    def _agree_key(self, peer: str) -> bytes:
        if key := key_of(peer):
            with suppress(CryptoError):
                return Box(self._exchange_key, VerifyKey(key).to_curve25519_public_key()).shared_key()
        return os.urandom(NOD_BYTES)  # no device has such an id
