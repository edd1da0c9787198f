"""What the child and its parent say to each other, as one line of JSON each."""

from typing import Literal

import msgspec

from soulchain.features.channels.api import ChannelOwner


class _Line(msgspec.Struct, tag=True, frozen=True):
    pass


class QrShown(_Line, frozen=True):
    text: str


class LinkedAs(_Line, frozen=True):
    """The child is connected."""

    number: str


class Halted(_Line, frozen=True):
    cause: Literal["logged out", "replaced", "banned", "outdated", "unreachable", "unloadable", "not linked"]
    detail: str = ""
    lasts_s: int = 0


class MediaHandle(msgspec.Struct, frozen=True):
    media_type: str
    size_bytes: int
    handle: bytes
    """All that a download needs, so that another child can make it."""


class Heard(_Line, frozen=True):
    sender: ChannelOwner
    id: str
    time_ms: int
    text: str = ""
    media: MediaHandle | None = None
    is_forwarded: bool = False
    is_edit: bool = False


class Order(_Line, frozen=True):
    id: int
    verb: Literal["send", "type", "download"]
    chat: str = ""
    text: str = ""
    handle: bytes = b""


class OrderDone(_Line, frozen=True):
    id: int
    error: str = ""
    data: bytes = b""


FromChild = QrShown | LinkedAs | Halted | Heard | OrderDone


def line_of(message: FromChild | Order) -> bytes:
    return msgspec.json.encode(message) + b"\n"
