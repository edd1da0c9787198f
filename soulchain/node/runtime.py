"""A running node: the core, driven by trio, with the network, the watcher and the control socket around it.

Everything runs on one thread, so the core needs no locks. A connection is an error boundary: whatever goes wrong while
serving one ends that one. So is a background task, which is logged and started again.
"""

import os
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import trio

from soulchain.base.diagnostics import log, log_failure, logging_to
from soulchain.base.errors import CorruptStoreError, StoreFullError
from soulchain.base.events import Event
from soulchain.base.tasks import Backoff
from soulchain.base.wakeup import Wakeup
from soulchain.features.devices.address_book import open_memory
from soulchain.features.doctor.observer import Observer
from soulchain.net.link import Link, LinkClosedError
from soulchain.net.report import NetworkReport
from soulchain.net.settings import NetworkSettings
from soulchain.net.throttle import Throttle, ThrottledLink
from soulchain.node.address_trade import AddressTrade
from soulchain.node.open_store import OpenStore
from soulchain.rpc.request import Request
from soulchain.rpc.server import ControlServer
from soulchain.sync.core import FULL_STORE_RETRY_S
from soulchain.sync.folder.hints import MirrorHints
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.mirror import Mirror
from soulchain.sync.peers import Connection, DuplicateError
from soulchain.sync.store.local_state import LocalTable
from soulchain.system.heap import reuse_large_buffers, trim_heap
from soulchain.system.stop_requests import stop_requests
from soulchain.system.watching import watch
from soulchain_protocol.errors import PeerError, StrangerError
from soulchain_protocol.session import State

if TYPE_CHECKING:
    from soulchain.net.network import Network

ADDRESS_CHECK_S = 30.0
STEPS_BETWEEN_TURNS = 8
STRANGERS_REPORTED_MAX = 100
BACKLOG_MAX = 512
THREAD_SWITCH_S = 0.0002  # how long a job's thread may keep the node waiting, after each read or write
BACKLOG_PATIENCE_S = 2.0
BURST_CPU_S = 1.0
CALM_S = 2.0


