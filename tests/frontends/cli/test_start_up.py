"""A command loads what it needs and no more, which is what keeps it quick."""

import subprocess
import sys
from subprocess import PIPE

import pytest

from soulchain.frontends.cli import main

pytestmark = pytest.mark.slow

FOR_A_NODE = {"asyncio", "dns", "libp2p", "noise.connection", "numpy", "rich", "textual", "trio", "zeroconf"}
FOR_THE_STORE = {"cryptography", "filelock", "importlib.metadata", "keyring", "nacl", "pycrdt", "sqlite3"}
ALWAYS_ASSEMBLED = {
    *("approvals", "chat", "companion", "devices", "drift", "files", "folders", "forget"),
    *("graph", "memory", "psyche", "status", "upkeep", "viewing"),
}

LISTING_IMPORTS = """
import atexit, sys
from soulchain.__main__ import run

atexit.register(lambda: print(*sys.modules, file=sys.stderr))
run()
"""


def imported_by(device, *arguments):
    command = [sys.executable, "-c", LISTING_IMPORTS, *arguments]
    modules = set(
        subprocess.run(command, env=device.environment, capture_output=True, text=True, check=True).stderr.split()
    )
    assert "soulchain.frontends.cli" in modules
    return modules


def test_help_loads_no_command_and_no_api(process):
    laptop = process("laptop")
    assert not imported_by(laptop, "--help") & {
        *FOR_A_NODE,
        *FOR_THE_STORE,
        "msgspec",
        "soulchain.frontends.cli.running",
    }


def features_among(modules):
    return {name.split(".")[2] for name in modules if name.startswith("soulchain.features.")}


def test_status_with_no_node_loads_no_network_and_only_the_features_that_it_reports_on(process):
    laptop = process("laptop")
    laptop.init()
    modules = imported_by(laptop, "status")
    assert not modules & FOR_A_NODE
    assert features_among(modules) <= ALWAYS_ASSEMBLED
    assert "soulchain.features.memory.api" not in modules


def test_a_node_that_syncs_loads_only_what_it_runs(process):
    laptop = process("laptop")
    laptop.init()
    command = [sys.executable, "-c", LISTING_IMPORTS, "start", "--listen", "/ip4/127.0.0.1/tcp/0"]
    with subprocess.Popen(command, env=laptop.environment, stdout=PIPE, stderr=PIPE, text=True) as node:
        try:
            assert any("Listening on" in line for line in node.stdout)
        finally:
            laptop.run("stop")
        modules = set(node.communicate()[1].split())
    assert "libp2p.security.noise.transport" in modules
    assert not modules & {"aioquic", "OpenSSL", "cryptography.x509", "numpy", "psutil", "rich", "soulchain.client.soul"}
    assert features_among(modules) <= ALWAYS_ASSEMBLED | {
        "activity",
        "doctor",
        "heartbeat",
        "ignored",
        "legacy",
        "phone",
    }


def test_init_and_join_load_no_network_and_not_the_whole_api(process):
    laptop, server = process("laptop"), process("server")
    created = imported_by(laptop, "init", laptop.folder)
    joined = imported_by(server, "join", server.folder, *laptop.ask("token")["token"].split())
    assert not (created | joined) & {*FOR_A_NODE, "soulchain.client.soul"}


def test_a_client_of_a_running_node_loads_no_store(process):
    laptop = process("laptop")
    laptop.init()
    laptop.start()
    for arguments in (["status"], ["recall", "dig"], ["log"]):
        assert not imported_by(laptop, *arguments) & (FOR_A_NODE | FOR_THE_STORE), arguments


@pytest.mark.parametrize("name", main.commands)
def test_each_listed_command_loads_and_is_summed_up_whole(shell, name):
    assert shell("laptop").run(name, "--help").startswith(f"Usage: main {name} ")
    assert main.commands[name].help in shell("laptop").run("--help")
