"""Time, chance and what to do about a bug, as one value that a simulation can replace."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass


def _raise(what: str, error: Exception) -> None:
    raise error


@dataclass(frozen=True)
class World:
    steady_s: Callable[[], float] = time.monotonic
    clock_ns: Callable[[], int] = time.time_ns
    entropy: Callable[[int], bytes] = os.urandom
    on_bug: Callable[[str, Exception], None] = _raise
    """Gets what failed in the background, and how. A running node logs that and goes on."""

    def clock_ms(self) -> int:
        return max(0, self.clock_ns() // 1_000_000)
