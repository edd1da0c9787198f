"""Sending the conversation's answers, notices and approvals to the owner, in order.

Messengers have no idempotency key, so each part is sent at least once, and noted in the soul straight after. A part is
passed over only once the owner has been told so: if that note cannot be sent either, the fault is not the part's.
"""

from collections.abc import Callable
from functools import partial

from soulchain.companion.channels.parts import first_part
from soulchain.companion.channels.port import ChannelError, Outlet, Trouble
from soulchain.companion.channels.retrying import with_retries
from soulchain.companion.mind.ports import Body
from soulchain.features.channels.api import GetLettersSent, SetLettersSent, WatchChannel
from soulchain.features.chat.api import MarkDelivered, NextOutgoing, Outgoing
from soulchain.features.companion.api import AwaitLease, Complain

HANDOVER_S = 2.0
"""For the last holder's send to end, and the news of it to arrive."""
RETRY_S_MIN = 5.0
RETRY_S_MAX = 300.0

NOT_SENT = 'Some of an answer could not be sent here. Read it with "soulchain chat --history".'


class Courier:
    def __init__(self, name: str, channel: Outlet, body: Body, is_listening: Callable[[], bool]) -> None:
        self._name, self._channel, self._body, self._is_listening = name, channel, body, is_listening
        self._retry_s = 0.0  # while nothing has failed

    async def run(self) -> None:
        while True:
            await self._body.ask(AwaitLease(self._name, is_held=True))
            await self._body.sleep(HANDOVER_S)
            try:
                while (outgoing := await self._next()) and await self._send_part(outgoing):
                    pass
            except ChannelError as error:
                await self._complain(f"An answer waits to be sent on {self._name}. {error}")
                self._retry_s = min(2 * self._retry_s or RETRY_S_MIN, RETRY_S_MAX)
                await self._body.sleep(max(self._retry_s, error.retry_after_s))
                await self._complain("")  # another device may have sent it by now

    async def _next(self) -> Outgoing | None:
        """None once the lease is lost."""
        lost = partial(self._body.ask, AwaitLease(self._name, is_held=False))
        return await self._body.race(lost, partial(self._body.ask, NextOutgoing(self._name)))

    async def _send_part(self, outgoing: Outgoing) -> bool:
        """False if nothing can be sent for now."""
        text, sent = outgoing.message.text, await self._body.ask(GetLettersSent(self._name, outgoing.message.id))
        part = first_part(text[sent:], self._channel.text_units_max)
        if part.strip() and not await self._send_or_excuse(part):
            return False
        if (sent := sent + len(part)) < len(text):
            await self._body.ask(SetLettersSent(self._name, outgoing.message.id, sent))
        else:
            await self._body.ask(MarkDelivered(outgoing.key))
        self._retry_s = 0
        return True

    async def _send_or_excuse(self, text: str) -> bool:
        try:
            return await with_retries(self._body, partial(self._send, text))
        except ChannelError as error:
            if error.trouble is Trouble.BROKEN or error.retry_after_s:
                raise
        return await self._send(NOT_SENT)

    async def _send(self, text: str) -> bool:
        """The lease and the owner may have changed since the last try."""
        owner = (await self._body.ask(WatchChannel(self._name))).owner
        if owner is None or not self._is_listening():
            return False
        await self._channel.send(owner.id, text)
        return True

    async def _complain(self, text: str) -> None:
        await self._body.ask(Complain(f"{self._name} sending", text))
