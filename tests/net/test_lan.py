"""Discovery between real processes, in network namespaces that have no route out."""

import json
import sys

import pytest
from zeroconf import DNSIncoming

from simulations.lab import Lab, available
from tests.net.lab_nodes import PIPES, Node, assert_meet

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(available() is not None, reason=str(available())),
    pytest.mark.timeout(90),
]

LISTEN_TO_MDNS = """
import socket, sys
sock = socket.socket(type=socket.SOCK_DGRAM)
sock.bind(("", 5353))
group = socket.inet_aton("224.0.0.251") + socket.inet_aton(sys.argv[1])
sock.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
print(flush=True)
while True:
    print(sock.recv(9000).hex(), flush=True)
"""


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def hosts(lab):
    switch, hosts = lab.switch(), [lab.host() for _ in range(3)]
    for number, host in enumerate(hosts, 1):
        host.plug(switch, f"10.0.0.{number}/24")
    return hosts


def overhear(host, ip):
    listener = host.start(sys.executable, "-c", LISTEN_TO_MDNS, ip, **PIPES)
    listener.stdout.readline()
    return (bytes.fromhex(line) for line in listener.stdout)


def is_announcement(packet):
    return b"_soulchain" in packet and b"a=" in packet and b"b=" in packet


def fields(packet):
    """Every name and value in an announcement."""
    records = DNSIncoming(packet).answers()
    names = "name", "alias", "server", "port", "address", "text"
    return {getattr(record, name) for record in records for name in names if hasattr(record, name)}


def test_a_lab_has_no_route_out(hosts):
    assert [route["dst"] for route in json.loads(hosts[0].run("ip", "-json", "route"))] == ["10.0.0.0/24"]


def test_a_lab_ends_its_processes_after_a_failure():
    with pytest.raises(KeyError), Lab() as lab:
        process = lab.host().start("sleep", "1000")
        raise KeyError
    assert process.returncode is not None


def test_members_meet_by_the_secret_alone_and_another_soul_is_left_alone(hosts):
    other = Node(hosts[2], secret="theirs")
    assert other.next("addresses") == ["/ip4/10.0.0.3/tcp/4700"]
    a, b = Node(hosts[0]), Node(hosts[1])
    assert_meet(a, b)
    assert other.stop() == []
    a.stop()


def test_two_nodes_on_one_machine_meet_on_different_ports(hosts):
    a = Node(hosts[0])
    assert a.next("port") == 4700
    b = Node(hosts[0])
    assert b.next("port") != 4700
    assert_meet(a, b)


def test_two_nodes_meet_on_a_machine_with_only_loopback(lab):
    host = lab.host()
    assert_meet(Node(host), Node(host))


def test_clones_meet(hosts):
    a = Node(hosts[0])
    assert_meet(a, Node(hosts[1], seed=a.seed))


def test_clocks_a_day_apart_meet(hosts):
    assert_meet(Node(hosts[0]), Node(hosts[1], days_ahead=1))


def test_announcements_on_other_days_and_networks_share_only_what_those_of_any_soul_do(lab, hosts):
    packets = overhear(hosts[1], "10.0.0.2")
    node = Node(hosts[0])
    first = fields(next(filter(is_announcement, packets)))
    node.set_clock(days_ahead=1)
    next_day = next(found for packet in packets if is_announcement(packet) and (found := fields(packet)) - first)
    cafe, neighbour = lab.switch(), lab.host()
    neighbour.plug(cafe, "10.0.1.2/24")
    packets = overhear(neighbour, "10.0.1.2")
    hosts[0].unplug("eth0")
    hosts[0].plug(cafe, "10.0.1.1/24")
    moved = fields(next(filter(is_announcement, packets)))
    assert first & next_day == next_day & moved == first & moved == {"_soulchain._tcp.local.", 0, bytes(4)}
    assert not any(node.public_key in each for each in first | moved if isinstance(each, bytes))


