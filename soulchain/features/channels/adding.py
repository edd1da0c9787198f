"""What the terminal and the desktop app both do to give a device a channel."""

from soulchain.base.errors import UserError
from soulchain.features.channels.api import EnterChannel
from soulchain.features.channels.methods import ChannelMethods
from soulchain.features.companion.api import ChannelSetup, SetChannel

BAN_WARNING = (
    "WhatsApp allows no unofficial clients, and this is one. It has banned accounts that used one, even for a few "
    "messages a day. Link a number that you can afford to lose."
)


def add_channel(soul: ChannelMethods, name: str, account: str, setup: ChannelSetup) -> str | None:
    """Gives the pairing code, unless there is an owner."""
    code = soul._ask(EnterChannel(name=name, account=account))
    soul._ask(SetChannel(name=name, channel=setup))
    return code


def refuse_second_link(soul: ChannelMethods) -> None:
    """A second WhatsApp link would get the whole backlog when it took over, with whatever was forgotten since."""
    if linked := [device for each in soul.channels() if each.name == "whatsapp" for device in each.accounts]:
        raise UserError(f'{linked[0]} is linked already. First run "soulchain channel remove whatsapp" there.')


def telegram_link(bot: str, code: str) -> str:
    return f"https://t.me/{bot}?start={code}"
