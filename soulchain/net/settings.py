"""What the user chose about the network. Importing and checking this is quick, and changes nothing."""

from dataclasses import dataclass
from itertools import permutations

from soulchain.base.errors import UserError
from soulchain.net.address import Address, is_dnsaddr, parse, peer_id
from soulchain.net.sockets import check_free

__all__ = ["NetworkSettings", "peer_id"]

DISCOVERY_METHODS = frozenset({"lan", "dht"})

_LISTEN_ADVICE = "Write it like /ip4/0.0.0.0/tcp/4001."
_PEER_ADVICE = 'Write it like /ip4/192.168.1.20/tcp/4001/p2p/ID, with the peer id from "soulchain status" there.'
_BOOTSTRAP_ADVICE = "Write it like /dns/dht.example.org/tcp/4001/p2p/ID, with the DHT server's peer id."


@dataclass(frozen=True)
class NetworkSettings:
    listen: tuple[str, ...] = ()
    """Multiaddrs. With none, every interface, on a port that is remembered for each network."""
    peers: tuple[str, ...] = ()
    """Multiaddrs that end in /p2p/<id>."""
    discovery: frozenset[str] = frozenset()
    preferred_port: int = 0
    """For the first network, if none is remembered yet."""
    bootstrap: tuple[str, ...] = ()
    """Multiaddrs of DHT servers, that end in /p2p/<id>. With none, the public ones."""
    upnp: bool = False
    """Whether to ask the router to forward our port."""
    upload_bytes_per_s: int | None = None
    download_bytes_per_s: int | None = None

    def check(self) -> None:
        """Raise the `UserError` that opening the network with these settings would raise."""
        if unknown := self.discovery - DISCOVERY_METHODS:
            known = ", ".join(sorted(DISCOVERY_METHODS))
            raise UserError(f"There is no discovery method {min(unknown)!r}. Choose {known} or none.")
        self.peer_addresses()
        for text in self.bootstrap:
            if not is_dnsaddr(text):
                _peer_address(text, "--bootstrap", _BOOTSTRAP_ADVICE)
        for address in self.listen_addresses():
            check_free(address)

    def listen_addresses(self) -> list[Address]:
        addresses = list(dict.fromkeys(_listen_address(text) for text in self.listen))
        for wide, narrow in permutations(addresses, 2):
            if wide.is_wildcard and wide.port and (wide.scheme, wide.port) == (narrow.scheme, narrow.port):
                raise UserError(f"--listen {wide} already covers {narrow}. Leave one of them out.")
        return addresses

    def peer_addresses(self) -> dict[str, list[Address]]:
        """The addresses of each peer, by its id."""
        found: dict[str, list[Address]] = {}
        for text in self.peers:
            address, peer = _peer_address(text, "--peer", _PEER_ADVICE)
            found.setdefault(peer, []).append(address)
        return found


def _listen_address(text: str) -> Address:
    try:
        address, _ = parse(text)
        if not address.is_ip:
            raise ValueError("it has a name where an IP address belongs")
    except ValueError as error:
        raise UserError(f"Cannot use --listen {text!r}: {error}. {_LISTEN_ADVICE}") from None
    return address


def _peer_address(text: str, option: str, advice: str) -> tuple[Address, str]:
    try:
        address, peer = parse(text)
        if peer is None:
            raise ValueError("it does not end in /p2p/ and a peer id")
        if not address.is_dialable:
            raise ValueError("it names no particular host and port")
    except ValueError as error:
        raise UserError(f"Cannot use {option} {text!r}: {error}. {advice}") from None
    return address, peer
