"""What is measured. Every figure is taken from outside: from the folders, the kernel's counters and the clock."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from simulations.lab import Host, Lab
from simulations.processes import Folder
from simulations.race import long_link
from simulations.race.runners import Runner, Soulchain
from simulations.race.workload import Writer

PATIENCE_S = 3600
IDLE_WINDOW_S = 10
EDITS = 20
OBSERVATIONS = 100_000
APPENDS = 5000
VIDEO_BYTES = 200_000_000
FILM_BYTES = 300 << 20

_RESETTING = """table ip cut {
    chain input { type filter hook input priority 0; ip protocol tcp reject with tcp reset; }
}
"""

Figures = Iterator[tuple[str, float]]


def side_by_side(tool: type[Runner], root: Path, host: Host, notes: int) -> Figures:
    writer, a, b = Writer(1), tool(root, "a", host), tool(root, "b", host)
    a.write_all(files := writer.notes(notes) | {"today.md": "# Today\n", "long.md": writer.text(1_000_000)})
    a.is_bulk = b.is_bulk = True
    os.sync()
    began_s, wire = time.perf_counter(), _wire_bytes(host)
    _set_up([a, b])
    _wait_for_all(b, files)
    yield "first sync, s", time.perf_counter() - began_s
    yield "first sync on the wire, MB", (_wire_bytes(host) - wire) / 1e6
    if any(b.read(path) != text for path, text in files.items()):
        raise RuntimeError("the copy differs")

    idle = []
    while len(idle) < 6 and min(idle, default=1.0) >= 0.5:  # both tools have tidying to do first
        before_s = b.usage()[0]
        time.sleep(IDLE_WINDOW_S)
        idle.append((b.usage()[0] - before_s) / IDLE_WINDOW_S * 100)
    yield "idle CPU, % of a core", idle[-1]
    yield "resident memory, MB", max(a.usage()[1], b.usage()[1])

    b.stop()
    a.append("today.md", "- while b was away\n")
    time.sleep(3)
    began_s, wire = time.perf_counter(), _wire_bytes(host)
    b.start(a)
    _wait(lambda: b.read("today.md") == a.read("today.md"))
    yield "restart and catch up, s", time.perf_counter() - began_s
    time.sleep(1)
    yield "restart and catch up on the wire, kB", (_wire_bytes(host) - wire) / 1e3

    for runner, other in ((a, b), (b, a)):
        runner.stop()
        runner.is_bulk = False
        runner.start(other)
    _arrival_ms(a, [b], "today.md", writer.line())
    time.sleep(3)
    yield (
        "a saved edit arrives, median ms",
        median(_arrival_ms(a, [b], "today.md", writer.line()) for _ in range(EDITS)),
    )
    wire = _wire_bytes(host)
    delays = [_arrival_ms(a, [b], "long.md", writer.line()) for _ in range(EDITS)]
    yield "a line added to 1 MB arrives, median ms", median(delays)
    yield "that line on the wire, kB", (_wire_bytes(host) - wire) / EDITS / 1e3

    (video := root / "video.mp4").write_bytes(content := os.urandom(VIDEO_BYTES))
    os.sync()
    began_s = time.perf_counter()
    video.rename(a.folder / video.name)
    _wait((arrived := b.folder / video.name).exists)
    yield "a file of 200 MB arrives, s", time.perf_counter() - began_s
    if arrived.read_bytes() != content:
        raise RuntimeError("the copy differs")


def large_graph(root: Path, host: Host) -> Figures:
    writer, a, b, path = Writer(2), Soulchain(root, "a", host), Soulchain(root, "b", host), "knowledge-graph.jsonl"
    facts = {f"entity {n}": [writer.line()[2:-1] for _ in range(10)] for n in range(OBSERVATIONS // 10)}

    def save() -> int:
        rows = ({"type": "entity", "name": name, "entityType": "thing", "observations": facts[name]} for name in facts)
        a.write("graph.tmp", text := "\n".join(json.dumps(row, separators=(",", ":")) for row in rows))
        os.replace(a.folder / "graph.tmp", a.folder / path)
        return len(text)

    size = save()
    _set_up([a, b])
    delays, wires = [], []
    for n in range(5):
        _wait(partial(_has_size, b, path, size))
        time.sleep(3)
        facts[f"entity {n * 1000}"].append(writer.line()[2:-1])
        wire, size, began_s = _wire_bytes(host), save(), time.perf_counter()
        _wait(partial(_has_size, b, path, size))
        delays.append((time.perf_counter() - began_s) * 1e3)
        time.sleep(0.5)
        wires.append((_wire_bytes(host) - wire) / 1e3)
    yield "an observation added to 100,000 arrives, median ms", median(delays)
    yield "that observation on the wire, median kB", median(wires)


def many_appends(root: Path, host: Host) -> Figures:
    """Each line arrives before the next is written, and so is a record of its own."""
    writer, a, b = Writer(8), Soulchain(root, "a", host), Soulchain(root, "b", host)
    a.write("log.md", "# Log\n")
    _set_up([a, b])
    peak_mb = 0.0
    for n in range(APPENDS):
        a.append("log.md", writer.line())
        _wait(partial(_has_size, b, "log.md", (a.folder / "log.md").stat().st_size))
        if n % 50 == 49:
            peak_mb = max(peak_mb, b.usage()[1])
    yield f"resident memory of a receiver of {APPENDS:,} appends, at most, MB", peak_mb


def during_a_transfer(root: Path, host: Host) -> Figures:
    writer, a, b = Writer(3), Soulchain(root, "a", host), Soulchain(root, "b", host)
    a.write("today.md", "# Today\n")
    _set_up([a, b])
    _arrival_ms(a, [b], "today.md", writer.line())
    a.write("film.bin", os.urandom(FILM_BYTES))
    began_s, delays = time.perf_counter(), []
    while not (b.folder / "film.bin").exists():
        delays.append(_arrival_ms(a, [b], "today.md", writer.line()))
    yield "a file of 300 MiB arrives, s", time.perf_counter() - began_s
    yield "an edit made meanwhile arrives, median ms", median(delays)
    yield "an edit made meanwhile arrives, worst ms", max(delays)


def ten_devices(root: Path, host: Host) -> Figures:
    writer, (first, *others) = Writer(4), [Soulchain(root, f"d{n}", host) for n in range(10)]
    first.write("today.md", "# Today\n")
    _set_up([first, *others])
    _arrival_ms(first, others, "today.md", writer.line())
    time.sleep(5)
    delays = [_arrival_ms(first, others, "today.md", writer.line()) for _ in range(EDITS)]
    yield "an edit reaches all of ten devices, median ms", median(delays)


def far_apart(root: Path, host: Host, notes: int) -> Figures:
    """A soul of one file shows what the handshakes cost. One round trip of that is its own reconciliation."""
    for count in (0, notes):
        writer, (a, b) = Writer(6), (Soulchain(root / str(count), name, host) for name in "ab")
        a.write_all(files := writer.notes(count) | {"today.md": "# Today\n"})
        _set_up([a, b])
        _wait_for_all(b, files)
        with Lab() as lab:
            for runner, new_host, ip in zip((a, b), long_link.join_far_apart(lab), long_link.ADDRESSES, strict=True):
                runner.stop()
                runner.host, runner.ip = new_host, ip
            a.start()
            b.start(a)
            _arrival_ms(a, [b], "today.md", writer.line())
            trips = median(_catching_up_s(a, b, writer.line()) for _ in range(5)) / long_link.ROUND_TRIP_S
        yield f"from connecting to one change in {count + 1:,} files, round trips", trips


def several_folders(root: Path, host: Host, notes: int) -> Figures:
    """The same notes in one folder, and dealt out among five."""
    for count, label in ((1, "one folder"), (5, "five")):
        writer, (a, b) = Writer(7), (Soulchain(root / str(count), name, host) for name in "ab")
        files = list(writer.notes(notes).items())
        pairs: list[tuple[Folder, Folder]] = [(a, b)]
        pairs += [(Folder(root / f"a{n}"), Folder(root / f"b{n}")) for n in range(1, count)]
        for number, (here, _) in enumerate(pairs):
            here.write_all(dict(files[number::count]) | {"today.md": "# Today\n"})
        a.enrol(None)
        b.enrol(a)
        a.start(b)
        for number, (here, there) in enumerate(pairs[1:], 1):
            a.shell.run("folder", "add", here.folder, "--as", f"f{number}")
            b.shell.run("folder", "attach", f"f{number}", there.folder)
        b.start(a)
        for number, (_, there) in enumerate(pairs):
            _wait_for_all(there, dict(files[number::count]))
        time.sleep(IDLE_WINDOW_S)
        yield f"resident memory, with the notes in {label}, MB", max(a.usage()[1], b.usage()[1])
        delays = [_arrival_ms(pairs[-1][0], [pairs[-1][1]], "today.md", writer.line()) for _ in range(EDITS)]
        yield f"a saved edit arrives, with the notes in {label}, median ms", median(delays)
        a.stop()
        b.stop()


def commands(root: Path, host: Host) -> Figures:
    small, large = Soulchain(root, "small", host), Soulchain(root, "large", host)
    for runner, notes in ((small, 100), (large, 10_000)):
        runner.write_all(Writer(5).notes(notes))
        runner.enrol(None)
        runner.shell.run("conflicts")  # which reads what `init` has left
    yield "--help, median ms", _command_ms(small, "--help")
    yield "status with no node, which scans 100 notes, median ms", _command_ms(small, "status")
    yield "status with no node, which scans 10,000 notes, median ms", _command_ms(large, "status")
    large.start()
    time.sleep(3)
    yield "status with a running node and 10,000 notes, median ms", _command_ms(large, "status")


def _set_up(runners: Sequence[Runner]) -> None:
    for runner in runners:
        runner.enrol(None if runner is runners[0] else runners[0])
    for runner in runners:
        runner.start(*(other for other in runners if other is not runner))


def _catching_up_s(source: Runner, target: Runner, line: str) -> float:
    """The edit's first sending breaks the connection, so that the next one has to find it."""
    time.sleep(5)
    target.host.run("nft", "-f", "-", stdin=_RESETTING)
    source.append("today.md", line)
    _wait(lambda: _connections(source.host) == 0)
    target.host.run("nft", "flush", "ruleset")
    _wait(lambda: _connections(source.host) > 0)
    began_s = time.perf_counter()
    _wait(partial(_has_size, target, "today.md", (source.folder / "today.md").stat().st_size))
    return time.perf_counter() - began_s


