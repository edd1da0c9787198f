"""Real nodes meet across a lab's internet while every bootstrap peer is dead. The lab has no route out."""

import json
import secrets

import pytest

from simulations.internet import Internet, Nat, available
from simulations.lab import Lab
from simulations.processes import wait_until
from tests.net.test_wan import assert_carries
from tests.shell import Shell

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(available() is not None, reason=str(available())),
    pytest.mark.timeout(300),
]


@pytest.fixture
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def internet(lab):
    return Internet(lab)


def at(device):
    """Commands that need no network run in this process, which is quicker."""
    return Shell(device.home)


def connected(device):
    return {each["name"] for each in at(device).ask("status")["devices"] if each["is_connected"]}


def ways(device):
    return {each["way"]: each for each in json.loads(at(device).attempt("doctor", "--json").stdout)["ways"]}


def await_way(device, way, detail=""):
    def works():
        found = ways(device).get(way)
        return found and found["state"] == "working" and detail in found["detail"]

    wait_until(works, f"{way} works on {device.name}")


def join(device, text):
    at(device).run("join", device.folder, "--name", device.name, stdin=text)


def init(device):
    device.write("plan.md", "- dig\n")
    return at(device).ask("init", device.folder, "--name", device.name)["token"]


def move(device, household):
    device.host.unplug("eth0")
    household.plug(device.host)


def test_devices_that_have_met_meet_again_at_a_server_that_answered(internet, process, tmp_path):
    operator = internet.kubo(tmp_path / "operator")
    internet.kubo(tmp_path / "volunteer", operator)
    options = "--discovery", "dht", "--bootstrap", operator.address
    laptop, desk, spare = (process(name, internet.household(Nat.CONE).host()) for name in ("laptop", "desk", "spare"))
    words = init(laptop)
    join(desk, words)
    for device in (laptop, desk):
        device.start(options=options)
    for device in (laptop, desk):
        await_way(device, "dht", "2 remembered")
    wait_until(lambda: desk.read("plan.md"), "they have met")
    # The spare has never been on the DHT, and knows of its servers only through the soul.
    assert (laptop.stop(), desk.stop()) == (0, 0)
    at(laptop).run("bundle", "create", tmp_path / "stick")
    join(spare, words)
    at(spare).run("bundle", "apply", tmp_path / "stick")

    operator.process.kill()
    for device in (laptop, desk):
        move(device, internet.household(Nat.CONE))
        device.start(options=options)
    assert_carries(laptop, desk, b"\0with no operator")
    spare.start(options=options)
    await_way(spare, "dht", "1 server answered")
    wait_until(lambda: connected(spare) == {"laptop", "desk"}, "the spare has met both")


def test_with_no_public_server_devices_join_and_meet_again_through_the_keeper(lab, internet, process):
    """All run with the default settings, whose bootstrap peers do not exist here."""
    internet.plug(server := lab.host())
    keeper = process("keeper", server)
    laptop, desk = (process(name, internet.household(Nat.SYMMETRIC).host()) for name in ("laptop", "desk"))
    init(laptop)
    at(keeper).run("join", "--name", "attic", stdin=at(laptop).run("token", "--keeper"))
    keeper.start()
    laptop.start(keeper)
    await_way(laptop, "own-relay", "through attic")

    join(desk, at(laptop).run("token", "--invite"))
    desk.start()
    wait_until(lambda: desk.read("plan.md") and connected(desk) == {"laptop"}, "the desk has joined")
    assert "reached through a relay" in at(desk).attempt("doctor").stdout
    assert_carries(laptop, desk, secrets.token_bytes(2_000_000))
    wait_until(lambda: ways(desk)["dht"]["state"] == "failing", "the DHT has been given up")
    await_way(keeper, "own-relay", "this node relays for")

    assert [device.stop() for device in (laptop, desk, keeper)] == [0, 0, 0]
    keeper.start()
    for device in (laptop, desk):
        move(device, internet.household(Nat.CONE))
        device.start()
    await_way(laptop, "direct", "desk")
    await_way(laptop, "hole-punching")
    assert keeper.stop() == 0
    assert_carries(desk, laptop, b"\0with no keeper either")


def test_a_keepers_address_reaches_the_other_devices_through_the_soul(lab, internet, process):
    internet.plug(server := lab.host())
    home, off = internet.household(Nat.SYMMETRIC), ("--discovery", "none")
    keeper, laptop, desk = process("keeper", server), process("laptop", home.host()), process("desk", home.host())
    join(desk, init(laptop))
    at(keeper).run("join", "--name", "attic", stdin=at(laptop).run("token", "--keeper"))
    keeper.start(options=off)
    desk.start(options=off)
    laptop.start(keeper, desk, options=off)
    await_way(desk, "own-relay", "through attic")
