"""SIGKILL under write load: `python -m simulations.kills --kills 200`.

Real nodes on loopback are killed at random moments, also while they start, as a user of each keeps working. Then all
must converge on every acknowledged edit, each exactly once, and `verify` must find nothing. The seed fixes the order of
edits, victims and pauses. It cannot fix what a process has reached by then.
"""

import argparse
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from simulations.processes import Process, wait_until
from soulchain import Soul, UserError
from soulchain.rpc.client import Client
from soulchain.sync.home import Home

SHARED_LOGS = ("memory/log.md", "events.jsonl")
OWN_FILES = 5
BINARY_BYTES_MAX = 2_500_000
EDIT_PAUSE_S = 0.12
LIFE_S_MAX = 1.5
EARLY_KILLS = 0.15  # the share that comes while a node starts and recovers
STEADY_S = 2.0


@dataclass(frozen=True)
class Outcome:
    kills: int
    early_kills: int
    edits: Counter[str]
    faults: list[str]


class User:
    """Works on one device, and keeps an account of it that owes nothing to soulchain.

    A save is acknowledged once the file is closed, and an API write once the call returns. The logs are shared with the
    other devices. All other files are this user's alone, so that their last content is known.
    """

    def __init__(self, device: Process, chance: random.Random) -> None:
        self.device = device
        self.lines: dict[str, list[str]] = {log: [] for log in SHARED_LOGS}
        self.files: dict[str, list[bytes | None]] = {}
        """What each path may hold: one thing, unless the node died during a write to it."""
        self.edits = Counter[str]()
        self._chance = chance
        self._numbers = count()

    def work(self, is_over: threading.Event) -> None:
        actions = (self._append, self._rewrite, self._delete, self._write_through_api, self._write_binary)
        while not is_over.wait(self._chance.uniform(0, 2 * EDIT_PAUSE_S)):
            self._chance.choices(actions, weights=(8, 5, 2, 4, 1))[0]()

    def _append(self) -> None:
        log, word = self._chance.choice(SHARED_LOGS), f"{self.device.name}-{next(self._numbers)}"
        line = f'{{"event": "{word}"}}' if log.endswith(".jsonl") else f"- {word}"
        # Without O_CREAT, since where files cannot be swapped in one step the log is absent for an instant.
        with suppress(FileNotFoundError):
            with open(self.device.folder / log, "ab", opener=_open_existing) as file:
                file.write(f"{line}\n".encode())
            self.lines[log].append(line)
            self.edits["appends"] += 1

    def _rewrite(self) -> None:
        path = self._own_path("notes", "md")
        self._save(path, self._revised(path), "rewrites")

    def _write_binary(self) -> None:
        size = int(BINARY_BYTES_MAX * self._chance.random() ** 4)
        self._save(self._own_path("media", "bin"), b"\0" + self._chance.randbytes(size), "binary files")

    def _delete(self) -> None:
        path = self._own_path(*self._chance.choice((("notes", "md"), ("media", "bin"))))
        if self.files.get(path, [None]) != [None]:
            (self.device.folder / path).unlink()
            self.files[path] = [None]
            self.edits["deletions"] += 1

    def _write_through_api(self) -> None:
        path = self._own_path("api", "md")
        content = self._revised(path)
        # Only through a node, because opening the store here would recover it before the node had to.
        if client := Client.connect(Home.find(root=self.device.home).socket):
            self.files.setdefault(path, [None]).append(content)
            with Soul(client) as soul, suppress(UserError):
                soul.write(path, content)
                self.files[path] = [content]
                self.edits["API writes"] += 1

    def _save(self, path: str, content: bytes, kind: str) -> None:
        if self._chance.random() < 0.5:
            self.device.write(path, content)
        else:
            (self.device.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (staged := self.device.folder.with_name("staged")).write_bytes(content)
            staged.replace(self.device.folder / path)
        self.files[path] = [content]
        self.edits[kind] += 1

    def _revised(self, path: str) -> bytes:
        lines = [line for line in (self.files.get(path, [None])[-1] or b"").splitlines() if self._chance.random() < 0.8]
        for _ in range(self._chance.randint(1, 3)):
            lines.insert(self._chance.randint(0, len(lines)), f"- thought {next(self._numbers)}".encode())
        return b"\n".join(lines) + b"\n"

    def _own_path(self, folder: str, suffix: str) -> str:
        return f"{folder}/{self.device.name}-{self._chance.randrange(OWN_FILES)}.{suffix}"


def run(root: Path, *, kills: int, nodes: int, seed: int) -> Outcome:
    chance = random.Random(seed)
    with ExitStack() as stack:
        devices = [stack.enter_context(Process(root, f"node{number}")) for number in range(nodes)]
        ports = _found(devices)
        users = [User(device, random.Random(chance.random())) for device in devices]
        is_over, early_kills, faults = threading.Event(), 0, []
        with ThreadPoolExecutor(nodes) as pool:
            working = [pool.submit(user.work, is_over) for user in users]
            try:
                for _ in range(kills):
                    victim = chance.choice(devices)
                    if chance.random() >= EARLY_KILLS:
                        wait_until(lambda: _is_up(victim), f"{victim.name} is back")  # noqa: B023 (called at once)
                    time.sleep(chance.uniform(0, LIFE_S_MAX))
                    early_kills += not _is_up(victim)
                    if (status := victim.stop(signal.SIGKILL)) != -signal.SIGKILL:
                        faults.append(f"{victim.name} had ended by itself, with status {status}")
                    _launch(victim, ports[victim.name])
            finally:
                is_over.set()
        for each in working:
            each.result()
        faults += _converge(devices) or losses(users, devices[0].tree())
        faults += _complaints(devices)
        return Outcome(kills, early_kills, sum((user.edits for user in users), Counter[str]()), faults)


def losses(users: list[User], tree: dict[str, bytes]) -> Iterator[str]:
    for log in SHARED_LOGS:
        found = Counter(tree.get(log, b"").decode().splitlines())
        written = Counter([_heading(log), *(line for user in users for line in user.lines[log])])
        yield from (f"{log} has lost {line!r}" for line in written - found)
        yield from (f"{log} has {line!r} too often" for line in found - written)
    expected = {path: contents for user in users for path, contents in user.files.items()}
    for path in sorted((tree.keys() | expected.keys()) - set(SHARED_LOGS)):
        if tree.get(path) not in expected.get(path, [None]):
            yield f"{path} is {'not as it was last saved' if path in tree else 'missing'}"


def _found(devices: list[Process]) -> dict[str, int]:
    """Start the nodes, and return their ports. They keep these, so each finds the others again through the soul."""
    first, *others = devices
    first.write_all({log: f"{_heading(log)}\n" for log in SHARED_LOGS})
    token = first.init()
    first.start()
    for number, device in enumerate(others, 1):
        device.join(token)
        device.start(*devices[:number])
    wait_until(lambda: all(device.tree() == first.tree() for device in others), "all devices have the logs")
    return {device.name: int(device.address.split("/")[4]) for device in devices}


def _launch(device: Process, port: int) -> None:
    """Start a node again, without waiting for it."""
    wait_until(lambda: _is_free(port), f"port {port} is free")
    with device.log.open("ab") as log:
        log.write(b"Killed\n")
        log.flush()
        command = device.command("start", "--listen", f"/ip4/127.0.0.1/tcp/{port}")
        device.node = subprocess.Popen(
            command, env=device.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def _is_up(device: Process) -> bool:
    """A node that has ended counts too, so that its end is reported."""
    has_ended = device.node is not None and device.node.poll() is not None
    return has_ended or b"Listening on" in device.log.read_bytes().rpartition(b"Killed\n")[2]


def _converge(devices: list[Process]) -> list[str]:
    def is_in_sync() -> bool:
        trees = [device.tree() for device in devices]
        if any(tree != trees[0] for tree in trees):
            time.sleep(0.2)
            return False
        time.sleep(STEADY_S)
        return all(_is_idle(device) and device.tree() == trees[0] for device in devices)

    try:
        wait_until(lambda: all(map(_is_up, devices)), "all nodes are back")
        wait_until(is_in_sync, "all folders are equal")
    except TimeoutError as error:
        return [str(error)]
    return []


def _is_idle(device: Process) -> bool:
    with Soul.open(home=device.home) as soul:
        status = soul.status()
    return not status.pending and all(each.is_synced for each in status.devices)


def _complaints(devices: list[Process]) -> Iterator[str]:
    for device in devices:
        with Soul.open(home=device.home) as soul:
            yield from (f"{device.name}: {problem}" for problem in soul.status().problems)
            yield from (f"{device.name}: a conflict in {conflict.path}" for conflict in soul.conflicts())
            yield from (f"{device.name}: {fault}" for fault in soul.verify().faults)
        alarms = (line for line in device.log.read_text().splitlines() if "Traceback" in line or "a bug in" in line)
        yield from (f"{device.name} said: {line}" for line in alarms)


def _heading(log: str) -> str:
    return '{"event": "birth"}' if log.endswith(".jsonl") else "# Log"


def _open_existing(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_CREAT)


def main() -> int:
    parser = argparse.ArgumentParser(description="Kill real nodes under write load, and check that nothing is lost.")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--nodes", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.nodes < 2:
        parser.error("--nodes takes 2 or more")
    root, began_s = Path(tempfile.mkdtemp(prefix="soulchain-kills-")), time.monotonic()
    outcome = run(root, kills=options.kills, nodes=options.nodes, seed=options.seed)
    print(f"{outcome.kills} kills of {options.nodes} nodes in {time.monotonic() - began_s:.0f} s, seed {options.seed}")
    print(f"{outcome.early_kills} of them came before the node listened")
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in outcome.edits.most_common())
    print(f"{outcome.edits.total():,} acknowledged edits: {kinds}")
    if outcome.faults:
        print(*outcome.faults, f"FAILED. The folders, stores and logs are in {root}", sep="\n")
        return 1
    print("None was lost or doubled, all folders are equal, and verify finds no fault")
    shutil.rmtree(root)
    return 0


if __name__ == "__main__":
    sys.exit(main())
