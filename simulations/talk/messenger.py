"""A messenger that works as Telegram does: a message repeats until it is confirmed, and a send has no key."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from soulchain.companion.channels.bridge import Bridge
from soulchain.companion.channels.port import ChannelError, Incoming, Trouble
from soulchain.companion.mind.ports import Body
from soulchain.features.channels.api import ChannelOwner

NAME = "telegram"
OWNER, STRANGER = ChannelOwner("owner"), ChannelOwner("stranger")
POLL_S = 2.0


class Messenger:
    def __init__(self) -> None:
        self.incoming: list[Incoming] = []
        self.sent: list[tuple[str, str]] = []
        self.confirmed = 0
        self.poller: object = None

    def write(self, sender: ChannelOwner, text: str) -> None:
        self.incoming.append(Incoming(sender, str(len(self.incoming)), datetime(2026, 3, 2, 9, tzinfo=UTC), text))

    async def serve(self, body: Body) -> None:
        await Bridge(NAME, _Client(self, body), body).run()


class _Client:
    """A `Channel`."""

    text_units_max = 4096

    def __init__(self, messenger: Messenger, body: Body) -> None:
        self._messenger, self._body, self._heard = messenger, body, 0

    async def check(self) -> None:
        pass

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        self._heard = 0
        yield

    async def receive(self) -> list[Incoming]:
        messenger = self._messenger
        messenger.poller, messenger.confirmed = self, max(messenger.confirmed, self._heard)
        await self._body.sleep(0.1 if messenger.incoming[messenger.confirmed :] else POLL_S)
        if messenger.poller is not self:
            raise ChannelError(Trouble.BROKEN, "Another device polls.")
        self._heard = len(messenger.incoming)
        return messenger.incoming[messenger.confirmed :]

    async def send(self, chat: str, text: str) -> None:
        self._messenger.sent.append((chat, text))
        await self._body.sleep(0.1)

    async def show_typing(self, chat: str) -> None:
        pass
