"""Notices that this machine has slept or changed its addresses.

Either leaves connections that look open and never speak again. Pings would find that out in half a minute; we end them
at once, so that dialling can begin.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio

from soulchain.net import sockets

CHECK_S = 2.0
SLEEP_MIN_S = 20.0  # our peers bear a shorter silence, so the connections outlive it


class Roaming:
    def __init__(self) -> None:
        self.subscribers: list[Callable[[], None]] = []
        """Called after each sleep or change of address."""
        self._tethered: dict[trio.CancelScope, str] = {}
        self._ips, self._checked_s = _ips_or(set()), time.time()

    @contextmanager
    def tether(self, connection: trio.CancelScope, local_ip: str) -> Iterator[None]:
        """While the block runs, cancel this connection if the machine sleeps or loses this address.

        With no address named, the loss of any will do.
        """
        self._tethered[connection] = local_ip
        try:
            yield
        finally:
            del self._tethered[connection]

    async def watch(self) -> None:
        while True:
            await trio.sleep(CHECK_S)
            self.check()

    def check(self) -> None:
        has_slept = time.time() - self._checked_s > SLEEP_MIN_S  # the steady clocks stand still meanwhile
        before, self._ips, self._checked_s = self._ips, _ips_or(self._ips), time.time()
        if has_slept or self._ips != before:
            lost = before - self._ips
            for connection, local_ip in self._tethered.items():
                if has_slept or (local_ip in lost if local_ip else lost):
                    connection.cancel()
            for subscriber in self.subscribers:
                subscriber()


def _ips_or(last_known: set[str]) -> set[str]:
    try:
        return set(sockets.interface_ips())
    except OSError:  # out of descriptors, for now
        return last_known
