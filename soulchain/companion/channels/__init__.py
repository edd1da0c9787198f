"""Messengers (docs/guides/channels.md). To add one, implement `Channel` and give it a case here."""

from math import inf
from pathlib import Path

from soulchain.companion.channels.bridge import Bridge
from soulchain.companion.mind.ports import Body
from soulchain.features.companion.api import ChannelSetup, Complain


async def run_channel(name: str, setup: ChannelSetup, body: Body, directory: Path) -> None:
    """`directory` is the soul's state directory. Each messenger's libraries load only where it is used."""
    match name:
        case "telegram":
            from soulchain.companion.channels.telegram.channel import Telegram

            async with Telegram.opened(setup) as telegram:
                await Bridge(name, telegram, body).run()
        case "whatsapp":
            from soulchain.companion.channels.whatsapp.channel import WhatsApp

            await Bridge(name, WhatsApp(directory), body).run()
        case _:
            await body.ask(Complain(name, f"This release has no channel {name!r}. Upgrade soulchain, or remove it."))
            await body.sleep(inf)
