"""The requests about the soul's channels. A channel's secrets are part of one device's setup, and not here."""

from dataclasses import dataclass

from soulchain.rpc.request import Request

CODE_LIFETIME_S = 3600


@dataclass(frozen=True)
class ChannelOwner:
    id: str
    """The messenger's name for the private chat with the owner."""
    name: str = ""
    """As its user chose it, so it proves nothing."""
    alias: str = ""
    """A second id of the same chat, where the messenger has two."""


@dataclass(frozen=True)
class SoulChannel:
    name: str
    owner: ChannelOwner | None
    accounts: dict[str, str]
    """The bot or number that each device uses, by the device's name."""
    is_here: bool
    """Whether this device is one of them."""
    has_code: bool
    """Whether a pairing code waits for the owner."""


class ListChannels(Request[list[SoulChannel]]):
    pass


class EnterChannel(Request[str | None]):
    """List this device under the channel. Gives a pairing code, unless there is an owner."""

    name: str
    account: str


class LeaveChannel(Request[None]):
    """The owner goes with the last device."""

    name: str


class DropOwner(Request[str]):
    """Void the owner and every code. Gives a new code."""

    name: str


class WatchChannel(Request[SoulChannel]):
    """For the device that listens: each code's time runs from when this first saw it."""

    name: str


class Claim(Request[bool]):
    """Whoever shows a live code becomes the owner."""

    name: str
    code: str
    owner: ChannelOwner


class GetLettersSent(Request[int]):
    """How much of a long outgoing message some device has sent."""

    name: str
    message: str


class SetLettersSent(Request[None]):
    name: str
    message: str
    letters: int
