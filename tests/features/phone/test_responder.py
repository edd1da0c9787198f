"""The default site, in network namespaces."""

import sys
from subprocess import PIPE
from urllib.parse import urlsplit

import pytest

from simulations.lab import Lab, available
from soulchain import Soul

pytestmark = [pytest.mark.slow, pytest.mark.skipif(available() is not None, reason=str(available()))]

# Asks for the name as a phone's resolver does, until it has moved to the expected address, and then connects there.
PHONE = """
import socket, ssl, sys, time
from urllib.parse import urlsplit
from zeroconf import AddressResolverIPv4, Zeroconf

url, expected, until_s = urlsplit(sys.argv[1]), [sys.argv[3]], time.monotonic() + 60
while True:
    with Zeroconf() as zeroconf:
        resolver = AddressResolverIPv4(url.hostname + ".")
        resolver.request(zeroconf, 1500)
    if resolver.parsed_addresses() == expected or time.monotonic() > until_s:
        break
(ip,) = resolver.parsed_addresses()
with socket.create_connection((ip, url.port), 30) as plain:
    stream = ssl.create_default_context(cafile=sys.argv[2]).wrap_socket(plain, server_hostname=url.hostname)
    stream.sendall(f"GET /setup HTTP/1.1\\r\\nHost: {url.netloc}\\r\\n\\r\\n".encode())
    print(ip, stream.recv(12).decode())
"""


def test_the_origin_stays_when_the_laptops_address_changes(process, pair):
    with Lab() as lab:
        laptop, phone, wifi, containers = process("laptop", lab.host()), lab.host(), lab.switch(), lab.switch()
        Soul.init(laptop.folder, home=laptop.home).close()
        phone.plug(wifi, "10.7.0.9/24")
        laptop.host.plug(containers, "172.17.0.1/16")
        interface = laptop.host.plug(wifi, "10.7.0.1/24")
        laptop.start(options=["--discovery", "lan"])
        offer = pair(laptop.home)

        def visit(ip):
            return phone.run(sys.executable, "-c", PHONE, offer["url"], offer["ca_file"], ip).strip()

        assert visit("10.7.0.1") == "10.7.0.1 HTTP/1.1 200"
        laptop.host.unplug(interface)
        laptop.host.plug(wifi, "10.7.0.2/24")
        assert visit("10.7.0.2") == "10.7.0.2 HTTP/1.1 200"
        assert laptop.stop() == 0
    assert "Traceback" not in laptop.log.read_text()


# Browses for every kind of service, asks for the laptop's name by its address, sends rubbish, and prints all it hears.
STRANGER = """
import socket, sys
import dns.message

listener, asker, group = (*(socket.socket(type=socket.SOCK_DGRAM) for _ in "ab"), ("224.0.0.251", 5353))
listener.bind(("", 5353))
listener.setsockopt(0, socket.IP_ADD_MEMBERSHIP, socket.inet_aton(group[0]) + socket.inet_aton("10.7.0.9"))
for each in (listener, asker):
    each.setsockopt(0, socket.IP_MULTICAST_IF, socket.inet_aton("10.7.0.9"))
    each.setsockopt(0, socket.IP_MULTICAST_LOOP, 0)
    each.settimeout(1)
print(flush=True)
name = input()
for other in ("_services._dns-sd._udp.local.", "_https._tcp.local.", "1.0.7.10.in-addr.arpa.", "soul-0.local."):
    for kind in ("PTR", "A", "ANY"):
        listener.sendto(dns.message.make_query(other, kind, flags=0).to_wire(), group)
for rubbish in (b"", bytes(5) + b"\\x01" + bytes(6) + b"\\xc0\\x0c", bytes(4) + b"\\xff" * 900):
    listener.sendto(rubbish, group)
query = dns.message.make_query(name.upper(), "A")
for _ in range(60):  # as Android asks
    try:
        asker.sendto(query.to_wire(), group)
        answer = dns.message.from_wire(asker.recv(9000))
        break
    except TimeoutError:
        pass
print(query.is_response(answer), *answer.answer[0], flush=True)
input()
listener.setblocking(False)
try:
    while True:
        print(listener.recv(9000))
except BlockingIOError:
    pass
"""


def test_the_name_is_told_only_to_someone_who_has_it(process, pair):
    with Lab() as lab:
        laptop, stranger, wifi = process("laptop", lab.host()), lab.host(), lab.switch()
        Soul.init(laptop.folder, home=laptop.home).close()
        stranger.plug(wifi, "10.7.0.9/24")
        laptop.host.plug(wifi, "10.7.0.1/24")
        listening = stranger.start(sys.executable, "-c", STRANGER, stdin=PIPE, stdout=PIPE, text=True)
        listening.stdout.readline()
        laptop.start(options=["--discovery", "lan"])
        name = urlsplit(pair(laptop.home)["url"]).hostname
        print(name, file=listening.stdin, flush=True)
        assert listening.stdout.readline() == "True 10.7.0.1\n"
        assert laptop.stop() == 0
        heard, _ = listening.communicate("\n")
    assert "_soulchain" in heard and name.removesuffix(".local") not in heard.lower()
    assert "Traceback" not in laptop.log.read_text()
