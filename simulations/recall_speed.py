"""How long recall takes on a running node with many one-line memories.

    python -m simulations.recall_speed [--memories N] [--per-file N]

Words are drawn by Zipf's law, for memories and queries alike, so that some of a query's words are in most memories.
Times are those of `Soul.recall` and `Soul.context`, through the control socket. The node builds its index, and is then
restarted. Exits with 1 if a time misses its target. On a busy machine, CPU time says more. Most of a run goes on
creating the soul, which fewer files make quicker.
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
CONTEXT_MS_MAX = 50
FIRST_RECALL_MS_MAX = 1000
RESTARTS = 3
VOCABULARY = 50_000
QUERIES = 200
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


def measure(device: Process, language: Language) -> bool:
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
        return median_ms < MEDIAN_MS_MAX


def measure_restart(device: Process, language: Language) -> bool:
    """The first recall is sent as soon as the node listens, while that still scans its folder."""
    device.stop()
    began_s = time.perf_counter()
    device.start()
    start_s, node = time.perf_counter() - began_s, psutil.Process(device.node.pid)
    print(f"restart, which loads the index: {start_s:.1f} s ({cpu_s(node):.1f} s of CPU)")
    with Soul.open(home=device.home) as soul:
        began_s = cpu_s(node)
        first_ms = timed_ms(soul.recall, language.sentence(1, 6))
        print(f"  first recall: {first_ms:.0f} ms", end=" ")
        print(f"({(cpu_s(node) - began_s) * 1000:.0f} ms of the node's CPU)")
        first_context_ms = timed_ms(soul.context, language.sentence(1, 6))
        wait_until(lambda: not soul.status().pending, "the node has scanned its folder", PATIENCE_S)
        began_s = cpu_s(node)
        times_ms = sorted(timed_ms(soul.context, language.sentence(1, 6)) for _ in range(QUERIES))
        high_ms, mean_ms = times_ms[int(QUERIES * 0.95)], (cpu_s(node) - began_s) * 1000 / QUERIES
        print(f"  context: first {first_context_ms:.0f} ms, median {statistics.median(times_ms):.1f} ms,", end=" ")
        print(f"95th percentile {high_ms:.1f} ms ({mean_ms:.1f} ms of CPU each), {node.memory_info().rss >> 20} MB")
    return first_ms < FIRST_RECALL_MS_MAX and high_ms < CONTEXT_MS_MAX


def measure_without_node(device: Process, language: Language) -> None:
    """Here nothing is loaded before the recall."""
    device.stop()
    with Soul.open(home=device.home) as soul:
        began_s = time.process_time()
        first_ms = timed_ms(soul.recall, language.sentence(1, 6))
        print(f"first recall with no node: {first_ms:.0f} ms ({(time.process_time() - began_s) * 1000:.0f} ms of CPU)")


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
        are_met = [measure(device, language), *(measure_restart(device, language) for _ in range(RESTARTS))]
        measure_without_node(device, language)
        return 0 if all(are_met) else 1


if __name__ == "__main__":
    sys.exit(main())
