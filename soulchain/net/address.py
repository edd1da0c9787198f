"""The multiaddrs that we dial and listen on. The `multiaddr` package is too slow to import for every command."""

import ipaddress
import re
from dataclasses import dataclass, replace

import base58

# Multihash prefixes: short keys are inlined as libp2p's protobuf, and a SHA-256 stands for an RSA or ECDSA key.
_INLINE_ED25519 = bytes.fromhex("002408011220")
_INLINE_SECP256K1 = bytes.fromhex("002508021221")
_SHA256 = bytes.fromhex("1220")

_PEER_ID = re.compile(r"[1-9A-HJ-NP-Za-km-z]{46,53}")
_MULTIADDR = re.compile(r"/(ip4|ip6|dns|dns4|dns6)/([\w.:-]{1,253})/tcp/(\d{1,5})(?:/p2p/(\w+))?/?", re.ASCII)
_DNSADDR = re.compile(r"/dnsaddr/([\w.-]{1,253})/p2p/(\w+)", re.ASCII)
_DNS_NAME = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    relay: str = ""
    """For a circuit: the peer id of the relay that listens at this host and port."""
    target: str = ""
    """For a circuit: the id under which the relay knows the node at its end."""

    @classmethod
    def of_ip(cls, ip: str, port: int) -> "Address":
        return cls("ip6" if ":" in ip else "ip4", ip, port)

    def __str__(self) -> str:
        circuit = f"/p2p/{self.relay}/p2p-circuit" if self.relay else ""
        return f"/{self.scheme}/{self.host}/tcp/{self.port}{circuit}" + (f"/p2p/{self.target}" if self.target else "")

    @property
    def is_ip(self) -> bool:
        return self.scheme in ("ip4", "ip6")

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def is_loopback(self) -> bool:
        return self.is_ip and ipaddress.ip_address(self.host).is_loopback

    @property
    def is_public(self) -> bool:
        return self.is_ip and (ip := ipaddress.ip_address(self.host)).is_global and not ip.is_multicast

    @property
    def is_dialable(self) -> bool:
        return self.port != 0 and not self.is_wildcard


def parse(text: str) -> tuple[Address, str | None]:
    """Split a multiaddr into its address and its peer id, if it has one. `ValueError` says what is wrong."""
    match = _MULTIADDR.fullmatch(text)
    if not match:
        raise ValueError("it is not a TCP multiaddr")
    scheme, host, port, peer = match.groups()
    if int(port) > 65535:
        raise ValueError("its port is above 65535")
    if peer is not None and not is_peer_id(peer):
        raise ValueError("what follows /p2p/ is not a peer id")
    if scheme.startswith("ip"):
        try:
            host = str(ipaddress.IPv4Address(host) if scheme == "ip4" else ipaddress.IPv6Address(host))
        except ValueError:
            raise ValueError(f"{host} is not an IPv{scheme[-1]} address") from None
    elif not _DNS_NAME.fullmatch(host):
        raise ValueError(f"{host} is not a host name")
    return Address(scheme, host, int(port)), peer


def parse_route(text: str) -> Address:
    """Like `parse`, for an address that may lead through a relay."""
    first_hop, circuit, last_hop = text.partition("/p2p-circuit")
    address, relay = parse(first_hop)
    if not circuit:
        return address
    if relay is None:
        raise ValueError("it does not name its relay")
    if (target := last_hop.removeprefix("/p2p/")) and not is_peer_id(target):
        raise ValueError("what follows /p2p-circuit is not a peer id")
    return replace(address, relay=relay, target=target)


def is_dnsaddr(text: str) -> bool:
    """Whether this is /dnsaddr/NAME/p2p/ID, which stands for the multiaddrs in that name's TXT records."""
    match = _DNSADDR.fullmatch(text)
    return bool(match and _DNS_NAME.fullmatch(match[1]) and is_peer_id(match[2]))


def peer_id(public_key: bytes) -> str:
    """The libp2p peer id of a raw Ed25519 public key."""
    return base58.b58encode(_INLINE_ED25519 + public_key).decode()


def key_of(peer: str) -> bytes | None:
    """The Ed25519 public key in a peer id, if it has one."""
    decoded = base58.b58decode(peer)
    return decoded[-32:] if decoded[:-32] == _INLINE_ED25519 else None


def is_peer_id(text: str) -> bool:
    if not _PEER_ID.fullmatch(text):
        return False
    decoded = base58.b58decode(text)
    return decoded[:-32] in (_INLINE_ED25519, _SHA256) or decoded[:-33] == _INLINE_SECP256K1
