"""The whole product, as real processes on loopback or in a private network."""

import os
import pty
import signal
import stat
import subprocess

import pytest

from simulations import lab
from simulations.processes import wait_until
from soulchain import Soul
from soulchain.sync.home import Home

pytestmark = pytest.mark.slow

DAY = "memory/2026-03-02.md"


@pytest.fixture
def pair(process):
    laptop, server = process("laptop"), process("server")
    laptop.write(DAY, "# Monday\n")
    server.join(laptop.init())
    return laptop, server


@pytest.mark.parametrize("watch", ["events", "poll"])
def test_saves_flow_both_ways_while_both_run(pair, watch):
    laptop, server = pair
    for device in pair:
        device.environment["SOULCHAIN_WATCH"] = watch
    laptop.start()
    server.start(laptop)
    wait_until(lambda: server.read(DAY) == "# Monday\n", "the server has the note")
    for number in range(40):
        for device in pair:
            device.append(DAY, f"- {device.name} {number}\n")
    server.write("new/deep/note.md", "from the server\n")
    wait_until(lambda: laptop.read("new/deep/note.md"), "the laptop has the new file")
    (laptop.folder / "new").rename(laptop.folder / "moved")
    laptop.append("moved/deep/note.md", "moved\n")
    wait_until(lambda: set(server.tree()) == {DAY, "moved/deep/note.md"}, "the move arrives")
    wait_until(lambda: laptop.tree() == server.tree() and laptop.read(DAY).count("\n") >= 81, "all lines arrive")
    lines = laptop.read(DAY).splitlines()
    assert len(lines) == len(set(lines)) == 81
    assert (laptop.stop(), server.stop(signal.SIGINT)) == (0, 0)
    said = laptop.log.read_text().splitlines()
    assert [line for line in said if not line[:2].isdigit()] == []
    assert {"Connected to server", "Received new/deep/note.md from server", "Stopped"} <= {line[10:] for line in said}


def test_commands_and_the_api_reach_a_running_node(pair):
    laptop, server = pair
    laptop.start()
    server.start(laptop)
    assert server.ask("sync") == {"synced_with": ["laptop"], "is_stored": False}
    with Soul.open(home=laptop.home) as soul:
        soul.write("api.md", "through the socket\n")
        assert laptop.read("api.md") == "through the socket\n"
        assert soul.status().is_running
    wait_until(lambda: server.read("api.md") == "through the socket\n", "the server has it")
    assert "server  connected" in laptop.run("status")
    assert laptop.address in server.run("devices")
    assert stat.S_IMODE(Home.find(root=laptop.home).socket.stat().st_mode) == 0o600


def test_sync_runs_once_and_status_then_says_what_the_other_lacks(pair):
    laptop, server = pair
    server.start()
    assert laptop.run("sync", "--peer", server.address) == "Up to date with server.\n"
    wait_until(lambda: server.read(DAY) == "# Monday\n", "the server has the note")
    server.stop()
    laptop.write_all({"a.md": "a\n", "b.md": "b\n"})
    status = laptop.ask("status")
    assert (status["is_running"], status["files"]) == (False, 3)
    assert [(each["name"], each["lacks"]) for each in status["devices"]] == [("laptop", 0), ("server", 2)]
    assert "No other device answered" in laptop.attempt("sync", "--timeout", "0.2").stderr


def test_devices_learn_each_others_addresses_through_the_soul(pair, process):
    laptop, server = pair
    (phone := process("phone")).join(laptop.run("token"))
    server.start()
    laptop.start(server)
    phone.start(server)
    wait_until(lambda: "Connected to laptop" in phone.log.read_text(), "the phone finds the laptop")
    server.stop()
    laptop.write("late.md", "with no server\n")
    wait_until(lambda: phone.read("late.md") == "with no server\n", "the phone has the note")


def test_another_souls_token_gets_no_data(pair, process):
    laptop, _ = pair
    (stranger := process("stranger")).init()
    laptop.start()
    assert stranger.attempt("sync", "--peer", laptop.address, "--timeout", "2").returncode == 1
    wait_until(lambda: "does not hold this soul's token" in laptop.log.read_text(), "the laptop says so")
    assert (list(stranger.tree()), list(laptop.tree())) == (["SEED.md"], [DAY])
    assert [device["name"] for device in stranger.ask("devices")["devices"]] == ["stranger"]


def test_start_creates_a_soul_and_shows_the_token_to_a_terminal_only(process):
    laptop, server = process("laptop"), process("server")
    server.start(options=[server.folder])
    assert f"16. {server.ask('token')['token'].split()[-1]}" not in server.log.read_text()
    assert "kept out of logs" in server.log.read_text()

    terminal, device = pty.openpty()
    command = laptop.command("start", laptop.folder, "--listen", "/ip4/127.0.0.1/tcp/0")
    laptop.node, shown = subprocess.Popen(command, env=laptop.environment, stdout=device), ""
    os.close(device)
    while "Listening" not in shown:
        shown += os.read(terminal, 4096).decode()
    words = laptop.ask("token")["token"].split()
    assert all(f"{number}. {word}" in shown for number, word in enumerate(words, 1))
    assert laptop.read("SEED.md").startswith("#SEED")
    assert laptop.stop() == 0
    os.close(terminal)


def test_two_machines_pair_by_token_alone_and_merge_offline_edits(process):
    if reason := lab.available():
        pytest.skip(reason)
    with lab.Lab() as network:
        lan = network.switch()
        laptop, server = devices = [process(name, network.host()) for name in ("laptop", "server")]
        for number, device in enumerate(devices, 1):
            device.host.plug(lan, f"10.7.0.{number}/24")
        laptop.write(DAY, "# Monday\n")
        server.join(laptop.init())
        for device in devices:
            device.start()
        wait_until(lambda: server.read(DAY) == "# Monday\n", "they find each other")
        for device in devices:
            device.stop()
            device.append(DAY, f"- written on the {device.name}\n")
        for device in devices:
            device.start()
        wait_until(lambda: laptop.read(DAY) == server.read(DAY), "they merge")
        assert sorted(laptop.read(DAY).splitlines()) == [
            "# Monday",
            "- written on the laptop",
            "- written on the server",
        ]
