"""Time and chance, as one value that a simulation can replace."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class World:
    steady_s: Callable[[], float] = time.monotonic
    clock_ns: Callable[[], int] = time.time_ns
    entropy: Callable[[int], bytes] = os.urandom

    def clock_ms(self) -> int:
        return max(0, self.clock_ns() // 1_000_000)
