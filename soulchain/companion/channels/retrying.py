"""Trying a call to a messenger again."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from soulchain.companion.channels.port import ChannelError, Trouble
from soulchain.companion.mind.ports import Body

T = TypeVar("T")

RETRY_DELAYS_S = (1.0, 3.0)
RETRY_AFTER_S_MAX = 60.0


async def with_retries(body: Body, call: Callable[[], Awaitable[T]]) -> T:
    for delay_s in RETRY_DELAYS_S:
        try:
            return await call()
        except ChannelError as error:
            if error.trouble is not Trouble.PASSING or error.retry_after_s > RETRY_AFTER_S_MAX:
                raise
            delay_s = max(delay_s, error.retry_after_s)
        await body.sleep(delay_s)
    return await call()
