"""This machine's ports and addresses.

A port belongs to one process. libp2p's own listener shares it silently with a second node, so we bind our own.
"""

import errno
import ipaddress
import socket
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress

from soulchain.base.errors import UserError
from soulchain.net.address import Address
from soulchain.system.ports import make_exclusive

BACKLOG = 128

_NOWHERE = {socket.AF_INET: "192.0.2.1", socket.AF_INET6: "2001:db8::1"}  # reserved for documentation


def check_free(address: Address) -> None:
    """Raise `UserError` unless we could listen here. It only binds, as others take a listening port for "ready"."""
    try:
        _bind(address).close()
    except OSError as error:
        raise _refusal(address, error) from error


def listen_on(addresses: Sequence[Address]) -> list[socket.socket]:
    """Listen on all of these addresses, or on none."""
    with ExitStack() as opened:
        listeners = []
        for address in addresses:
            try:
                listeners.append(opened.enter_context(_listen(address)))
            except OSError as error:
                raise _refusal(address, error) from error
        opened.pop_all()
    return listeners


def listen_everywhere(preferred_port: int) -> list[socket.socket]:
    """Listen on every interface, on another port if the preferred one is taken, and on IPv6 where that works."""
    try:
        listeners = [_listen(Address.of_ip("0.0.0.0", preferred_port))]
    except OSError:
        listeners = listen_on([Address.of_ip("0.0.0.0", 0)])
    with suppress(OSError):
        listeners.append(_listen(Address.of_ip("::", listeners[0].getsockname()[1])))
    return listeners


def dialable(bound: Iterable[Address]) -> list[Address]:
    """Where others can reach these listeners now. Loopback is named only if there is nothing else."""
    found: list[Address] = []
    for address in bound:
        candidates = [Address.of_ip(ip, address.port) for ip in interface_ips()] if address.is_wildcard else [address]
        found += [candidate for candidate in candidates if candidate.scheme == address.scheme]
    return [address for address in found if not address.is_loopback] or found


def interface_ips() -> list[str]:
    import ifaddr  # loads ctypes, which commands that only check their settings can do without

    ips = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    parsed = dict.fromkeys(ipaddress.ip_address(ip if isinstance(ip, str) else ip[0]) for ip in ips)
    # A link-local IPv6 address is useless without the dialler's own name for the interface.
    return [str(ip) for ip in parsed if not (ip.version == 6 and ip.is_link_local)]


def outward_ip(family: socket.AddressFamily) -> str:
    """This machine's address on its default route, or ""."""
    return ip_facing(_NOWHERE[family])


def ip_facing(other: str) -> str:
    """This machine's address on its route there, or "". Connecting a UDP socket only consults the routing table."""
    family = socket.AF_INET6 if ":" in other else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as sock:
        sock.connect((other, 9))
        return str(sock.getsockname()[0])
    return ""


def _bind(address: Address) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if address.scheme == "ip6" else socket.AF_INET)
    try:
        make_exclusive(sock)
        if address.scheme == "ip6":
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        sock.bind((address.host, address.port))
    except OSError:
        sock.close()
        raise
    return sock


def _listen(address: Address) -> socket.socket:
    sock = _bind(address)
    try:
        sock.listen(BACKLOG)
    except OSError:
        sock.close()
        raise
    return sock


def _refusal(address: Address, error: OSError) -> UserError:
    if error.errno == errno.EADDRINUSE:
        return UserError(
            f"Port {address.port} is already in use. Stop the program that holds it, or give --listen another port."
        )
    if error.errno == errno.EADDRNOTAVAIL:
        return UserError(
            f"{address.host} is not an address of this machine. Give --listen one that is, or 0.0.0.0 for all of them."
        )
    return UserError(f"Cannot listen on {address}: {error.strerror}. Give --listen another address or port.")
