"""`leave`, with real nodes on loopback and a stand-in for the service manager."""

import signal
import subprocess

import pytest

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.features.leaving import cli
from soulchain.features.leaving.api import GetDeparture, SetLeaving
from soulchain.node.leaving import erase
from soulchain.sync.home import Home
from tests.features.rotation.rig import rejoin, rotate
from tests.shell import Shell

LOOPBACK = ("--listen", "/ip4/127.0.0.1/tcp/0")


@pytest.fixture(autouse=True)
def _no_real_service(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    for manager in ("systemctl", "launchctl"):
        (programs / manager).write_text(f'#!/bin/sh\necho "$*" >>"{tmp_path}/calls"\n')
        (programs / manager).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.fixture
def pair(house, process):
    """A laptop and a server that have synced, as processes that have yet to start."""
    for device in house.pair({"plan.md": "- dig\n"}):
        device.stop()
    return process("laptop"), process("server")


def at(device):
    return Shell(device.home)


def names(device):
    return [each["name"] for each in at(device).ask("devices")["devices"]]


def test_a_running_device_hands_over_and_keeps_every_folder(pair, tmp_path):
    laptop, server = pair
    (work := tmp_path / "work").mkdir()
    (work / "notes.md").write_text("- ship\n")
    at(laptop).run("folder", "add", work, "--as", "work")
    server.start()
    laptop.start(server)
    laptop.append("plan.md", "- sow\n")
    left = laptop.ask("leave", "--yes")
    assert (left["confirmed_by"], sorted(left["folders"])) == ("server", [str(laptop.folder), str(work)])
    assert laptop.node.wait(60) == 0
    assert list((laptop.home / "souls").iterdir()) == []
    assert [[path.name for path in each.iterdir()] for each in (laptop.folder, work)] == [["plan.md"], ["notes.md"]]
    assert at(server).run("cat", "plan.md") + at(server).run("cat", "work://notes.md") == "- dig\n- sow\n- ship\n"
    assert names(server) == ["server"]
    assert "no other device has this soul" in at(server).refusal("leave", "--yes")
    at(laptop).run("init", laptop.folder)


def test_with_no_node_it_refuses_until_a_device_answers(pair):
    laptop, server = pair
    laptop.append("plan.md", "- sow\n")
    refused = laptop.attempt("leave", "--yes", "--timeout", "0", *LOOPBACK)
    assert refused.returncode == 1 and "1 change may be nowhere else. Start one of server" in refused.stderr
    assert at(laptop).ask("status")["problems"] == []
    server.start()
    laptop.run("leave", "--yes", *LOOPBACK, "--peer", server.address)
    assert (at(server).run("cat", "plan.md"), names(server)) == ("- dig\n- sow\n", ["server"])


def test_ctrl_c_removes_nothing_even_with_force(pair):
    laptop, _ = pair
    command = laptop.command("leave", "--yes", "--force", "--timeout", "600", *LOOPBACK)
    with subprocess.Popen(command, env=laptop.environment, stderr=subprocess.PIPE) as leaving:
        wait_until(Home.find(root=laptop.home).socket.exists, "its node runs")
        leaving.send_signal(signal.SIGINT)
        assert (leaving.wait(60), leaving.stderr.read().strip()) == (1, b"Aborted!")
    assert names(laptop) == ["laptop", "server"]


def test_a_change_after_the_confirmation_is_not_dropped(pair, monkeypatch):
    laptop, server = pair
    server.start()
    laptop.start(server)
    stop_node = cli.stop_node

    def write_then_stop(home):
        server.stop()
        with Soul.open(home=laptop.home) as soul:
            soul.write("late.md", "- late\n")
        return stop_node(home)

    monkeypatch.setattr(cli, "stop_node", write_then_stop)
    assert "1 change came in at the last moment" in at(laptop).refusal("leave", "--yes")
    assert at(laptop).ask("status")["problems"] == []


def test_the_last_copy_goes_only_by_force_and_with_its_own_service_alone(shell, tmp_path):
    laptop, other = shell("laptop"), shell("other")
    for device in (laptop, other):
        device.run("init", device.home.with_name("soul"))
    unit = laptop.ask("service", "install", "--manager", "systemd")["path"]
    assert "no terminal to ask on" in laptop.refusal("leave", "--force")
    assert "bundle create" in laptop.refusal("leave", "--yes")
    assert other.ask("leave", "--yes", "--force")["services"] == []
    assert unit in laptop.run("stop")
    laptop.run("bundle", "create", bundle := Home.find(root=laptop.home).directory / "soul.bundle")
    left = laptop.ask("leave", "--yes", "--force")
    assert (left["services"], left["notes"][-1]) == ([unit], f"Kept {bundle}.")
    assert (tmp_path / "calls").read_text().endswith("--user disable --now soulchain.service\n")
    assert list((tmp_path / ".config/systemd/user").iterdir()) == []
    assert list(bundle.parent.iterdir()) == [bundle]


def test_a_device_that_never_received_anything_leaves_at_once(shell, tmp_path):
    words = shell("laptop").ask("init", tmp_path / "soul")["token"]
    (server := shell("server")).run("join", stdin=words)
    assert server.ask("leave", "--yes") == {"confirmed_by": None, "folders": [], "services": [], "notes": []}


@pytest.mark.parametrize("part", ["secrets", "store"])
def test_a_soul_that_cannot_be_opened_goes_only_by_force(shell, tmp_path, part):
    (laptop := shell("laptop")).run("init", tmp_path / "soul")
    getattr(home := Home.find(root=laptop.home), part).write_text("broken" * 100)
    assert "--force" in laptop.refusal("leave", "--yes")
    assert 'delete ".soulchain"' in laptop.run("leave", "--yes", "--force")
    assert (home.directory.exists(), (tmp_path / "soul/SEED.md").exists()) == (False, True)


def test_a_keeper_is_no_heir_and_waits_for_one_itself(house, keeper_of):
    laptop, _ = house.pair({"plan.md": "- dig\n"})
    laptop.append("plan.md", "- sow\n")
    house.connect(laptop, keeper := keeper_of(laptop))
    house.settle()
    assert (laptop.call(GetDeparture()).heir, laptop.call(GetDeparture()).changes) == (None, 1)
    assert keeper.call(GetDeparture()).heir == laptop.soul.devices()[0].id
    house.part(laptop)
    assert keeper.call(GetDeparture()).heir is None


def test_two_devices_cannot_leave_the_soul_to_each_other(house):
    devices = house.pair({"plan.md": "- dig\n"})
    house.connect(*devices)
    house.settle()
    assert [device.call(GetDeparture()).heir for device in devices] == ["server", "laptop"]
    for device in devices:
        device.call(SetLeaving(is_leaving=True))
    house.settle()
    assert [device.call(GetDeparture()).heir for device in devices] == [None, None]


def test_a_leaving_that_broke_off_shows_and_joining_ends_it(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    laptop.call(SetLeaving(is_leaving=True))
    house.meet(laptop, server)
    assert "begun to leave" in laptop.problems()[""] and len(server.soul.devices()) == 1
    rejoin(laptop, house.token)
    house.meet(laptop, server)
    assert (laptop.problems(), len(server.soul.devices())) == ({}, 2)


def test_a_retired_device_can_leave_unless_it_has_unsent_changes(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    laptop.soul.retire_device("server")
    house.connect(laptop, server)
    house.settle()
    assert server.call(GetDeparture()).heir == "laptop"
    server.soul.write("plan.md", "- sow\n")
    house.settle()
    departure = server.call(GetDeparture())
    assert departure.heir is None and "is retired" in departure.obstacle


def test_a_device_between_two_tokens_does_not_leave(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    rejoin(server, rotate(laptop))
    server.stop()
    assert "new words" in Shell(server.home.root).refusal("leave", "--yes")


def test_the_companions_logs_go_with_the_soul(tmp_path):
    Soul.init(tmp_path / "soul", home=tmp_path / "home").close()
    home = Home.find(root=tmp_path / "home")
    home.companion_log.touch()
    home.companion_log.with_suffix(".log.1").touch()
    erase(home, {})
    assert not list(home.root.rglob("companion.log*"))
