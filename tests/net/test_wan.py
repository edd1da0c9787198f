"""Devices behind NATs, with a private kubo as DHT server and relay, in network namespaces that have no route out."""

import json
import random
import secrets
import shutil
from contextlib import ExitStack

import pytest

from simulations.internet import CIRCUIT_BYTES, Internet, Nat, available
from simulations.lab import Lab
from simulations.processes import wait_until
from soulchain.net.memory import DAY_S
from soulchain.net.wan.aliases import DaySlot, alias_of
from tests.net.lab_node import NOON_S
from tests.net.lab_nodes import Node, assert_meet

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(available() is not None, reason=str(available())),
    pytest.mark.timeout(180),
]

CIRCUITS_OPENED = 'libp2p_relaysvc_connections_total{type="opened"}'
RESERVATIONS_RENEWED = 'libp2p_relaysvc_reservations_total{type="renewed"}'


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="module")
def internet(lab):
    return Internet(lab)


@pytest.fixture(scope="module")
def kubo(internet, tmp_path_factory):
    # Most of the public bootstrap peers have RSA keys.
    return internet.kubo(tmp_path_factory.mktemp("kubo"), key="rsa")


@pytest.fixture
def node(kubo):
    """Makes bare networks that share a secret, and use the DHT alone."""
    defaults = {"secret": secrets.token_hex(8), "discovery": ["dht"], "bootstrap": [kubo.address]}
    with ExitStack() as started:

        def start(host, **settings):
            made = Node(host, **defaults | settings)
            started.callback(made.process.kill)
            return made

        yield start


def pair(process, hosts, *options):
    """Two running devices that share a token, and have never met."""
    laptop, server = process("laptop", hosts[0]), process("server", hosts[1])
    server.write("plan.md", "- dig\n")
    laptop.join(server.init())
    for device in (server, laptop):
        device.start(options=options)
    return laptop, server


def through(kubo):
    return "--discovery", "dht", "--bootstrap", kubo.address


def assert_carries(sender, receiver, content):
    name = f"{secrets.token_hex(4)}.bin"
    sender.write(name, content)
    wait_until(lambda: receiver.tree().get(name) == content, f"{receiver.name} has {len(content)} new bytes")


def relayed_pair(node, laptop_host, server_host):
    """Two bare networks with one link. Started together they might dial each other, and have two."""
    server = node(server_host)
    server.report_once(lambda report: report["dht"]["state"] == "working")
    assert_meet(laptop := node(laptop_host), server)
    return laptop, server


