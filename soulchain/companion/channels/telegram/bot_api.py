"""Calls to the Bot API. The token is in every address, so no error or log line of the HTTP client gets past here."""

import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
import msgspec
import trio

from soulchain.companion.channels.port import ChannelError, Trouble
from soulchain.features.chat.api import ATTACHMENT_BYTES_MAX
from soulchain.features.companion.api import ChannelSetup

T = TypeVar("T")

DEFAULT_URL = "https://api.telegram.org"
CONNECT_TIMEOUT_S = 10.0
CALL_TIMEOUT_S = 30.0
DOWNLOAD_TIMEOUT_S = 120.0
DESCRIPTION_LETTERS_MAX = 200
RETRY_AFTER_S_MAX = 86400

_BAD_TOKEN = 'Telegram does not know this token. Ask @BotFather for one, and run "soulchain channel add telegram".'
_TAKEN = (
    "Something else is receiving this bot's messages: another program, or a device of yours that is out of reach. "
    "Stop it, or use another bot."
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Parameters(msgspec.Struct):
    retry_after: int = 0


class _Answer(msgspec.Struct):
    ok: bool
    result: Any = None
    description: str = ""
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


class BotApi:
    def __init__(self, setup: ChannelSetup, client: httpx2.AsyncClient) -> None:
        self._url, self._token, self._client = (setup.url or DEFAULT_URL).rstrip("/"), setup.secret, client
        self.bot_id, _, self._secret = setup.secret.partition(":")

    @classmethod
    @asynccontextmanager
    async def opened(cls, setup: ChannelSetup) -> AsyncIterator[Self]:
        logging.getLogger("httpx2").setLevel(logging.WARNING)  # below that, it logs each address
        async with httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S)) as client:
            yield cls(setup, client)

    async def call(self, method: str, gives: type[T], timeout_s: float = CALL_TIMEOUT_S, /, **fields: object) -> T:
        status, content = await self._request("POST", f"bot{self._token}/{method}", fields, timeout_s)
        try:
            answer = msgspec.convert(json.loads(content), _Answer)  # msgspec's parser refuses half a surrogate pair
            if answer.ok:
                return msgspec.convert(answer.result, gives)
        except (ValueError, RecursionError, msgspec.ValidationError):
            message = f"What answers for Telegram (status {status}) is not its Bot API. Check the connection."
            raise ChannelError(Trouble.PASSING, message) from None
        raise self._failure(status, answer)

    async def download(self, file_path: str) -> bytes:
        path = f"file/bot{self._token}/{quote(file_path)}"
        status, content = await self._request("GET", path, None, DOWNLOAD_TIMEOUT_S)
        if status != 200:
            raise ChannelError(Trouble.PASSING, f"Telegram did not give its file (status {status}). Send it again.")
        return content

    def cleaned(self, text: str) -> str:
        """Text from Telegram, as valid Unicode and without the token."""
        return _SURROGATE.sub("\ufffd", text).replace(self._secret, "[secret]")

    async def _request(self, verb: str, path: str, fields: object, timeout_s: float) -> tuple[int, bytes]:
        content, cause = bytearray(), f"no answer in {timeout_s:g} s"
        with trio.move_on_after(timeout_s):
            try:
                async with self._client.stream(verb, f"{self._url}/{path}", json=fields) as response:
                    async for chunk in response.aiter_bytes():
                        content += chunk
                        if len(content) > ATTACHMENT_BYTES_MAX:
                            message = f"Telegram sent more than {ATTACHMENT_BYTES_MAX >> 20} MB. Send a smaller file."
                            raise ChannelError(Trouble.REFUSED, message)
                    return response.status_code, bytes(content)
            except (httpx2.HTTPError, OSError) as error:
                cause = type(error).__name__
        raise ChannelError(Trouble.PASSING, f"Telegram cannot be reached ({cause}). Check this device's connection.")

    def _failure(self, status: int, answer: _Answer) -> ChannelError:
        said = self.cleaned(answer.description)[:DESCRIPTION_LETTERS_MAX]
        match status:
            case 401 | 404:
                return ChannelError(Trouble.BROKEN, _BAD_TOKEN)
            case 409:
                return ChannelError(Trouble.TAKEN, _TAKEN)
            case 429:
                wait_s = min(max(1, answer.parameters.retry_after), RETRY_AFTER_S_MAX)
                return ChannelError(Trouble.PASSING, f"Telegram asks for a pause of {wait_s} s.", wait_s)
            case 403:
                return ChannelError(Trouble.REFUSED, f'Telegram says "{said}". Unblock the bot in its chat.')
            case 400:
                return ChannelError(Trouble.REFUSED, f'Telegram says "{said}".')
        return ChannelError(Trouble.PASSING, f'Telegram has a fault ({status}, "{said}"). Try again later.')
