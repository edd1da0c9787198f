"""Following an answer on a thread, so that the terminal can hear keys meanwhile."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from soulchain.client.soul import Soul
from soulchain.features.chat.api import ReplyState
from soulchain.frontends.cli.talk.plain import reply_states
from soulchain.rpc.cancellation import Cancellation


class Following:
    """Keeps only the latest state, so that slow drawing skips some and never falls behind."""

    def __init__(self, soul: Soul, message: str, pool: ThreadPoolExecutor, cancellation: Cancellation) -> None:
        self._state: ReplyState | None = None
        self._changed = threading.Event()
        self._work = pool.submit(self._follow, soul, message, cancellation)

    def latest(self, timeout_s: float) -> ReplyState | None:
        """Waits that long for a change. None until the node has given a first state."""
        self._changed.wait(timeout_s)
        self._changed.clear()
        if self._work.done():
            self._work.result()
        return self._state

    def _follow(self, soul: Soul, message: str, cancellation: Cancellation) -> None:
        with cancellation.applied():
            for state in reply_states(soul, message):
                self._state = state
                self._changed.set()


@contextmanager
def following(soul: Soul, message: str) -> Iterator[Following]:
    cancellation = Cancellation()
    with ThreadPoolExecutor(1) as pool:
        try:
            yield Following(soul, message, pool, cancellation)
        finally:
            cancellation.cancel()
