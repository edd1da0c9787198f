"""Sending reminders and reports. It runs beside all else, so that no answer, failure or budget delays one."""

from functools import partial

from soulchain.base.errors import UserError
from soulchain.companion.mind.leases import under_lease
from soulchain.companion.mind.ports import Body
from soulchain.features.companion.api import Complain
from soulchain.features.thoughts.api import PROMISING, AwaitPromise, KeepPromises

RETRY_S = 300.0

_PART = "reminding"


async def keep_promises(body: Body) -> None:
    async def send_each() -> None:
        while True:
            due = await body.ask(KeepPromises())
            nap = [partial(body.sleep, max(0, (due - body.now()).total_seconds()))] if due else []
            await body.race(partial(body.ask, AwaitPromise(due)), *nap)

    while True:
        try:
            await under_lease(body, PROMISING, send_each)
        except UserError as error:  # such as a frozen soul, or files that are skipped here
            await body.ask(Complain(_PART, f"This device cannot send reminders. {error}"))
            await body.sleep(RETRY_S)
            await body.ask(Complain(_PART, ""))
