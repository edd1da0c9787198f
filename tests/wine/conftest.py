"""Devices that run Python for Windows under Wine, which .ci/wine/set-up provides."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from simulations.processes import Process, wait_until

LOOPBACK = "/ip4/127.0.0.1/tcp/0"


class WineProcess(Process):
    def start(self, *peers, options=()):
        """Under Wine, Python cannot start with a Linux file as its output."""
        arguments = ["--listen", LOOPBACK, *(word for peer in peers for word in ("--peer", peer.address)), *options]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.node = subprocess.Popen(self.command("start", *arguments), env=self.environment, **pipes)
        with self.log.open("wb") as log, self.node.stdout as output:
            self.copier = subprocess.Popen(["cat"], stdin=output, stdout=log)
        wait_until(lambda: "Listening on" in self.log.read_text() or self.node.poll() is not None, "it listens", 300)
        self.address = self.log.read_text().partition("Listening on ")[2].partition("\n")[0]
        assert self.address, self.log.read_text()


@pytest.fixture(scope="session")
def wine_python():
    """One idle process keeps Wine's own running. Otherwise each command would start them, and lend them its pipes."""
    if sys.platform != "linux" or not (python := os.environ.get("SOULCHAIN_TEST_WINE")):
        pytest.skip("needs SOULCHAIN_TEST_WINE as .ci/run sets it")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([python, "-c", "import sys; print(flush=True); sys.stdin.read()"], **pipes) as idle:
        assert idle.stdout.readline()
        yield python


@pytest.fixture
def windows(wine_python, tmp_path):
    with ExitStack() as held:
        device = held.enter_context(WineProcess(tmp_path, "windows", program=[wine_python, "-m", "soulchain"]))
        device.environment["SOULCHAIN_WATCH"] = "poll"  # Wine gives no events from inside most folders
        held.callback(lambda: (device.home / "souls/default/control.sock").exists() and device.attempt("stop"))
        yield device
