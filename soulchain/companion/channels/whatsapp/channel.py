"""WhatsApp as a `Channel`.

The library confirms a message as it arrives. So each is held here until the bridge has taken it, whatever becomes of
the child. After a ban or a logout no child is started, so that WhatsApp is not pestered.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import count
from math import inf
from pathlib import Path

import trio

from soulchain.base.wakeup import Wakeup
from soulchain.companion.channels.port import ChannelError, Download, Incoming, Trouble
from soulchain.companion.channels.whatsapp.keys import KEYS_FILE, keys_folder
from soulchain.companion.channels.whatsapp.process import WhatsAppProcess, error_of
from soulchain.companion.channels.whatsapp.wire import Halted, Heard, LinkedAs, Order, OrderDone, QrShown

CONNECT_TIMEOUT_S = 60.0
ORDER_TIMEOUT_S = 120.0
WAIT_S = 25.0
HELD_MAX = 10_000
FULL_CHECK_S = 0.1
UNTIMED_BAN_S = 86400


class WhatsApp:
    text_units_max = 4000

    def __init__(self, directory: Path) -> None:
        self._folder = keys_folder(directory)
        self._child: WhatsAppProcess | None = None
        self._halt, self._halted_until_s = Halted("unreachable"), -inf
        self._held: list[Heard] = []
        self._given = 0  # of those
        self._news = Wakeup()
        self._order_ids = count(1)
        self._waiting: dict[int, trio.MemorySendChannel[OrderDone]] = {}

    async def check(self) -> None:
        if trio.current_time() < self._halted_until_s:
            raise error_of(self._halt)
        if not (self._folder / KEYS_FILE).exists():
            raise error_of(Halted("logged out"))

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        self._given, self._halt, failure = 0, Halted("unreachable"), None
        async with WhatsAppProcess.started(self._folder) as child, trio.open_nursery() as nursery:
            try:
                nursery.start_soon(self._read, child, is_decided := trio.Event())
                with trio.move_on_after(CONNECT_TIMEOUT_S):
                    await is_decided.wait()
                if self._child is None:
                    raise error_of(self._halt)
                yield
            except Exception as error:  # noqa: BLE001 (it is raised below, outside the nursery's group)
                failure = error
            nursery.cancel_scope.cancel()
        if failure:
            raise failure

    async def receive(self) -> Sequence[Incoming]:
        del self._held[: self._given]
        self._given = 0
        if not self._held and self._child:
            with trio.move_on_after(WAIT_S):
                await self._news.wait()
        if not self._held and not self._child:
            raise error_of(self._halt)
        self._given = len(self._held)
        return [self._incoming_of(each) for each in self._held]

    async def send(self, chat: str, text: str) -> None:
        await self._order(Order(next(self._order_ids), "send", chat, text))

    async def show_typing(self, chat: str) -> None:
        await self._order(Order(next(self._order_ids), "type", chat))

    async def _download(self, handle: bytes) -> bytes:
        return await self._order(Order(next(self._order_ids), "download", handle=handle))

    async def _order(self, order: Order) -> bytes:
        if self._child is None:
            raise error_of(self._halt)
        self._waiting[order.id], answers = trio.open_memory_channel[OrderDone](1)
        done = OrderDone(order.id, f"no answer in {ORDER_TIMEOUT_S:g} s")
        try:
            with trio.move_on_after(ORDER_TIMEOUT_S):
                await self._child.write(order)
                done = await answers.receive()
        except trio.EndOfChannel:
            raise error_of(self._halt) from None
        finally:
            self._waiting.pop(order.id, None)
        if done.error:
            raise ChannelError(Trouble.PASSING, f"WhatsApp failed to {order.verb} it ({done.error}). Try again later.")
        return done.data

    async def _read(self, child: WhatsAppProcess, is_decided: trio.Event) -> None:
        """`is_decided` is set once the child is connected, or has halted."""
        halt = Halted("unreachable")
        try:
            while not isinstance(said := await child.read(), Halted | QrShown):
                match said:
                    case LinkedAs():
                        self._child = child
                        is_decided.set()
                    case Heard():
                        self._held.append(said)
                        self._news.set()
                    case OrderDone() if waiter := self._waiting.pop(said.id, None):
                        waiter.send_nowait(said)
                while len(self._held) >= HELD_MAX:  # noqa: ASYNC110 (too rare for an event of its own)
                    await trio.sleep(FULL_CHECK_S)
            halt = said if isinstance(said, Halted) else Halted("logged out")
        finally:
            is_decided.set()
            self._note(halt)

    def _note(self, halt: Halted) -> None:
        lasts_s = {"unreachable": 0, "unloadable": 0, "banned": halt.lasts_s or UNTIMED_BAN_S}.get(halt.cause, inf)
        self._child, self._halt, self._halted_until_s = None, halt, trio.current_time() + lasts_s
        self._news.set()
        for waiter in self._waiting.values():
            waiter.close()

    def _incoming_of(self, heard: Heard) -> Incoming:
        files = [heard.media] if heard.media else []
        return Incoming(
            heard.sender,
            heard.id,
            datetime.fromtimestamp(heard.time_ms // 1000, UTC),
            heard.text,
            tuple(Download(each.media_type, each.size_bytes, partial(self._download, each.handle)) for each in files),
            heard.is_forwarded,
            heard.is_edit,
        )
