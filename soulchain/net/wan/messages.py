"""How libp2p's protocols frame their protobuf messages, and the addresses inside them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from google.protobuf.message import Message
from libp2p.io.abc import Reader, Writer
from libp2p.utils import encode_varint_prefixed, read_varint_prefixed_bytes
from multiaddr import Multiaddr

from soulchain.net.address import Address, parse_route

ADDRESSES_READ_MAX = 64
_TCP_OVER_IP = {b"\x04": 5, b"\x29": 17}  # the first byte of an ip4 or ip6 multiaddr, and where its transport is named
_TCP = b"\x06"

M = TypeVar("M", bound=Message)


async def send(stream: Writer, message: Message) -> None:
    await stream.write(encode_varint_prefixed(message.SerializeToString()))


async def receive(stream: Reader, kind: type[M]) -> M:
    return kind.FromString(await read_varint_prefixed_bytes(stream))


def pack_address(address: Address) -> bytes:
    return bytes(Multiaddr(str(address)).to_bytes())


def public_addresses(packed: Iterable[bytes]) -> list[Address]:
    """Those that are TCP on the internet. A stranger must not be able to aim us at this machine or its LAN."""
    found = []
    for data in islice(packed, ADDRESSES_READ_MAX):
        # Most of what servers list is QUIC and the like, and parsing it all would take most of a lookup's CPU time.
        if (at := _TCP_OVER_IP.get(data[:1])) and data.startswith(_TCP, at):
            with suppress(Exception):  # multiaddr has no one error for bad bytes
                found.append(parse_route(str(Multiaddr(data))))
    return [address for address in found if address.is_public and address.is_dialable]
