"""A messenger, as the bridge sees it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from soulchain.features.channels.api import ChannelOwner


class Trouble(Enum):
    PASSING = auto()
    """Worth trying again soon: no connection, a timeout, a rate limit or a server's error."""
    BROKEN = auto()
    """Nothing will work from this device for now: a revoked token, a ban."""
    TAKEN = auto()
    """Another listener has the same account."""
    REFUSED = auto()
    """The messenger works, and will not take or give this one thing."""


class ChannelError(Exception):
    """Its message names the cause and the next step. It is shown and may be sent, so it holds no secret."""

    def __init__(self, trouble: Trouble, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.trouble = trouble
        self.retry_after_s = retry_after_s


@dataclass(frozen=True)
class Download:
    """A file that is still at the messenger."""

    media_type: str
    size_bytes: int
    """As the messenger claims it, or 0."""
    fetch: Callable[[], Awaitable[bytes]]


@dataclass(frozen=True)
class Incoming:
    """A message in a private chat, from anybody."""

    sender: ChannelOwner
    origin: str
    """The same on every device that hears it, as is `sent_at`."""
    sent_at: datetime
    text: str = ""
    downloads: tuple[Download, ...] = ()
    is_forwarded: bool = False
    is_edit: bool = False


class Outlet(Protocol):
    """Each call ends within a bounded time, and fails only with `ChannelError`."""

    @property
    def text_units_max(self) -> int:
        """The longest text that `send` takes, in UTF-16 code units."""

    async def send(self, chat: str, text: str) -> None:
        """As plain text, with no preview of its links."""


class Channel(Outlet, Protocol):
    async def check(self) -> None:
        """Raise if listening is sure to fail. This must not disturb a device that listens."""

    def listening(self) -> AbstractAsyncContextManager[object]:
        """Held while this device has the lease. `receive` and downloads are used only inside it."""

    async def receive(self) -> Sequence[Incoming]:
        """Confirm what the last call in this `listening` gave, and wait a while for more. The unconfirmed repeats."""

    async def show_typing(self, chat: str) -> None:
        """For about five seconds."""
