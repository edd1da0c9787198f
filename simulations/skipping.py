"""What skipping saves on the wire, and how well the bandwidth caps hold.

The nodes are real processes in one network namespace, whose loopback counts every byte with its TCP/IP headers.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

from simulations import lab
from simulations.lab import Host, Lab
from simulations.processes import Process, wait_until

NOTES = 2000
NOTE_LINES = 40
FILMS = 5
FILM_BYTES = 20 * 10**6
CAPPED_S = 20
LOOPBACK = "--listen", "/ip4/127.0.0.1/tcp/0", "--discovery", "none"


def wire_bytes(host: Host) -> int:
    lines = Path(f"/proc/{host.pid}/net/dev").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.split()[0] == "lo:")


def cost(host: Host, action: Callable[[], object]) -> str:
    before, began_s = wire_bytes(host), time.monotonic()
    action()
    return f"{(wire_bytes(host) - before) / 1e3:,.0f} kB, {time.monotonic() - began_s:.1f} s"


def stored(device: Process) -> str:
    stored = *device.home.rglob("store.db*"), *device.home.rglob("store.db-parts/*")
    return f"{sum(path.stat().st_size for path in stored) / 1e6:.1f} MB"


def skipping(root: Path, host: Host) -> Iterator[tuple[str, str]]:
    chance = Random(0)
    with Process(root, "server", host) as server:
        for n in range(NOTES):
            note = "".join(f"- {chance.randbytes(24).hex()}\n" for _ in range(NOTE_LINES))
            server.write(f"{'logs' if n % 10 else 'notes'}/{n}.md", note)
        server.write_all({f"videos/{n}.mp4": b"\0" + os.urandom(FILM_BYTES) for n in range(FILMS)})
        token = server.init()
        server.start(options=LOOPBACK)
        wait_until(lambda: not server.ask("status")["pending"], "the server has read its folder")
        network = *LOOPBACK, "--peer", server.address
        for name, rules in (("all", ()), ("size", ("--over", "1MB")), ("paths", ("logs/", "videos/"))):
            device = Process(root, name, host)
            device.join(token)
            what = f"skip {' '.join(rules)}" if rules else "no rules"
            if rules:
                device.run("skip", *rules)
            for meeting in ("first sync", "next sync"):
                yield f"{what}: {meeting}", cost(host, partial(device.run, "sync", *network))
            yield f"{what}: the store", stored(device)
        yield "fetch one film", cost(host, lambda: device.run("fetch", "videos/0.mp4", *network))
        (full := Process(root, "all", host)).run("skip", "videos/", "logs/")
        yield "skip logs/ videos/ with all here: the sync", cost(host, lambda: full.run("sync", *network))
        yield "skip logs/ videos/ with all here: the store", f"{stored(full)}, {len(full.tree())} files"


def capped(root: Path, host: Host, option: str, bytes_per_s: int) -> str:
    """The rate on the wire, over the middle half of a transfer and over all of it."""
    film, cap = b"\0" + os.urandom(bytes_per_s * CAPPED_S), (option, f"{bytes_per_s // 1000}kB")
    with Process(root, "server", host) as server, Process(root, "laptop", host) as laptop:
        token = server.init()
        server.start(options=LOOPBACK + (cap if option == "--max-upload" else ()))
        laptop.join(token)
        laptop.start(server, options=LOOPBACK + (cap if option == "--max-download" else ()))
        wait_until(lambda: laptop.read("SEED.md"), "they are connected")
        samples = [(time.monotonic(), wire_bytes(host))]
        server.write("film.bin", film)
        while not (laptop.folder / "film.bin").exists():
            time.sleep(0.05)
            samples.append((time.monotonic(), wire_bytes(host)))
    rates = (
        (last[1] - first[1]) / (last[0] - first[0]) / 1e3
        for first, last in ((samples[len(samples) // 4], samples[3 * len(samples) // 4]), (samples[0], samples[-1]))
    )
    return "{:,.0f} kB/s midway, {:,.0f} kB/s in all".format(*rates)


def main() -> None:
    if reason := lab.available():
        sys.exit(f"Cannot measure: {reason}.")
    with Lab() as network, tempfile.TemporaryDirectory() as root:
        host = network.host()
        for what, figure in skipping(Path(root), host):
            print(f"{what}: {figure}", flush=True)
        for option, rate in (("--max-upload", 20_000), ("--max-upload", 10**6), ("--max-download", 10**6)):
            figure = capped(Path(root, f"{option}{rate}"), host, option, rate)
            print(f"{option} {rate // 1000}kB: {figure}", flush=True)


if __name__ == "__main__":
    main()