def test_a_node_that_has_slept_takes_a_new_name_though_its_address_is_the_same(hosts):
    packets = overhear(hosts[1], "10.0.0.2")
    node = Node(hosts[0])
    before = fields(next(filter(is_announcement, packets)))
    node.set_clock(days_ahead=0.1)
    after = next(found for packet in packets if is_announcement(packet) and (found := fields(packet)) - before)
    assert before & after == {"_soulchain._tcp.local.", 0, bytes(4)}


def test_each_network_has_its_own_port_which_is_back_on_return(lab):
    host, switch, ports = lab.host(), lab.switch(), []
    node = None
    for network in ("10.0.0", "10.0.1", "10.0.0"):
        wifi = host.plug(switch, f"{network}.2/24")
        host.run("ip", "route", "replace", "default", "via", f"{network}.1")
        node = node or Node(host, discovery=[])

        def has_settled(report, network=network):
            at = [each.rpartition("/")[2] for each in report["listening"] if network in each]
            return at and at != ports[-1:] and host.run("ss", "-Hltn4").count("\n") == 1

        ports.append(node.report_once(has_settled)["listening"][0].rpartition("/")[2])
        assert f":{ports[-1]} " in host.run("ss", "-Hltn4")
        host.unplug(wifi)
    assert ports[0] == ports[2] == "4700"
    assert node.stop() == []


def test_a_node_with_no_interface_is_quiet_and_meets_others_once_plugged_in(lab):
    switch, laptop, server = lab.switch(), lab.host(), lab.host()
    server.plug(switch, "10.0.0.2/24")
    laptop.run("ip", "address", "flush", "dev", "lo")
    a, b = Node(laptop), Node(server)
    assert a.next("addresses") == []
    laptop.plug(switch, "10.0.0.1/24")
    assert_meet(a, b)
    a.stop()


def test_a_change_of_address_heals_without_waiting_for_a_ping(lab):
    switch, laptop, server = lab.switch(), lab.host(), lab.host()
    server.plug(switch, "10.0.0.2/24")
    wifi = laptop.plug(switch, "10.0.0.1/24")
    b = Node(server, discovery=[])
    a = Node(laptop, discovery=[], peers=[f"{b.next('addresses')[0]}/p2p/{b.id}"])
    assert_meet(a, b)
    laptop.unplug(wifi)
    laptop.plug(switch, "10.0.0.3/24")
    assert b.next("at").startswith("/ip4/10.0.0.3/")  # these nodes never ping


def test_a_node_names_its_ipv6_address_but_not_loopback_or_link_local(lab):
    host = lab.host()
    host.plug(lab.switch(), "10.0.0.1/24", "fd00::1/64")
    assert Node(host).next("addresses") == ["/ip4/10.0.0.1/tcp/4700", "/ip6/fd00::1/tcp/4700"]


def test_malformed_packets_neither_stop_discovery_nor_print(hosts):
    packets = overhear(hosts[2], "10.0.0.3")
    a = Node(hosts[0])
    genuine = next(packet for packet in packets if is_announcement(packet))
    damage = """
import socket, sys, time
packet, sock = bytes.fromhex(sys.argv[1]), socket.socket(type=socket.SOCK_DGRAM)
for at in range(len(packet)):
    for damaged in (packet[:at], packet[:at] + bytes([packet[at] ^ 0xC1]) + packet[at + 1 :]):
        sock.sendto(damaged, ("10.0.0.1", 5353))
    time.sleep(0.001)
"""
    hosts[2].run(sys.executable, "-c", damage, genuine.hex())
    assert_meet(a, Node(hosts[1]))
    a.stop()


def test_a_taken_mdns_port_is_reported_once(hosts):
    overhear(hosts[0], "10.0.0.1")
    node = Node(hosts[0])
    assert node.next("notice").startswith("LAN discovery is unavailable: ")
    assert node.stop() == []
