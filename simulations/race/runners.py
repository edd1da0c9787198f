"""The two tools behind one interface. Each runs in a network namespace that has only loopback."""

import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

import psutil

from simulations.lab import Host
from simulations.processes import Folder, Process, wait_until

_ports = count(22000)


class Runner(Folder, ABC):
    def __init__(self, root: Path, name: str, host: Host) -> None:
        super().__init__(root / name / "soul")
        self.name, self.host, self.home, self.port = name, host, root / name / "home", next(_ports)
        self.id, self.ip = "", "127.0.0.1"
        self.is_bulk = False
        self._log = root / f"{name}.log"
        self._node: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def enrol(self, creator: Self | None) -> None: ...

    @abstractmethod
    def command(self, peers: Sequence[Self]) -> tuple[list[str], dict[str, str]]: ...

    def start(self, *peers: Self) -> None:
        """Returns once it listens."""
        command, environment = self.command(peers)
        with self._log.open("ab") as log:
            self._node = self.host.start(*command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        sockets = Path(f"/proc/{self.host.pid}/net/tcp")
        wait_until(lambda: f":{self.port:04X} 00000000:0000 0A" in sockets.read_text(), f"{self.name} listens")

    def stop(self) -> None:
        if self._node:
            self._node.send_signal(signal.SIGTERM)
            self._node.wait()

    def usage(self) -> tuple[float, float]:
        """CPU seconds and resident megabytes."""
        assert self._node, "only a running node has any"
        family = [node := psutil.Process(self._node.pid), *node.children(recursive=True)]
        return sum(sum(each.cpu_times()[:2]) for each in family), sum(each.memory_info().rss for each in family) / 1e6


class Soulchain(Runner):
    def __init__(self, root: Path, name: str, host: Host) -> None:
        super().__init__(root, name, host)
        self.shell = Process(root, name)
        self._token = ""

    def enrol(self, creator: Self | None) -> None:
        if creator:
            self.id = self.shell.ask("join", self.folder, "--name", self.name, stdin=creator._token)["peer_id"]
        else:
            created = self.shell.ask("init", self.folder, "--name", self.name)
            self.id, self._token = created["peer_id"], created["token"]

    def command(self, peers: Sequence[Self]) -> tuple[list[str], dict[str, str]]:
        options = [word for peer in peers for word in ("--peer", f"/ip4/{peer.ip}/tcp/{peer.port}/p2p/{peer.id}")]
        command = self.shell.command("start", "--listen", f"/ip4/{self.ip}/tcp/{self.port}", *options)
        return command, self.shell.environment


class Syncthing(Runner):
    """With every outside service off, and the shortest delays that it takes."""

    program = os.environ.get("SYNCTHING", "syncthing")

    def enrol(self, creator: Self | None) -> None:
        self.host.run(self.program, "generate", "--home", str(self.home))
        self.id = next(ElementTree.parse(self.home / "config.xml").iter("device")).attrib["id"]
        (self.folder / ".stfolder").mkdir(exist_ok=True)

    def command(self, peers: Sequence[Self]) -> tuple[list[str], dict[str, str]]:
        services = "globalAnnounceEnabled localAnnounceEnabled relaysEnabled natEnabled crashReportingEnabled"
        options = dict.fromkeys([*services.split(), "startBrowser", "setLowPriority"], "false") | {
            "urAccepted": "-1",
            "autoUpgradeIntervalH": "0",
            "stunKeepaliveStartS": "0",
            "reconnectionIntervalS": "5",
            "listenAddress": f"tcp://127.0.0.1:{self.port}",
        }
        version = ElementTree.parse(self.home / "config.xml").getroot().attrib["version"]
        delay_s = 1 if self.is_bulk else 0.01  # the shorter one can keep a core busy after a large transfer
        everyone = [self, *peers]
        (self.home / "config.xml").write_text(
            f'<configuration version="{version}"><gui enabled="false"/>'
            f'<folder id="soul" path="{self.folder}" fsWatcherEnabled="true" fsWatcherDelayS="{delay_s}">'
            "<pullerDelayS>0.01</pullerDelayS>"
            + "".join(f'<device id="{each.id}"/>' for each in everyone)
            + "</folder>"
            + "".join(f'<device id="{e.id}"><address>tcp://127.0.0.1:{e.port}</address></device>' for e in everyone)
            + f"<options>{''.join(f'<{key}>{value}</{key}>' for key, value in options.items())}</options>"
            "</configuration>"
        )
        command = [self.program, "serve", "--home", str(self.home), "--no-browser", "--no-restart"]
        return command, os.environ | {"STMONITORED": "yes"}
