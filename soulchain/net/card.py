"""A card says who a node is and where it listens, to the soul's members alone (docs/internals/transport.md, "Cards").

To anyone else it is random bytes of a fixed length. It is written for one context, such as a connection or an mDNS
name, and a copy is worthless in any other.
"""

import ipaddress
import os
import struct
from collections.abc import Iterable
from dataclasses import dataclass

from soulchain.net.address import Address, peer_id
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import KEY_BYTES, SEAL_OVERHEAD_BYTES, SIGNATURE_BYTES, Seal, Signer, derive, is_signed

ADDRESSES_MAX = 16

_ADDRESS = struct.Struct(">16sH")
_CONTENT = struct.Struct(f"{KEY_BYTES}s{SIGNATURE_BYTES}s{ADDRESSES_MAX * _ADDRESS.size}s")
_CLAIM = b"soulchain card"

CARD_BYTES = _CONTENT.size + SEAL_OVERHEAD_BYTES


@dataclass(frozen=True)
class NodeCard:
    peer_id: str
    addresses: tuple[Address, ...]


class Cards:
    def __init__(self, device_seed: bytes, discovery_secret: bytes) -> None:
        self._signer = Signer(device_seed)
        self._seal = Seal(derive(discovery_secret, "cards"))

    def write(self, context: bytes, addresses: Iterable[Address]) -> bytes:
        listed = b"".join(map(_pack, sorted(addresses, key=lambda address: address.scheme)[:ADDRESSES_MAX]))
        signature = self._signer.sign(_CLAIM + context + listed.ljust(ADDRESSES_MAX * _ADDRESS.size, b"\0"))
        return self._seal.close(_CONTENT.pack(self._signer.public_key, signature, listed), context, os.urandom)

    def read(self, context: bytes, sealed: bytes) -> NodeCard | None:
        """None, unless a member wrote it for this context, and holds the key that it names."""
        try:
            key, signature, listed = _CONTENT.unpack(self._seal.open(sealed, context))
        except (RecordError, struct.error):
            return None
        if not is_signed(key, _CLAIM + context + listed, signature):
            return None
        addresses = (_unpack(*fields) for fields in _ADDRESS.iter_unpack(listed))
        return NodeCard(peer_id(key), tuple(address for address in addresses if address.is_dialable))


def _pack(address: Address) -> bytes:
    ip = ipaddress.IPv6Address(address.host if address.scheme == "ip6" else f"::ffff:{address.host}")
    return _ADDRESS.pack(ip.packed, address.port)


def _unpack(packed: bytes, port: int) -> Address:
    ip = ipaddress.IPv6Address(packed)
    return Address.of_ip(str(ip.ipv4_mapped or ip), port)
