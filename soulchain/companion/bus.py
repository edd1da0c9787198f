"""The companion's events, on their way to their handlers. A handler that fails or is slow harms nothing else."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

from soulchain.base.diagnostics import log_failure
from soulchain.companion.mind.events import MindEvent

EVENTS_WAITING_MAX = 256

Handler = Callable[[MindEvent], Awaitable[None]]


class Bus:
    """Each handler has a task and a queue of its own, and misses events only while that is full."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._queues: list[trio.MemorySendChannel[MindEvent]] = []

    def subscribe(self, handler: Handler) -> None:
        queue, waiting = trio.open_memory_channel[MindEvent](EVENTS_WAITING_MAX)
        self._queues.append(queue)
        self._nursery.start_soon(_handle_each, waiting, handler)

    def publish(self, event: MindEvent) -> None:
        for queue in self._queues:
            with suppress(trio.WouldBlock):
                queue.send_nowait(event)


async def _handle_each(waiting: trio.MemoryReceiveChannel[MindEvent], handler: Handler) -> None:
    async for event in waiting:
        try:
            await handler(event)
        except Exception as error:  # noqa: BLE001 (the boundary of a handler)
            log_failure("A handler of events", error)
