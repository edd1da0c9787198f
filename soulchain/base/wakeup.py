"""Waking a trio task that has nothing to do."""

import time
from math import inf

import trio


class Wakeup:
    """For one waiting task. If it is set while the task is busy, its next wait ends at once."""

    def __init__(self) -> None:
        self._event = trio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self, until_s: float = inf) -> None:
        with trio.move_on_after(max(0, until_s - time.monotonic())):
            await self._event.wait()
        self._event = trio.Event()
