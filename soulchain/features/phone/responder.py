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

import dns.message
import dns.name
import dns.rrset
import trio
from dns.exception import DNSException
from dns.flags import AA, QR
from dns.rdataclass import RdataClass
from dns.rdatatype import RdataType

from soulchain.net.sockets import interface_ips, ip_facing

GROUP, PORT = "224.0.0.251", 5353
RECHECK_S = 3.0
INTERFACES_MAX = 16
PACKET_BYTES_MAX = 9000
TTL_S = 10  # short, since no announcement corrects a cache when the address changes

_WANTS_UNICAST = _CACHE_FLUSH = 0x8000  # the top bit of a question's class, and of a record's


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
                    await _serve(listener, dns.name.from_text(host))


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


async def _serve(listener: trio.socket.SocketType, name: dns.name.Name) -> None:
    while True:
        with suppress(OSError, DNSException):  # the asker or the interface has gone, or the packet is malformed
            packet, asker = await listener.recvfrom(PACKET_BYTES_MAX)
            query = dns.message.from_wire(packet, question_only=True)
            asked = [each for each in query.question if each.name == name]
            if asked and not query.flags & QR and (ip := ip_facing(asker[0])):
                is_one_shot = asker[1] != PORT  # as Android asks
                answer = _one_shot_answer(query.id, asked[0], ip) if is_one_shot else _answer(name, ip)
                is_direct = is_one_shot or asked[0].rdclass & _WANTS_UNICAST
                listener.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, _packed(ip))
                await listener.sendto(answer.to_wire(), asker if is_direct else (GROUP, PORT))


def _answer(name: dns.name.Name, ip: str) -> dns.message.Message:
    """The NSEC record says that there is no other, which spares a phone the wait for an IPv6 address."""
    answer = dns.message.Message(0)
    answer.flags = QR | AA
    for section, kind, text in ((answer.answer, "A", ip), (answer.additional, "NSEC", f"{name} A")):
        section.append(records := dns.rrset.from_text(name, TTL_S, "IN", kind, text))
        records.rdclass = RdataClass.make(records.rdclass | _CACHE_FLUSH)
    return answer


def _one_shot_answer(query_id: int, question: dns.rrset.RRset, ip: str) -> dns.message.Message:
    """As a DNS server's."""
    answer = dns.message.Message(query_id)
    answer.flags = QR | AA
    answer.question.append(question)
    if question.rdtype in (RdataType.A, RdataType.ANY):
        answer.answer.append(dns.rrset.from_text(question.name, TTL_S, "IN", "A", ip))
    return answer


def _packed(*ips: str) -> bytes:
    return b"".join(map(socket.inet_aton, ips))
