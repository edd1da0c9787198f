"""Telegram as a `Channel`."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import msgspec

from soulchain.companion.channels.port import ChannelError, Incoming, Trouble
from soulchain.companion.channels.telegram.bot_api import BotApi
from soulchain.companion.channels.telegram.updates import KINDS, incoming_of
from soulchain.features.companion.api import ChannelSetup

POLL_S = 25
POLL_MARGIN_S = 10

_HAS_WEBHOOK = (
    "This bot's messages go to a webhook, so another service uses it. Use another bot, or run "
    '"soulchain channel add telegram --delete-webhook".'
)


class _Webhook(msgspec.Struct):
    url: str


class _File(msgspec.Struct):
    file_path: str = ""


class Telegram:
    text_units_max = 4096

    def __init__(self, api: BotApi) -> None:
        self.api = api
        self._offset = 0

    @classmethod
    @asynccontextmanager
    async def opened(cls, setup: ChannelSetup) -> AsyncIterator[Self]:
        async with BotApi.opened(setup) as api:
            yield cls(api)

    async def check(self) -> None:
        if (await self.api.call("getWebhookInfo", _Webhook)).url:
            raise ChannelError(Trouble.BROKEN, _HAS_WEBHOOK)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        self._offset = 0  # what was being taken when the last turn ended must come again
        yield

    async def receive(self) -> Sequence[Incoming]:
        fields = {"timeout": POLL_S, "allowed_updates": KINDS} | ({"offset": self._offset} if self._offset else {})
        updates = await self.api.call("getUpdates", list[dict[str, Any]], POLL_S + POLL_MARGIN_S, **fields)
        # An offset is sent only until it has confirmed: after a quiet week, the ids start anew at random.
        ids = [number for each in updates if isinstance(number := each.get("update_id"), int)]
        self._offset = ids[-1] + 1 if ids else 0
        found = (incoming_of(each, self.api.bot_id, self._download, self.api.cleaned) for each in updates)
        return [each for each in found if each]

    async def send(self, chat: str, text: str) -> None:
        await self.api.call("sendMessage", object, chat_id=chat, text=text, link_preview_options={"is_disabled": True})

    async def show_typing(self, chat: str) -> None:
        await self.api.call("sendChatAction", object, chat_id=chat, action="typing")

    async def _download(self, file_id: str) -> bytes:
        return await self.api.download((await self.api.call("getFile", _File, file_id=file_id)).file_path)
