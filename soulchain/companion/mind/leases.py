"""Doing something on one device at a time."""

from collections.abc import Awaitable, Callable
from functools import partial

from soulchain.companion.mind.ports import Body
from soulchain.features.companion.api import AwaitLease, Stand


async def under_lease(body: Body, lease: str, work: Callable[[], Awaitable[None]]) -> None:
    """Stand for the lease, and run `work` whenever this device holds it. If `work` raises, the lease is given up."""

    async def work_while_held() -> None:
        while True:
            await body.ask(AwaitLease(lease, is_held=True))
            await body.race(work, partial(body.ask, AwaitLease(lease, is_held=False)))

    await body.race(partial(body.ask, Stand(lease)), work_while_held)
