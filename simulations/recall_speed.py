"""How long recall takes on a running node with many one-line memories.

    python -m simulations.recall_speed [--memories N] [--per-file N]

Words are drawn by Zipf's law, for memories and queries alike, so that some of a query's words are in most memories.
Times are those of `Soul.recall`, through the control socket. Exits with 1 if the median misses its target. On a busy
machine, the node's CPU time says more. Most of a run goes on creating the soul, which fewer files make quicker.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path

import psutil

from simulations.processes import Process, wait_until
from soulchain import Soul, layout
from soulchain.features.memory import entry

MEDIAN_MS_MAX = 20
VOCABULARY = 50_000
QUERIES = 500
PATIENCE_S = 1800


class Language:
    def __init__(self, chance: random.Random) -> None:
        syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
        made = ("".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(2 * VOCABULARY))
        self._words = list(dict.fromkeys(made))[:VOCABULARY]
        self._shares = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
        self._chance = chance

    def sentence(self, fewest: int, most: int) -> str:
        count = self._chance.randint(fewest, most)
        return " ".join(self._chance.choices(self._words, cum_weights=self._shares, k=count))


def fill(device: Process, language: Language, chance: random.Random, files: int, per_file: int) -> None:
    for _ in range(files):
        then = datetime.now(UTC) - timedelta(days=chance.uniform(0, 1000))
        text = "\n".join(language.sentence(6, 18) for _ in range(per_file))
        memory = entry.Memory(text, chance.choice(layout.TIERS[1:]), event=then, recorded=then)
        device.write(layout.memory_path(memory.tier, "en", then.date(), chance.randbytes(8)), entry.render(memory))


def timed_ms(action: Callable[..., object], *arguments: object) -> float:
    began_s = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began_s) * 1000


def cpu_s(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def measure(device: Process, language: Language) -> float:
    with Soul.open(home=device.home) as soul, Soul.open(home=device.home) as other, ThreadPoolExecutor(1) as thread:
        wait_until(lambda: not soul.status().pending, "the node has scanned its folder", PATIENCE_S)
        node = psutil.Process(device.node.pid)
        began_s = cpu_s(node)
        first, waits_ms = thread.submit(timed_ms, soul.recall, language.sentence(1, 6)), [0.0]
        while not first.done():
            waits_ms.append(timed_ms(other.token))
            time.sleep(0.1)
        built_s = cpu_s(node)
        print(f"first recall, which builds the index: {first.result() / 1000:.1f} s ({built_s - began_s:.1f} s of CPU)")
        print(f"another call meanwhile: median {statistics.median(waits_ms):.0f} ms, longest {max(waits_ms):.0f} ms")
        times_ms = sorted(timed_ms(soul.recall, language.sentence(1, 6)) for _ in range(QUERIES))
        median_ms = statistics.median(times_ms)
        print(f"recall: median {median_ms:.1f} ms, 95th percentile {times_ms[int(QUERIES * 0.95)]:.1f} ms")
        mean_ms, resident_mb = (cpu_s(node) - built_s) * 1000 / QUERIES, node.memory_info().rss >> 20
        print(f"node: {mean_ms:.1f} ms of CPU for each recall, {resident_mb} MB resident")
        return median_ms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--per-file", type=int, default=1)
    options, chance = parser.parse_args(), random.Random(0)
    files = options.memories // options.per_file
    language = Language(chance)
    with tempfile.TemporaryDirectory() as root, Process(Path(root), "laptop") as device:
        fill(device, language, chance, files, options.per_file)
        os.environ["SOULCHAIN_KEYSTORE"] = "file"
        print(f"creating a soul from {files * options.per_file:,} memories in {files:,} files", flush=True)
        Soul.init(device.folder, home=device.home, device=device.name).close()
        device.start()
        return 0 if measure(device, language) < MEDIAN_MS_MAX else 1


if __name__ == "__main__":
    sys.exit(main())