def _arrival_ms(source: Folder, targets: Sequence[Folder], path: str, line: str) -> float:
    size, began_s = (source.folder / path).stat().st_size + len(line), time.perf_counter()
    source.append(path, line)
    for target in targets:
        _wait(partial(_has_size, target, path, size))
    delay_s = time.perf_counter() - began_s
    if any(target.read(path) != source.read(path) for target in targets):
        raise RuntimeError("the copy differs")
    time.sleep(0.25)
    return delay_s * 1e3


def _command_ms(runner: Soulchain, *arguments: str) -> float:
    delays = []
    for _ in range(7):
        began_s = time.perf_counter()
        runner.shell.run(*arguments)
        delays.append((time.perf_counter() - began_s) * 1e3)
    return median(delays)


def _has_size(runner: Folder, path: str, size: int) -> bool:
    try:
        return (runner.folder / path).stat().st_size == size
    except FileNotFoundError:
        return False


def _wait_for_all(runner: Folder, paths: Iterable[str]) -> None:
    for path in paths:
        _wait((runner.folder / path).exists, step_s=0.05)


def _wait(condition: Callable[[], bool], step_s: float = 0.001) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError("a change did not arrive")
        time.sleep(step_s)


def _connections(host: Host) -> int:
    table = Path(f"/proc/{host.pid}/net/snmp").read_text().splitlines()
    names, values = (row.split() for row in table if row.startswith("Tcp:"))
    return int(values[names.index("CurrEstab")])


def _wire_bytes(host: Host) -> int:
    """With all headers. Only the nodes use this namespace's loopback."""
    counters = Path(f"/proc/{host.pid}/net/dev").read_text().partition("lo:")[2]
    return int(counters.split()[0])