class Node:
    def __init__(self, open_store: OpenStore, settings: NetworkSettings) -> None:
        self.open_store = open_store
        self.core = open_store.core
        self.addresses: list[str] = []
        self._network: Network | None = None
        self._memory = open_memory(self.core.local_state)
        port_of_first_release = LocalTable(self.core.local_state, "ports", int).get("listen")
        self._settings = replace(settings, preferred_port=port_of_first_release or 0)
        self._work, self._roster, self._folder, self._worked = Wakeup(), Wakeup(), Wakeup(), Wakeup()
        self._upload = Throttle(rate) if (rate := settings.upload_bytes_per_s) else None
        self._download = Throttle(rate) if (rate := settings.download_bytes_per_s) else None
        self.core.peers.is_download_capped = self._download is not None
        self._turn_taken = trio.lowlevel.ParkingLot()
        self._strangers: dict[str, float] = {}
        self._fatal: CorruptStoreError | None = None
        self.observer = Observer(settings, self.core.peers, self._network_report, self._strangers)

    def run(self, until: Callable[[], Awaitable[None]]) -> None:
        """Run until `until` returns, or a request to stop comes. It is called once the node listens."""
        assembly = self.open_store.assembly
        assembly.observer = self.observer
        assembly.start_running()
        self.core.events.connect(self.observer.note)
        sys.setswitchinterval(THREAD_SWITCH_S)
        reuse_large_buffers()
        with logging_to(self.open_store.home.log):
            log.info("Started as process %d", os.getpid())
            try:
                trio.run(self._run, until)
            except BaseExceptionGroup as group:
                log_failure("The node", group)
                error: BaseException = group
                while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
                    error = error.exceptions[0]
                raise error from None
            finally:
                log.info("Stopped")
                assembly.is_running, self._network = False, None

    async def supervise(self, what: str, task: Callable[[], Awaitable[None]]) -> None:
        """Run a task, and again whenever it fails. Only a damaged store ends the node."""
        backoff = Backoff()
        while True:
            try:
                await task()
                return
            except* CorruptStoreError:
                raise
            except* Exception as group:  # noqa: BLE001 (the boundary of a task)
                log_failure(what, group)
                self.core.emit(Event("problem", detail=f"{what} failed, and starts again. {self._report_it}"))
            await trio.sleep(backoff.fail(time.monotonic()))

    def control_server(self, find: Callable[[str], type[Request[Any]]]) -> ControlServer:
        return ControlServer(find, self.open_store.assembly.answer, self.core.events, self._work.set)

    @property
    def _report_it(self) -> str:
        return f"Please report this bug in soulchain, with {self.open_store.home.log}."

    async def _run(self, until: Callable[[], Awaitable[None]]) -> None:
        control = self.control_server(lambda name: self.open_store.assembly.router.find(name).kind)
        with stop_requests(self.open_store.home.directory) as stop_request:
            async with trio.open_nursery() as nursery:
                await nursery.start(control.serve, self.open_store.home.socket)
                nursery.start_soon(self.supervise, "Syncing", self._work_on)
                nursery.start_soon(self.supervise, "Watching the folders", self._watch_on)
                nursery.start_soon(self.supervise, "Freeing memory", self._free_memory_on)
                nursery.start_soon(self._use_network, until, nursery.cancel_scope)
                await stop_request()
                nursery.cancel_scope.cancel()

    def _network_report(self) -> NetworkReport | None:
        return self._network.report() if self._network else None

    async def _use_network(self, until: Callable[[], Awaitable[None]], whole_node: trio.CancelScope) -> None:
        from soulchain.net.network import open_network  # slow to import, so the folder is taken up first

        secret = self.core.access.discovery_secret
        async with (
            open_network(
                self._settings,
                self.open_store.device_seed,
                secret,
                self.serve,
                self._notify,
                memory=self._memory,
                acquaintances=self.open_store.assembly.other_words.acquaintances,
                caps=[cap for cap in (self._upload, self._download) if cap],
            ) as network,
            trio.open_nursery() as nursery,
        ):
            self._network, self.addresses = network, network.addresses()
            nursery.start_soon(self.supervise, "Sharing addresses", partial(self._trade_addresses, network))
            await until()
            whole_node.cancel()

    async def _work_on(self) -> None:
        core, epochs, roster_changes = self.core, set[tuple[Mirror, int]](), 0
        while True:
            if self._fatal:
                raise self._fatal
            core.work()
            self._turn_taken.unpark_all()
            self._worked.set()
            if epochs != (epochs := self._epochs()):
                self._folder.set()
            if roster_changes != (roster_changes := core.roster_changes):
                self._roster.set()
            if core.next_due_s <= time.monotonic():
                # A record needs a few steps of other tasks to reach its socket, and should not wait a turn for each.
                for _ in range(STEPS_BETWEEN_TURNS):
                    await trio.lowlevel.checkpoint()
            await self._work.wait(core.next_due_s)

    async def _free_memory_on(self) -> None:
        """Once a burst of work has ended, give back what it needed. An idle node is not woken for this."""
        freed_at_cpu_s = 0.0
        while True:
            await self._worked.wait()
            before_cpu_s = time.process_time()
            await trio.sleep(CALM_S)
            cpu_s = time.process_time()
            if cpu_s - before_cpu_s > CALM_S / 20:
                self._worked.set()  # it goes on, so look again
            elif cpu_s - freed_at_cpu_s > BURST_CPU_S:
                freed_at_cpu_s = cpu_s
                self.core.database.drop_cache()
                trim_heap()

    def _epochs(self) -> set[tuple[Mirror, int]]:
        return {(mirror, mirror.epoch) for mirror in self.core.mounts if mirror.epoch}

    async def _watch_on(self) -> None:
        """Each mirror has a watcher, which starts over with each of the mirror's epochs."""
        watchers: dict[tuple[Mirror, int], trio.CancelScope] = {}
        async with trio.open_nursery() as nursery:
            while True:
                epochs = self._epochs()
                for ended in watchers.keys() - epochs:
                    watchers.pop(ended).cancel()
                for begun in epochs - watchers.keys():
                    watchers[begun] = trio.CancelScope()
                    nursery.start_soon(self._watch, begun[0], watchers[begun])
                await self._folder.wait()

    async def _watch(self, mirror: Mirror, scope: trio.CancelScope) -> None:
        disk = cast(LocalDisk, mirror.disk)
        with scope:
            await watch(disk.root, MirrorHints(disk, mirror, self._work.set), self._notify)

    async def _trade_addresses(self, network: "Network") -> None:
        """A keeper cannot read the soul, and has only what it remembers."""
        member = self.open_store.assembly.member
        trade = AddressTrade(member.roster, network) if member else None
        network.on_change = self._roster.set
        while True:
            self.addresses = network.addresses()
            if trade:
                trade.trade(self._memory.kept)
                self._work.set()
            await self._roster.wait(time.monotonic() + ADDRESS_CHECK_S)

    async def serve(self, link: Link) -> None:
        """Sync over this link, from any transport, until it ends."""
        link, wakeup, reason = ThrottledLink(link, self._upload, self._download), Wakeup(), ""
        is_store_full = False
        connection = self.core.peers.connect(wakeup.set, is_initiator=link.is_initiator, peer_id=link.peer_id)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._receive_on, link, connection)
                nursery.start_soon(self._tick_on, connection)
                await self._send_on(link, connection, wakeup)
                nursery.cancel_scope.cancel()
        except* LinkClosedError:
            if link.is_initiator and connection.session.state is State.AWAITING_HANDSHAKE:
                self.open_store.assembly.other_words.note_hang_up(link.peer_id)
        except* DuplicateError:
            pass
        except* Exception as group:  # noqa: BLE001 (the boundary of a connection)
            reason = self._explain(link, group.exceptions[0])
            is_store_full = isinstance(group.exceptions[0], StoreFullError)
        finally:
            self.core.peers.disconnect(connection, reason)
            self._work.set()
        if is_store_full:  # once the link ends, the peer dials at once and sends the same again
            await trio.sleep(FULL_STORE_RETRY_S)

    async def _receive_on(self, link: Link, connection: Connection) -> None:
        is_trusted = False
        while True:
            self.core.peers.receive(connection, await link.receive())
            self._work.set()
            if not is_trusted and (is_trusted := connection.session.peer is not None):
                link.trust()
            # Take no more than the folder can keep up with, or a fresh edit would queue behind it all.
            with trio.move_on_after(BACKLOG_PATIENCE_S):
                while self.core.mounts.unwritten > BACKLOG_MAX:
                    await self._turn_taken.park()

    async def _send_on(self, link: Link, connection: Connection, wakeup: Wakeup) -> None:
        while not connection.is_superseded:
            if data := connection.session.drain():
                await link.send(data)
            else:
                await wakeup.wait()

    async def _tick_on(self, connection: Connection) -> None:
        while True:
            await trio.sleep(max(0, connection.session.next_tick_s - time.monotonic()))
            connection.session.tick(time.monotonic())
            connection.wake()

    def _explain(self, link: Link, error: BaseException) -> str:
        if isinstance(error, CorruptStoreError):
            self._fatal = error
        known = isinstance(error, PeerError | StoreFullError | CorruptStoreError)
        if not known:
            log_failure("A connection", error)
        reason = str(error) if known else f"a bug in soulchain ({type(error).__name__}); please report it"
        if isinstance(error, StrangerError):
            self.open_store.assembly.other_words.note_wrong_handshake(link.peer_id)
        host = link.remote_address.rpartition("/tcp/")[0]
        is_new = host not in self._strangers
        if isinstance(error, StrangerError) and not (is_new and len(self._strangers) >= STRANGERS_REPORTED_MAX):
            self._strangers[host] = time.monotonic()
            if is_new:
                self._notify(f"Refused {link.remote_address}: {reason}.")
        return reason

    def _notify(self, text: str) -> None:
        self.core.emit(Event("notice", detail=text))
