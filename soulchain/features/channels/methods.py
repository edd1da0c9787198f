"""The soul's messengers (docs/guides/channels.md)."""

from soulchain.base.errors import UserError
from soulchain.features.channels import api
from soulchain.features.channels.api import SoulChannel
from soulchain.features.companion.api import GetSetup, SetChannel
from soulchain.rpc.caller import Caller


class ChannelMethods(Caller):
    def channels(self) -> list[SoulChannel]:
        """The channels of all devices, each with its owner."""
        return self._ask(api.ListChannels())

    def pair_channel(self, name: str) -> str:
        """Stop hearing this channel's owner, and give the code that makes a new one."""
        return self._ask(api.DropOwner(name=name))

    def remove_channel(self, name: str) -> None:
        """Take the channel and its secret off this device."""
        is_listed = any(each.name == name and each.is_here for each in self.channels())
        if not is_listed and name not in self._ask(GetSetup()).channels:
            raise UserError(f'This device has no channel {name!r:.80}. "soulchain channel" lists those that there are.')
        self._ask(SetChannel(name=name, channel=None))
        self._ask(api.LeaveChannel(name=name))
