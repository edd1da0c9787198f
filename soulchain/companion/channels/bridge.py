"""What joins any messenger to the conversation. It has no I/O and no clock, so the simulator can run it.

A device stands for the channel's lease only while the channel works there. Sending runs beside the lease and not under
it, since a send that is cancelled halfway may have arrived, and would be repeated.
"""

from functools import partial

from soulchain.companion.channels.inbox import Inbox
from soulchain.companion.channels.outbox import Courier
from soulchain.companion.channels.port import Channel, ChannelError, Trouble
from soulchain.companion.channels.retrying import with_retries
from soulchain.companion.mind.leases import under_lease
from soulchain.companion.mind.ports import Body
from soulchain.features.channels.api import WatchChannel
from soulchain.features.companion.api import Complain, NoteRival

REST_S_MIN = 10.0
REST_S_MAX = 60.0
UNPAIRED_CHECK_S = 2.0


class Bridge:
    def __init__(self, name: str, channel: Channel, body: Body) -> None:
        self._name, self._channel, self._body = name, channel, body
        self._inbox = Inbox(name, channel, body)
        self._is_listening = False
        self._rest_s = REST_S_MIN

    async def run(self) -> None:
        courier = Courier(self._name, self._channel, self._body, lambda: self._is_listening)
        await self._body.race(self._stand_while_working, courier.run)

    async def _stand_while_working(self) -> None:
        while True:
            try:
                await self._channel.check()
                await self._complain("")
                await under_lease(self._body, self._name, self._listen)
            except ChannelError as error:
                await self._complain(str(error))
                if error.trouble is Trouble.TAKEN:
                    await self._body.ask(NoteRival())
                rest_s, self._rest_s = self._rest_s, min(2 * self._rest_s, REST_S_MAX)
                await self._body.sleep(max(rest_s, error.retry_after_s))

    async def _listen(self) -> None:
        receive = partial(with_retries, self._body, self._channel.receive)
        while True:
            await self._await_pairing()
            async with self._channel.listening():
                self._is_listening = True
                try:
                    while await self._is_expecting():
                        for incoming in await self._body.race(receive, self._inbox.show_typing):
                            await self._inbox.take(incoming)
                        self._rest_s = REST_S_MIN
                finally:
                    self._is_listening = False

    async def _await_pairing(self) -> None:
        """A device that has yet to learn who the owner is would confirm the owner's messages as a stranger's."""
        if not await self._is_expecting():
            await self._complain(f'{self._name} has no owner. Run "soulchain channel pair {self._name}".')
            while not await self._is_expecting():
                await self._body.sleep(UNPAIRED_CHECK_S)
            await self._complain("")

    async def _is_expecting(self) -> bool:
        state = await self._body.ask(WatchChannel(self._name))
        return state.owner is not None or state.has_code

    async def _complain(self, text: str) -> None:
        await self._body.ask(Complain(self._name, text))
