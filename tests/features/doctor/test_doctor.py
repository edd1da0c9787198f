"""`doctor` on set-ups that really are broken: real nodes, on loopback or in a lab with no route out."""

import json

import pytest

from simulations import internet, lab
from simulations.processes import wait_until
from soulchain.node.config import settings_path
from soulchain.sync.home import Home

pytestmark = pytest.mark.slow

NOBODY = "/ip4/10.7.0.9/tcp/4001/p2p/12D3KooWD3eckifWpRn9wQpMG9R9hX3sD158z7EqHWmweQAJU5SA"


@pytest.fixture
def network():
    if reason := lab.available():
        pytest.skip(reason)
    with lab.Lab() as network:
        yield network


def diagnosis(device):
    done = device.attempt("doctor", "--json")
    assert done.stderr == ""
    found = json.loads(done.stdout)
    assert done.returncode == bool(found["faults"])
    return found


def faults(device, *awaited):
    """The faults by their check, once the node has had time to see what `awaited` quotes."""
    found = {}

    def has_seen():
        found.clear()
        found.update({each["check"]: json.dumps(each) for each in diagnosis(device)["faults"]})
        return all(text in "".join(found.values()) for text in awaited)

    wait_until(has_seen, f"doctor says {awaited} on {device.name}")
    return found


def shift_clock(device, hours):
    (hooks := device.home.parent / "hooks").mkdir(exist_ok=True)
    (hooks / "sitecustomize.py").write_text(
        "import time\n"
        f"time.time_ns = lambda real=time.time_ns: real() + {hours * 3600 * 10**9}\n"
        "time.time = lambda: time.time_ns() / 1e9\n"
    )
    device.environment["PYTHONPATH"] = str(hooks)


def test_with_no_node_it_finds_bad_settings_and_a_missing_folder(shell, tmp_path):
    laptop = shell("laptop")
    laptop.run("init", tmp_path / "soul")
    (tmp_path / "soul").rename(tmp_path / "moved")
    settings_path(Home.find(root=laptop.home)).write_text("upnpp = true")
    said, found = laptop.attempt("doctor"), json.loads(laptop.attempt("doctor", "--json").stdout)
    assert [each["check"] for each in found["faults"]][:3] == ["settings", "node", "halted"]
    assert said.exit_code == 1
    assert all(fix in said.stdout for fix in ('Did you mean "upnp"?', '"soulchain start"', "soulchain attach"))


def test_it_finds_no_interface_then_no_multicast_no_dht_and_no_upnp(network, process):
    (laptop := process("laptop", network.host())).init()
    assert list(faults(laptop)) == ["node", "interface", "alone"]
    interface = laptop.host.plug(network.switch(), "10.7.0.1/24")
    laptop.host.run("ip", "link", "set", interface, "multicast", "off")
    laptop.start(options=["--bootstrap", NOBODY, "--upnp"])
    found = faults(laptop, "DHT fails", "forwards no port")
    assert list(found) == ["multicast", "dht", "upnp", "alone"]
    assert interface in found["multicast"] and "--bootstrap" in found["dht"]
    assert "public libp2p DHT" not in laptop.log.read_text()


def test_the_public_dht_is_explained_at_the_first_start_only(network, process):
    laptop = process("laptop", network.host())
    for _ in range(2):
        laptop.start(options=[laptop.folder])
        assert laptop.stop() == 0
    said = laptop.log.read_text()
    assert said.count("public libp2p DHT") == 1
    assert said.index("--discovery lan") < said.index("Listening")
    assert str(settings_path(Home.find(root=laptop.home))) in said


def test_it_leads_from_a_broken_pair_to_a_working_one(network, process):
    lan = network.switch()
    laptop, server = devices = [process(name, network.host()) for name in ("laptop", "server")]
    for number, device in enumerate(devices, 1):
        device.host.plug(lan, f"10.7.0.{number}/24")
        device.environment["SOULCHAIN_DISCOVERY"] = "none"
    server.join(laptop.init())
    server.start(options=["--listen", "/ip4/127.0.0.1/tcp/4001"])
    laptop.start(options=["--peer", server.address.replace("127.0.0.1", "10.7.0.2")])
    assert list(faults(server)) == ["listen", "discovery", "alone"]
    assert "/ip4/10.7.0.2/tcp/4001: connection refused" in faults(laptop, "last dial")["device"]

    server.stop()
    server.start(options=["--listen", "/ip4/0.0.0.0/tcp/4001", "--peer", laptop.address])
    wait_until(lambda: "Up to date with server" in laptop.log.read_text(), "they meet")
    healthy = diagnosis(laptop)
    assert (healthy["faults"], healthy["connected"]) == ([], ["server"])
    assert [each["check"] for each in healthy["notes"]] == ["discovery"]

    server.stop()
    absent = faults(laptop, "last dial")["device"]
    assert all(part in absent for part in ("server is not", "tcp/4001 (from the soul)", "last contact", "refused"))


def test_both_ends_learn_that_their_tokens_differ(process):
    laptop, stranger = process("laptop"), process("stranger")
    for device in (laptop, stranger):
        device.init()
    laptop.start()
    stranger.start(laptop)
    assert laptop.address.rpartition("/")[2] in faults(stranger, "does not prove this soul's token")["token"]
    assert "127.0.0.1" in faults(laptop, "another soul's token")["token"]


def test_it_finds_a_clock_that_is_ahead_and_one_that_has_gone_back(process):
    laptop, server = process("laptop"), process("server")
    server.join(laptop.init())
    shift_clock(server, 72)
    server.start()
    laptop.start(server)
    assert "The clock of server is 3 days ahead" in faults(laptop, "clock")["clock"]
    server.stop()
    shift_clock(server, 0)
    assert "has gone back 3 days" in faults(server)["clock"]


@pytest.mark.parametrize("has_relay", [False, True])
def test_behind_nat_it_misses_a_relay_only_if_there_is_none(network, process, tmp_path, has_relay):
    if reason := internet.available():
        pytest.skip(reason)
    world = internet.Internet(network)
    kubo, household = world.kubo(tmp_path / "kubo", Enabled=has_relay), world.household(internet.Nat.CONE)
    laptop = process("laptop", household.host())
    laptop.start(options=[laptop.folder, "--bootstrap", kubo.address])
    wait_until(lambda: not diagnosis(laptop)["notes"], "the network has started")
    found = faults(laptop)
    assert list(found) == (["alone"] if has_relay else ["relay", "alone"])
    assert has_relay or household.public_ip in found["relay"]
