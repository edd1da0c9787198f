"""How the store grows: python -m simulations.growth [--days N]

A real core and SQLite file on a clock of its own, with no folder. The node restarts every simulated day.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from soulchain.base.world import World
from soulchain.sync.core import SyncCore
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import Secrets
from soulchain_protocol.token import Token

SAVE_EVERY_S = 120
SAVES_PER_DAY = 24 * 3600 // SAVE_EVERY_S
APPENDS = 900  # fewer than it takes to cause a checkpoint
STATE = ".soul-impulse-state"


class Device:
    def __init__(self, store: Path) -> None:
        self.store, self.now_s = store, 1_800_000_000
        self._secrets = Secrets(Token.draw(os.urandom), os.urandom(32))
        Database.open(store, create=True).close()

    def open(self) -> SyncCore:
        world = World(lambda: self.now_s, lambda: self.now_s * 10**9)
        return SyncCore(Database.open(self.store), self._secrets, world)

    def run(self, path: str, saves: int, content: Callable[[], str]) -> None:
        core = self.open()
        for _ in range(saves):
            self.now_s += SAVE_EVERY_S
            core.files.write(path, content().encode())
            while core.next_due_s <= self.now_s:
                core.work()
        core.close()


def state_files(chance: Random) -> Callable[[], str]:
    """Versions of a JSON file of 2 kB, in which five values change each time."""
    weights = {f"interest {number}": 0.5 for number in range(8)}
    history = [chance.randbytes(100).hex() for _ in range(8)]

    def next_version() -> str:
        weights[chance.choice(list(weights))] = round(chance.random(), 4)
        mood = {"valence": round(chance.random(), 4), "energy": round(chance.random(), 4), "label": "calm"}
        fields = {"mood": mood, "engagementScore": round(chance.random(), 4), "tick": chance.getrandbits(40)}
        return json.dumps(fields | {"interestWeights": weights, "history": history}, indent=2)

    return next_version


def bytes_per_append(store: Path, chance: Random) -> float:
    device, lines = Device(store), list[str]()
    empty_bytes = store.stat().st_size

    def with_another_line() -> str:
        lines.append(f"- {chance.randbytes(29).hex()}\n")
        return "".join(lines)

    device.run("notes.md", APPENDS, with_another_line)
    return (store.stat().st_size - empty_bytes) / APPENDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    days, chance = parser.parse_args().days, Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        print(f"an appended line of 61 bytes: {bytes_per_append(Path(scratch, 'notes.db'), chance):.0f} bytes")
        device, versions = Device(Path(scratch, "state.db")), state_files(chance)
        for day in range(1, days + 1):
            device.run(STATE, SAVES_PER_DAY, versions)
            if day in (1, days) or day % 30 == 0:
                began_s, core = time.perf_counter(), device.open()
                content, open_s = core.files.read(STATE) or b"", time.perf_counter() - began_s
                core.close()
                size = f"{device.store.stat().st_size / 1e6:.2f} MB"
                print(f"day {day}: a file of {len(content)} bytes leaves {size}, opens in {open_s:.2f} s", flush=True)


if __name__ == "__main__":
    main()
