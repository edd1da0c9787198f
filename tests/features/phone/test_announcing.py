"""The default site, in network namespaces."""

import sys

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
