"""Answers for the site's `.local` name by mDNS (RFC 6762), so that its origin outlives any change of address.

The name never changes, so whoever hears it can recognise this machine anywhere. It is therefore said only to someone
who has just said it: there is no announcement, no goodbye and no service to browse, all of which zeroconf's own
responder insists on. An answer names only the address that faces the asker, or a phone would try a container bridge's.
"""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import trio
from zeroconf import DNSAddress, DNSIncoming, DNSNsec, DNSOutgoing, DNSRecord

from soulchain.net.sockets import interface_ips, ip_facing

GROUP, PORT = "224.0.0.251", 5353
RECHECK_S = 3.0
INTERFACES_MAX = 16
PACKET_BYTES_MAX = 9000
TTL_S = 10  # short, since no announcement corrects a cache when the address changes

_A, _AAAA, _NSEC, _ANY = 1, 28, 47, 255
_INTERNET, _CACHE_FLUSH = 1, 0x8000
_AUTHORITATIVE_ANSWER = 0x8400


async def answer_for(host: str, notify: Callable[[str], None]) -> None:
    """Until cancelled."""
    has_reported = False

    def report(error: OSError) -> None:
        nonlocal has_reported
        if not has_reported:
            has_reported = True
            notify(f'Cannot answer for {host} by mDNS: {error.strerror}. See "soulchain pair --help" for other ways.')

    while True:
        ips = await trio.to_thread.run_sync(_own_ips)
        with trio.socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
            try:
                await _bind(listener)
            except OSError as error:
                report(error)
                await trio.sleep(RECHECK_S)
                continue
            for ip in ips:
                try:
                    listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, _packed(GROUP, ip))
                except OSError as error:
                    if error.errno != errno.EADDRINUSE:  # a second address on one interface
                        report(error)
            while ips == await trio.to_thread.run_sync(_own_ips):
                with trio.move_on_after(RECHECK_S):
                    await _serve(listener, f"{host}.")


def _own_ips() -> list[str]:
    ips = map(ip_address, interface_ips())
    return [str(ip) for ip in ips if ip.version == 4 and not ip.is_loopback][:INTERFACES_MAX]


async def _bind(listener: trio.socket.SocketType) -> None:
    """Beside the system's own responder, and that of discovery."""
    for sharing in ("SO_REUSEADDR", "SO_REUSEPORT"):
        if hasattr(socket, sharing):
            listener.setsockopt(socket.SOL_SOCKET, getattr(socket, sharing), 1)
    listener.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 255)
    await listener.bind(("0.0.0.0", PORT))


async def _serve(listener: trio.socket.SocketType, name: str) -> None:
    while True:
        with suppress(OSError):  # the asker or the interface has gone
            packet, asker = await listener.recvfrom(PACKET_BYTES_MAX)
            query = DNSIncoming(packet)
            asked = [each for each in query.questions if each.key == name and each.type in (_A, _AAAA, _ANY)]
            if not (query.valid and query.is_query() and asked and (ip := ip_facing(asker[0]))):
                continue
            is_one_shot = asker[1] != PORT  # as Android asks. It expects an answer like a DNS server's.
            answer = DNSOutgoing(_AUTHORITATIVE_ANSWER, multicast=not is_one_shot, id_=query.id)
            address, no_other = _records(name, ip)
            if is_one_shot:
                answer.add_question(asked[0])
            else:
                answer.add_additional_answer(no_other)
            if any(each.type != _AAAA for each in asked):
                answer.add_answer_at_time(address, 0)
            listener.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, _packed(ip))
            await listener.sendto(answer.packets()[0], asker if is_one_shot or asked[0].unicast else (GROUP, PORT))


def _records(name: str, ip: str) -> tuple[DNSRecord, DNSRecord]:
    """The second spares a phone the wait for an IPv6 address."""
    kind = _INTERNET | _CACHE_FLUSH
    return DNSAddress(name, _A, kind, TTL_S, _packed(ip)), DNSNsec(name, _NSEC, kind, TTL_S, name, [_A])


def _packed(*ips: str) -> bytes:
    return b"".join(map(socket.inet_aton, ips))