def alias(node, days_ahead=0, number=0):
    return alias_of(node.secret.encode(), node.id, DaySlot(NOON_S // DAY_S + days_ahead, number))


def links(report):
    return [peer["link"] for peer in report["peers"]]


def test_neither_a_household_nor_the_internet_has_a_route_out(internet, kubo):
    for host, networks in ((kubo.host, 1), (internet.household(Nat.CONE).router, 2)):
        routes = json.loads(host.run("ip", "-json", "route"))
        assert [route.get("scope") for route in routes] == ["link"] * networks


def test_devices_behind_separate_nats_meet_by_token_alone_and_punch_a_hole(internet, kubo, process):
    cafe, home = internet.household(Nat.CONE), internet.household(Nat.CONE)
    laptop, server = pair(process, [cafe.host(), home.host()], *through(kubo))
    wait_until(lambda: laptop.read("plan.md") == "- dig\n", "the laptop has the soul")

    def needs_no_relay():
        circuits = kubo.count(CIRCUITS_OPENED)
        assert_carries(laptop, server, secrets.token_bytes(5 * CIRCUIT_BYTES))
        return kubo.count(CIRCUITS_OPENED) == circuits

    wait_until(needs_no_relay, "a file crosses with no new circuit")
    assert laptop.host.run("ss", "-Htn", "state", "established", "dst", home.public_ip)
    assert (laptop.stop(), server.stop()) == (0, 0)


def test_where_no_hole_can_be_punched_a_large_file_crosses_in_many_circuits(internet, kubo, process):
    hosts = [internet.household(Nat.SYMMETRIC).host() for _ in range(2)]
    laptop, server = pair(process, hosts, *through(kubo))
    wait_until(lambda: laptop.read("plan.md") == "- dig\n", "the laptop has the soul")
    circuits = kubo.count(CIRCUITS_OPENED)
    notes = {f"notes/{number}.md": random.Random(number).randbytes(30_000).hex() for number in range(10)}
    server.write_all(notes)
    assert_carries(laptop, server, random.Random(2).randbytes(12 * CIRCUIT_BYTES))
    wait_until(lambda: laptop.tree() == server.tree(), "the notes have crossed the other way")
    assert kubo.count(CIRCUITS_OPENED) - circuits >= 12
    assert (laptop.stop(), server.stop()) == (0, 0)
    assert laptop.log.read_text().count("Connected to") < 4, "each circuit was a link of its own"


def test_a_reservation_is_renewed_before_it_runs_out(internet, process, tmp_path):
    kubo = internet.kubo(tmp_path / "kubo", ReservationTTL="6s")
    server = process("server", internet.household(Nat.CONE).host())
    server.init()
    server.start(options=through(kubo))
    wait_until(lambda: kubo.count(RESERVATIONS_RENEWED) >= 2, "the relay has counted two renewals")
    kubo.process.kill()


def test_sync_goes_on_after_a_move_to_another_network(lab, internet, kubo, process):
    cafe, train, home = (internet.household(Nat.CONE) for _ in range(3))
    wifi = cafe.plug(host := lab.host())
    laptop, server = pair(process, [host, home.host()], *through(kubo))
    wait_until(lambda: laptop.read("plan.md") == "- dig\n", "the laptop has the soul")
    host.unplug(wifi)
    train.plug(host)
    assert_carries(server, laptop, b"\0after the move")


def test_with_no_internet_the_default_settings_sync_on_the_lan_and_say_nothing_of_it(internet, process):
    home = internet.household(Nat.CONE)
    home.router.unplug(home.outside)
    laptop, server = pair(process, [home.host(), home.host()], "--discovery", "lan,dht")
    wait_until(lambda: laptop.read("plan.md") == "- dig\n", "the laptop has the soul")
    assert (laptop.stop(), server.stop()) == (0, 0)
    said = laptop.log.read_text().partition("Listening on")[2].splitlines()[1:]
    assert {line.split()[1] for line in said} <= {"Connected", "Received", "Up", "Lost", "Stopped"}


def test_with_no_internet_the_report_says_why_and_the_dht_joins_once_there_is_one(lab, internet, node):
    laptop = node(host := lab.host())
    assert "unreachable" in laptop.report_once(lambda report: report["dht"]["state"] == "failing")["dht"]["detail"]
    internet.household(Nat.CONE).plug(host)
    laptop.report_once(lambda report: report["dht"]["state"] == "working")
    assert laptop.stop() == []


def test_clocks_a_day_apart_meet_and_the_report_shows_how(internet, kubo, node):
    cafe, home = internet.household(Nat.SYMMETRIC), internet.household(Nat.SYMMETRIC)
    server = node(home.host())
    stranger = node(home.host(), secret="theirs")
    for each in (server, stranger):
        each.report_once(lambda report: report["dht"]["state"] == "working")
    assert_meet(laptop := node(cafe.host(), days_ahead=-1), server)
    report = laptop.report_once(lambda report: report["dht"]["state"] == "working")
    circuit = f"{kubo.address}/p2p-circuit"
    assert (report["dht_peers"], report["relays"]) == (1, [f"{circuit}/p2p/{alias(laptop, days_ahead=-1)}"])
    assert report["observed_address"].startswith(f"/ip4/{cafe.public_ip}/tcp/")
    # Whichever of the two looked first has dialled, and the other then has no need to look.
    peers = report["peers"] + server.report_once(bool)["peers"]
    found = [peer["addresses"]["dht"] for peer in peers if "dht" in peer["addresses"]]
    assert found and all(each in ([f"{circuit}/p2p/{alias(server)}"], report["relays"]) for each in found)
    assert stranger.stop() == []


def test_a_lookup_leads_to_other_servers_and_a_lost_relay_is_replaced(internet, node, tmp_path):
    first = internet.kubo(tmp_path / "first")
    servers = [first, *(internet.kubo(tmp_path / name, first) for name in ("second", "third"))]
    laptop = node(internet.household(Nat.CONE).host(), bootstrap=[first.address])
    before = laptop.report_once(lambda report: report["dht_peers"] == 3 and len(report["relays"]) == 2)["relays"]
    next(kubo for kubo in servers if kubo.peer_id in before[0]).process.kill()
    laptop.report_once(lambda report: len(report["relays"]) == 2 and before[0] not in report["relays"])
    laptop.stop()
    for kubo in servers:
        kubo.process.kill()


def test_a_server_sees_no_id_key_or_port_twice_as_a_laptop_moves_and_the_day_ends(lab, internet, kubo, node):
    cafe, train, home = (internet.household(Nat.SYMMETRIC) for _ in range(3))
    wifi = cafe.plug(host := lab.host())
    laptop, server = relayed_pair(node, host, home.host())
    seen, ports = [], []

    def look(household, days_ahead, number):
        name = alias(laptop, days_ahead, number)
        ports.append(laptop.report_once(lambda report: name in "".join(report["relays"]))["listening"][0].split("/")[4])
        key = DaySlot(NOON_S // DAY_S + days_ahead, number).key(laptop.secret.encode())
        wait_until(lambda: name in kubo.providers(key), "the alias is announced")
        seen.append(kubo.providers(key) - {alias(server)})
        return {peer for ip, peer in kubo.peers() if ip == household.public_ip}

    in_cafe = look(cafe, 0, 0)
    host.unplug(wifi)
    train.plug(host)
    assert_meet(laptop, server)
    on_train = look(train, 0, 1)
    laptop.set_clock(days_ahead=1)
    next_day = look(train, 1, 0)
    assert seen == [{alias(laptop)}, {alias(laptop, number=1)}, {alias(laptop, days_ahead=1)}]
    assert seen[0] <= in_cafe and not (in_cafe & on_train or seen[1] & next_day)
    assert laptop.id not in in_cafe | on_train | next_day
    assert ports[0] != ports[1]


def test_a_relay_that_drops_a_reservation_gets_it_back_and_the_link_lasts(internet, kubo, node):
    laptop, server = relayed_pair(node, *(internet.household(Nat.SYMMETRIC).host() for _ in range(2)))
    for _ in range(2):
        circuits = kubo.count(CIRCUITS_OPENED)
        kubo.drop(alias(server))
        wait_until(lambda before=circuits: kubo.count(CIRCUITS_OPENED) > before, "a new circuit carries the link")
    assert links(laptop.report_once(bool)) == ["relayed"]
    assert laptop.stop() == [], "there was a second link"


def test_a_hole_is_punched_over_ipv6_where_ipv4_has_none(internet, node):
    households = [internet.household(Nat.SYMMETRIC) for _ in range(2)]
    for household in households:
        internet.offer_ipv6(household)
    laptop, _ = relayed_pair(node, *(household.host() for household in households))
    report = laptop.report_once(lambda report: links(report) == ["direct"] and report["punching"]["state"] == "working")
    assert f"/ip6/{households[1].ipv6_prefix}" in report["punching"]["detail"]


@pytest.mark.parametrize("key", ["secp256k1", "ecdsa"])  # the other tests have RSA and Ed25519
def test_a_server_may_have_any_type_of_key(internet, node, tmp_path, key):
    kubo = internet.kubo(tmp_path / "kubo", key=key)
    laptop = node(internet.household(Nat.CONE).host(), bootstrap=[kubo.address])
    report = laptop.report_once(lambda report: report["dht"]["state"] != "starting")
    assert report["dht"] == {"state": "working", "detail": ""}
    assert report["relays"][0].startswith(kubo.address)
    kubo.process.kill()


def test_a_public_device_is_dialled_directly(lab, internet, node):
    _, ip = internet.plug(host := lab.host())
    server = node(host)
    server.report_once(lambda report: report["dht"]["state"] == "working")
    laptop = node(internet.household(Nat.SYMMETRIC).host())
    report = laptop.report_once(lambda report: links(report) == ["direct"])
    assert f"/ip4/{ip}/tcp/4700" in report["peers"][0]["addresses"]["dht"]


def test_a_device_that_has_slept_dials_again_at_once(internet, node):
    laptop, server = relayed_pair(node, *(internet.household(Nat.SYMMETRIC).host() for _ in range(2)))
    # These nodes never ping, so nothing else would make them give up the link.
    laptop.set_clock(days_ahead=0.25)
    assert_meet(laptop, server)


@pytest.mark.skipif(not shutil.which("miniupnpd"), reason="the lab's UPnP router needs miniupnpd-nftables")
def test_upnp_opens_a_port_for_as_long_as_the_node_runs(internet, node, tmp_path):
    home = internet.household(Nat.SYMMETRIC)
    home.offer_upnp(tmp_path)
    server, laptop = node(home.host(), upnp=True), node(internet.household(Nat.SYMMETRIC).host(), upnp=True)
    report = server.report_once(lambda report: report["upnp"]["state"] != "starting")
    assert report["upnp"] == {"state": "working", "detail": f"the router forwards /ip4/{home.public_ip}/tcp/4700"}
    report = laptop.report_once(lambda report: links(report) == ["direct"] and report["upnp"]["state"] == "failing")
    assert "no router" in report["upnp"]["detail"]
    assert "4700" in home.router.run("nft", "list", "ruleset")
    server.stop()
    wait_until(lambda: "4700" not in home.router.run("nft", "list", "ruleset"), "the router has closed the port")
