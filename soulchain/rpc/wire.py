"""What crosses the control socket: MessagePack, each message behind a 4-byte length. Both ends are the same user.

A client sends a `Hello`, and then one request at a time, as its name and its fields. The node sends any number of
replies that tell of progress, and then one with the answer or an error. To cancel, the client hangs up. After a
`Subscribe`, each reply holds events.
"""

from dataclasses import replace
from typing import Any

from msgspec import Raw, Struct, msgpack

from soulchain.base.events import Event
from soulchain.base.formatting import escaped
from soulchain.rpc.request import Request, name_of

VERSION = 2
LENGTH_BYTES = 4
MESSAGE_BYTES_MAX = 512 << 20

OTHER_RELEASE = "The running node is of another release than this program. Restart it."

Message = tuple[str, Raw]


class Hello(Request[None]):
    version: int


class Subscribe(Request[list[Event]]):
    pass


class Reply(Struct, array_like=True):
    error: str | None
    value: Raw
    remaining: int | None = None
    """If this is set, the work goes on."""


def request_frame(request: Request[Any]) -> bytes:
    return _frame((name_of(type(request)), request))


def answer_frame(value: object) -> bytes:
    return _frame((None, value))


def progress_frame(remaining: int) -> bytes:
    return _frame((None, None, remaining))


def error_frame(message: str) -> bytes:
    return _frame((escaped(message), None))


def events_frame(events: list[Event]) -> bytes:
    return answer_frame([replace(each, path=escaped(each.path), detail=escaped(each.detail)) for each in events])


def _frame(message: object) -> bytes:
    packed = msgpack.encode(message)
    return len(packed).to_bytes(LENGTH_BYTES) + packed
