"""Devices as real `soulchain` processes, driven only through their command line and their folder.

Unless a device is placed on a lab's host, it listens on loopback with discovery off.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from simulations.lab import Host

PATIENCE_S = 90.0
PROGRAM = sys.executable, "-m", "soulchain"

_NOT_CONTENT = (".soulchain", ".soul-chain")


def wait_until(condition: Callable[[], object], what: str, patience_s: float = PATIENCE_S) -> None:
    deadline_s = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"waited {patience_s:g} s until {what}")
        time.sleep(0.02)


class Folder:
    """A folder as its user handles it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, path: str, content: str | bytes) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def write_all(self, files: Mapping[str, str | bytes]) -> None:
        for path, content in files.items():
            self.write(path, content)

    def append(self, path: str, text: str) -> None:
        with (self.folder / path).open("ab") as file:
            file.write(text.encode())

    def read(self, path: str) -> str | None:
        try:
            return (self.folder / path).read_bytes().decode(errors="replace")
        except FileNotFoundError:
            return None

    def tree(self) -> dict[str, bytes]:
        found = {}
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(_NOT_CONTENT)]
            for path in (Path(parent, name) for name in names if not name.startswith(_NOT_CONTENT)):
                try:
                    found[path.relative_to(self.folder).as_posix()] = path.read_bytes()
                except FileNotFoundError:
                    continue
        return found


class Process(Folder):
    def __init__(self, root: Path, name: str, host: Host | None = None, program: Sequence[str] = PROGRAM) -> None:
        super().__init__(root / name / "soul")
        self.name = name
        self.home = root / name / "home"
        self.log = root / f"{name}.log"
        self.host = host
        self.program = program
        self.address = ""
        """Where it last listened, as `--peer` takes it."""
        self.node: subprocess.Popen[bytes] | None = None
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("SOUL")}
        self.environment |= {"SOULCHAIN_HOME": str(self.home), "SOULCHAIN_KEYSTORE": "file"}
        self.environment |= {} if host else {"SOULCHAIN_DISCOVERY": "none"}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.node:
            self.stop(signal.SIGKILL)

    def command(self, *arguments: str | Path) -> list[str]:
        command = [*self.program, *map(str, arguments)]
        return self.host.command(*command) if self.host else command

    def attempt(self, *arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(*arguments), env=self.environment, input=stdin, text=True, capture_output=True, timeout=600
        )

    def run(self, *arguments: str | Path, stdin: str = "") -> str:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode or done.stderr:
            raise RuntimeError(f"soulchain {arguments[0]} gave {done.returncode} on {self.name}: {done.stderr}")
        return done.stdout

    def ask(self, *arguments: str | Path, stdin: str = "") -> Any:
        return json.loads(self.run(*arguments, "--json", stdin=stdin))

    def init(self) -> str:
        return str(self.ask("init", self.folder, "--name", self.name)["token"])

    def join(self, token: str) -> None:
        self.run("join", self.folder, "--name", self.name, stdin=token)

    def start(self, *peers: "Process", options: Sequence[str | Path] = ()) -> None:
        """Start the node, dialling these running peers, and wait until it listens."""
        arguments = [] if self.host else ["--listen", "/ip4/127.0.0.1/tcp/0"]
        arguments += [word for peer in peers for word in ("--peer", peer.address)]
        with self.log.open("ab") as log:
            begins_at = log.tell()
            command = self.command("start", *arguments, *options)
            node = subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.node = node

        def is_listening() -> bool:
            has_ended, said = node.poll() is not None, self.log.read_bytes()[begins_at:].decode()
            self.address = said.partition("Listening on ")[2].rpartition("\n")[0].partition("\n")[0]
            if has_ended and not self.address:
                raise RuntimeError(f"{self.name} did not start: {said}")
            return bool(self.address)

        wait_until(is_listening, f"{self.name} listens")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """Returns the node's exit status."""
        node, self.node = self.node, None
        if node is None:
            return None
        node.send_signal(how)
        return node.wait(PATIENCE_S)
