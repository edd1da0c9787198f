"""Private networks on one Linux machine, built from network namespaces, veth pairs and bridges.

    with Lab() as lab:
        lan, laptop, server = lab.switch(), lab.host(), lab.host()
        laptop.plug(lan, "10.0.0.1/24")
        server.plug(lan, "10.0.0.2/24")
        node = server.start("soulchain", "start")

Nothing is added to the machine's own namespace, so there is no route out. A namespace has no name that another run
could share: it is held by a process that waits on a pipe from ours, and so is let go even if we are killed.
"""

import itertools
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from typing import Any, Self

COMMAND_TIMEOUT_S = 60
BRIDGE = "bridge0"


class LabError(Exception):
    """A command in the lab failed."""


@cache
def available() -> str | None:
    """The reason why no lab can be built here, or None if one can."""
    if sys.platform != "linux":
        return "network namespaces need Linux"
    if os.geteuid() != 0:
        return "network namespaces need root"
    for tool, package in (("ip", "iproute2"), ("unshare", "util-linux"), ("nsenter", "util-linux")):
        if not shutil.which(tool):
            return f"network namespaces need {package}"
    try:
        with Lab() as lab:
            lab.host().plug(lab.switch(), "10.0.0.1/24")
    except LabError as error:
        return f"network namespaces do not work here: {error}"
    return None


class Lab(ExitStack):
    """Owns namespaces and the processes started in them, and ends them all on exit."""

    def __enter__(self) -> Self:
        return self

    def host(self) -> "Host":
        """A machine that has only loopback, until it is plugged in."""
        return Host(self)

    def switch(self) -> "Switch":
        """One Ethernet segment."""
        return Switch(self)

    def _spawn(self, *command: str, **options: Any) -> "subprocess.Popen[Any]":
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        return process


class Namespace:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._interface_names = (f"eth{number}" for number in itertools.count())
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        holder = lab._spawn("unshare", "--net", "sh", "-c", "echo ready; exec cat", text=True, **pipes)
        assert holder.stdout and holder.stderr
        # Until the holder speaks, its namespace may still be the machine's own.
        if not holder.stdout.readline():
            raise LabError(holder.stderr.read().strip())
        self.pid = holder.pid
        self.run("ip", "link", "set", "lo", "up")

    def command(self, *command: str) -> list[str]:
        """The command line that runs `command` in this namespace, as the same process."""
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net", "--", *command]

    def run(self, *command: str, stdin: str = "") -> str:
        """Run a command to its end, and return its output."""
        done = subprocess.run(
            self.command(*command), input=stdin, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_S
        )
        if done.returncode != 0:
            raise LabError(f"{' '.join(command)}: {done.stderr.strip()}")
        return done.stdout

    def start(self, *command: str, **options: Any) -> "subprocess.Popen[Any]":
        """Start a process, with the options of `subprocess.Popen`. The lab kills it if it is still running on exit."""
        return self._lab._spawn(*self.command(*command), **options)


class Switch(Namespace):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.run("ip", "link", "add", BRIDGE, "up", "type", "bridge", "mcast_snooping", "0")


class Host(Namespace):
    def plug(self, switch: Switch, *addresses: str) -> str:
        """Add an interface on this switch with addresses like 10.0.0.1/24 or fd00::1/64, and return its name."""
        interface, port = next(self._interface_names), next(switch._interface_names)
        switch.run("ip", "link", "add", port, "type", "veth", "peer", "name", interface, "netns", str(self.pid))
        switch.run("ip", "link", "set", port, "master", BRIDGE, "up")
        self.run("ip", "link", "set", interface, "up")
        for address in addresses:
            self.run("ip", "address", "add", address, "dev", interface, *(["nodad"] if ":" in address else []))
        return interface

    def unplug(self, interface: str) -> None:
        """Remove an interface. Connections through it fall silent, with no word to either end."""
        self.run("ip", "link", "delete", interface)
