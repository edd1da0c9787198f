"""Trying a bot before it is added."""

import re
from ipaddress import ip_address

import httpx2
import msgspec

from soulchain.base.errors import UserError
from soulchain.companion.channels.port import ChannelError
from soulchain.companion.channels.telegram.channel import Telegram
from soulchain.features.companion.api import ChannelSetup

_TOKEN = re.compile("[0-9]{1,20}:[A-Za-z0-9_-]{6,100}")


class _Bot(msgspec.Struct):
    username: str


async def bot_name(setup: ChannelSetup, deletes_webhook: bool) -> str:
    """Raises `UserError` unless the bot can be polled."""
    if not _TOKEN.fullmatch(setup.secret):
        raise UserError("That is no bot's token, which looks like 123456:ABC-DEF1234ghIkl. Ask @BotFather for one.")
    if setup.url and not _is_safe(setup.url):
        raise UserError("The token would not be safe there. Give --url as https://HOST, or as http:// on this device.")
    async with Telegram.opened(setup) as telegram:
        try:
            bot = await telegram.api.call("getMe", _Bot)
            if deletes_webhook:
                await telegram.api.call("deleteWebhook", bool)
            await telegram.check()
        except ChannelError as error:
            raise UserError(str(error)) from None
        return telegram.api.cleaned(bot.username)


def _is_safe(text: str) -> bool:
    try:
        url = httpx2.URL(text)
        if not url.host or "?" in text or "#" in text or not 0 < (url.port or 1) < 1 << 16:
            return False
        is_plain = url.scheme == "http"
        return url.scheme == "https" or (is_plain and (url.host == "localhost" or ip_address(url.host).is_loopback))
    except (httpx2.InvalidURL, ValueError):
        return False
