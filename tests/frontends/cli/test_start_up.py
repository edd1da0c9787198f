"""A command loads what it needs and no more, which is what keeps it quick."""

import subprocess
import sys

import pytest

from soulchain.frontends.cli import main

pytestmark = pytest.mark.slow

FOR_A_NODE = {"asyncio", "dns", "libp2p", "noise.connection", "numpy", "rich", "textual", "trio", "zeroconf"}
FOR_THE_STORE = {"cryptography", "filelock", "importlib.metadata", "keyring", "nacl", "pycrdt", "sqlite3"}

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


def test_a_command_with_no_node_loads_no_network(process):
    laptop = process("laptop")
    laptop.init()
    assert not imported_by(laptop, "status") & FOR_A_NODE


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
