"""Asks the home router to forward our port, by UPnP.

The mapping is leased, so that one left by a crash runs out. libp2p's own wrapper asks for a permanent one, and keeps
the reason for a failure to its log.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import miniupnpc  # type: ignore[import-not-found]
import trio

from soulchain.net.address import Address
from soulchain.net.dial import describe
from soulchain.net.report import Health

LEASE_S = 3600
RENEW_S = 600.0  # far within the lease, because a router that restarts forgets
RETRY_S = 60.0
SEARCH_MS = 2000
REMOVE_TIMEOUT_S = 0.5
PORTS_TRIED = 4


class PortMapping:
    def __init__(self, port: Callable[[], int], on_change: Callable[[], None]) -> None:
        self.health = Health("starting")
        self.address: Address | None = None
        """Where the internet reaches our port."""
        self._port = port
        self._on_change = on_change
        self._router: miniupnpc.UPnP | None = None
        self._pause = trio.CancelScope()

    def hurry(self) -> None:
        """Ask again now, as there may be another router."""
        self._pause.cancel()

    async def run(self) -> None:
        try:
            while True:
                self._pause = trio.CancelScope()
                before = self.address
                await self._renew()
                if self.address != before:
                    self._on_change()
                with self._pause:
                    await trio.sleep(RENEW_S if self.address else RETRY_S)
        finally:
            if self._router and self.address:
                with (
                    trio.CancelScope(deadline=trio.current_time() + REMOVE_TIMEOUT_S, shield=True),
                    suppress(Exception),
                ):
                    await _in_thread(self._router.deleteportmapping, self.address.port, "TCP")

    async def _renew(self) -> None:
        try:
            self._router, self.address = await _in_thread(_map, self._port())
            self.health = Health("working", f"the router forwards {self.address}")
        except Exception as error:  # noqa: BLE001 - miniupnpc raises nothing narrower
            self._router, self.address, self.health = None, None, Health("failing", describe(error))


async def _in_thread(function: Callable[..., Any], *arguments: object) -> Any:
    # The ignore is for the outdated trio stubs that libp2p installs.
    return await trio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)  # type: ignore[call-arg]


def _map(port: int) -> tuple[miniupnpc.UPnP, Address]:
    router = miniupnpc.UPnP()
    router.discoverdelay = SEARCH_MS
    try:
        router.discover()
        router.selectigd()
    except Exception as error:
        raise ConnectionError("no router with an internet address answers UPnP") from error
    ip = router.externalipaddress()
    if not Address.of_ip(ip, port).is_public:
        raise ConnectionError(f"the router is itself behind a NAT, at {ip}")
    for outer_port in range(port, min(port + PORTS_TRIED, 1 << 16)):  # another device may have the same port
        try:
            router.addportmapping(outer_port, "TCP", router.lanaddr, port, "libp2p", "", LEASE_S)
        except Exception as error:  # noqa: BLE001
            refusal = error
        else:
            return router, Address.of_ip(ip, outer_port)
    raise ConnectionError(f"the router refused to forward port {port}: {refusal}")
