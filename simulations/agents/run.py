"""One soul on three real nodes, in a network namespace that has only loopback.

The laptop creates it from a copy of the folder. The server joins with a copy of its own, and the desktop with nothing.
Each file has one agent on each device, since two programs that overwrite one file lose lines with no sync at all.
"""

import json
import shutil
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta, timezone
from pathlib import Path
from random import Random

from simulations.agents import account
from simulations.agents.edits import EDITS, FIRST_FILES, Mind
from simulations.agents.layouts import Layout, layout_of
from simulations.lab import Host, Lab
from simulations.processes import Process, wait_until

UTC_OFFSETS_H = {"laptop": 13, "server": -8, "desktop": 5.5}
PAUSE_S_MAX = 2.0
INDEXING_S = 0.1
STEADY_S = 5.0
FIRST_SYNC_PATIENCE_S = 600.0
HISTORY_MAX = 1_000_000


@dataclass(frozen=True)
class Plan:
    program: Sequence[str]
    work_s: float
    think_s_max: float
    seed: int


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, int]
    faults: list[str]


class Agent:
    def __init__(self, device: Process, pattern: str, think_s_max: float, chance: Random) -> None:
        name = f"{device.name}-{EDITS[pattern].__name__.replace('_', '')}"
        zone = timezone(timedelta(hours=UTC_OFFSETS_H[device.name]))
        self.mind = Mind(name, zone, chance)
        self.paths: set[str] = set()
        self.tally = Counter[str]()
        self._device = device
        self._pattern = pattern
        self._think_s_max = think_s_max

    def work(self, is_over: threading.Event) -> None:
        """The end cuts its last thought short, and it still saves."""
        chance = self.mind.chance
        while not is_over.wait(chance.uniform(0, PAUSE_S_MAX)):
            self.paths.add(path := self.mind.now.strftime(self._pattern))
            seen = self._device.read(path)
            is_over.wait(chance.uniform(0, self._think_s_max) * chance.choice([1, 1, 0.1]))
            saved = EDITS[self._pattern](seen or "", self.mind)
            self.tally.update(saves=1, stale=self._device.read(path) != seen)
            if chance.random() < 0.5:
                self._device.write(path, saved)
            else:
                self._device.write(temporary := f"{path}.tmp", saved)
                (self._device.folder / temporary).replace(self._device.folder / path)


def run(folder: Path, root: Path, plan: Plan) -> Outcome:
    layout = layout_of(folder)
    assert layout, "the command has checked it"
    secrets, program = set(layout.secrets), {*layout.scripts, *layout.program_of(folder)}
    with Lab() as lab, ExitStack() as stack:
        host = lab.host()
        devices = [stack.enter_context(_device(root, name, host, plan)) for name in UTC_OFFSETS_H]
        laptop, server, desktop = devices
        for device in (laptop, server):
            _furnish(device, folder, layout)
        _found(devices)
        agents = [
            Agent(device, pattern, plan.think_s_max, Random(f"{plan.seed} {root.name} {device.name} {pattern}"))
            for device in devices
            for pattern in EDITS
        ]
        _work(devices, agents, plan.work_s)
        paths = set(FIRST_FILES).union(*(agent.paths for agent in agents))
        faults = [*_converge(devices, paths), *_complaints(devices)]
        minds = [agent.mind for agent in agents]
        fates = account.fates(minds, (laptop.read(path) or "" for path in paths), _listed(laptop))
        in_soul = {change["path"] for change in desktop.ask("log", "--limit", str(HISTORY_MAX))["changes"]}
        crossed = in_soul | desktop.tree().keys()
    tally = sum((agent.tally for agent in agents), Counter[str]())
    figures = {
        "saves": tally["saves"],
        "saves of a file that had changed since it was read": tally["stale"],
        "lines written": sum(len(mind.written) for mind in minds),
        "lines removed by their writers": sum(len(mind.removed) for mind in minds),
        **{f"lines {fate}": len(words) for fate, words in fates.items()},
        f"of {len(secrets):,} secret files crossed": len(secrets & crossed),
        f"of {len(program):,} program files crossed": len(program & crossed),
    }
    faults += [f"{word} is {fate}" for fate, words in fates.items() if fate != account.ONLY_LISTED for word in words]
    faults += [f"{path} has crossed" for private in (secrets, program) for path in sorted(private & crossed)]
    return Outcome(figures, faults)


