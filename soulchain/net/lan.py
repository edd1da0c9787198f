"""LAN discovery: keeps the peer store in step with what mDNS hears.

mDNS has a thread of its own, so the node neither waits for it nor silences it by being busy. It starts afresh, under
new random names, whenever the day or this machine's addresses change, or it has slept.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from functools import partial

import trio

from soulchain.net import mdns
from soulchain.net.address import Address
from soulchain.net.card import Cards
from soulchain.net.memory import today
from soulchain.net.peer_store import ADDRESSES_MAX, PeerStore
from soulchain.net.report import Health

RECHECK_S = 3.0
GOODBYE_TIMEOUT_S = 0.3
INSTANCES_MAX = 256


class LanDiscovery:
    def __init__(
        self, cards: Cards, dialable: Callable[[], list[Address]], peer_store: PeerStore, report: Callable[[str], None]
    ) -> None:
        self.health = Health("starting")
        self._cards = cards
        self._dialable = dialable
        self._peer_store = peer_store
        self._report = report
        self._trio = trio.lowlevel.current_trio_token()
        self._moves = 0
        self._stop: Future[None] = Future()
        self._instances: dict[str, tuple[str, list[Address]]] = {}  # oldest first

    def note_move(self) -> None:
        """After a sleep this may be another network, though it has given us the same address."""
        self._moves += 1

    async def run(self) -> None:
        """Discover until cancelled."""
        stopped = trio.Event()

        def run_thread() -> None:
            try:
                asyncio.run(self._follow_changes())
            finally:
                self._on_trio(stopped.set)

        threading.Thread(target=run_thread, name="mdns", daemon=True).start()
        try:
            await trio.sleep_forever()
        finally:
            self._stop.set_result(None)
            with trio.CancelScope(deadline=trio.current_time() + GOODBYE_TIMEOUT_S, shield=True):
                await stopped.wait()

    async def _follow_changes(self) -> None:
        # asyncio would print whatever a malformed packet raises inside zeroconf.
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)
        stop = asyncio.wrap_future(self._stop)
        on_found, on_lost = partial(self._on_trio, self._found), partial(self._on_trio, self._lost)
        announced = None
        has_reported = False
        async with AsyncExitStack() as running:
            while not stop.done():
                try:
                    stay, addresses = (today(), self._moves), self._dialable()
                    if (stay, addresses) != announced:
                        announced = None
                        await running.aclose()
                        self._on_trio(self._lost_all)
                        if addresses:
                            await running.enter_async_context(
                                mdns.announce_and_browse(self._cards, addresses, on_found, on_lost)
                            )
                        announced = stay, addresses
                        self.health = Health("working") if addresses else Health("failing", "there is no interface")
                except Exception as error:  # noqa: BLE001 - the node works without discovery, and we try again
                    self.health = Health("failing", str(error))
                    if not has_reported:
                        has_reported = True
                        notice = f"LAN discovery is unavailable: {error}. Name the other devices with --peer."
                        self._on_trio(self._report, notice)
                await asyncio.wait([stop], timeout=RECHECK_S)

    def _on_trio(self, function: Callable[..., object], *args: object) -> None:
        with suppress(trio.RunFinishedError):
            self._trio.run_sync_soon(function, *args)

    def _found(self, instance: str, peer: str, addresses: list[Address]) -> None:
        addresses = [address for address in addresses if address.is_dialable][:ADDRESSES_MAX]
        if self._instances.get(instance) == (peer, addresses):
            return
        self._lost(instance)
        if len(self._instances) >= INSTANCES_MAX:
            self._lost(next(iter(self._instances)))
        self._instances[instance] = peer, addresses
        # A peer that has restarted at its old address is news too, and is dialled at once.
        self._peer_store.replace("lan", peer, [])
        self._publish(peer)

    def _lost(self, instance: str) -> None:
        if instance in self._instances:
            peer, _ = self._instances.pop(instance)
            self._publish(peer)

    def _lost_all(self) -> None:
        for instance in list(self._instances):
            self._lost(instance)

    def _publish(self, peer: str) -> None:
        """One id has several instances if it was cloned, or crashed with no goodbye. The newest goes first."""
        known = reversed(self._instances.values())
        self._peer_store.replace(
            "lan", peer, (each for owner, addresses in known if owner == peer for each in addresses)
        )