def _device(root: Path, name: str, host: Host, plan: Plan) -> Process:
    device = Process(root, name, host, plan.program)
    hours, minutes = divmod(round(60 * abs(offset_h := UTC_OFFSETS_H[name])), 60)
    # POSIX counts westwards. This form needs no time zone database.
    device.environment |= {"TZ": f"LOCAL{'-' if offset_h > 0 else '+'}{hours}:{minutes:02}"}
    device.environment |= {"SOULCHAIN_DISCOVERY": "none"}
    return device


def _furnish(device: Process, folder: Path, layout: Layout) -> None:
    """Links are copied as what they point to, so that nothing here can write outside the copy."""
    shutil.copytree(folder, device.folder, ignore_dangling_symlinks=True, dirs_exist_ok=True)
    device.write_all({path: json.dumps({"token": f"made-up-for-{device.name}"}) for path in layout.secrets})
    device.write_all(dict.fromkeys(layout.scripts, f"echo {device.name}\n"))


def _found(devices: list[Process]) -> None:
    creator, *others = devices
    creator.write_all(FIRST_FILES)
    (creator.folder / "BOOTSTRAP.md").unlink(missing_ok=True)  # as OpenClaw's agent does after its first talk
    token, options = creator.init(), ["--listen", "/ip4/127.0.0.1/tcp/0"]
    creator.start(options=options)
    for number, device in enumerate(others, 1):
        device.join(token)
        device.start(*devices[:number], options=options)
    wait_until(lambda: _is_in_sync(devices, FIRST_FILES), "the first sync is over", FIRST_SYNC_PATIENCE_S)


def _work(devices: list[Process], agents: list[Agent], work_s: float) -> None:
    is_over = threading.Event()
    with ThreadPoolExecutor(len(devices) + len(agents)) as pool:
        working = [pool.submit(agent.work, is_over) for agent in agents]
        working += [pool.submit(_index, device, is_over) for device in devices]
        try:
            time.sleep(work_s)
        finally:
            is_over.set()
    for each in working:
        each.result()


def _index(device: Process, is_over: threading.Event) -> None:
    """Read each file as soon as it changes, as an agent's search index does. So a read proves nothing."""
    indexed: dict[Path, int] = {}
    while not is_over.wait(INDEXING_S):
        for path in [*(device.folder / each for each in FIRST_FILES), *device.folder.glob("memory/*.md")]:
            with suppress(FileNotFoundError):
                if (mtime_ns := path.stat().st_mtime_ns) != indexed.get(path):
                    indexed[path] = mtime_ns
                    path.read_bytes()


def _is_in_sync(devices: list[Process], paths: Collection[str]) -> bool:
    def contents() -> set[tuple[str | None, ...]]:
        return {tuple(device.read(path) for path in paths) for device in devices}

    if len(before := contents()) > 1:
        return False
    time.sleep(STEADY_S)
    return not any(device.ask("status")["pending"] for device in devices) and contents() == before


def _converge(devices: list[Process], paths: Collection[str]) -> Iterator[str]:
    try:
        wait_until(lambda: _is_in_sync(devices, paths), "the three folders are equal")
    except TimeoutError as error:
        yield str(error)


def _complaints(devices: list[Process]) -> Iterator[str]:
    for device in devices:
        status = device.ask("status")
        if not status["is_running"]:
            yield f"the node of {device.name} has ended"
        yield from (f"{device.name}: {problem['path']} {problem['message']}" for problem in status["problems"])
        alarms = (line for line in device.log.read_text().splitlines() if "Traceback" in line or "a bug in" in line)
        yield from (f"{device.name} said: {line}" for line in alarms)


def _listed(device: Process) -> str:
    conflicts = device.ask("conflicts")["conflicts"]
    return "\n".join(version["text"] or "" for conflict in conflicts for version in conflict["versions"])
