"""Tables whose values are JSON. A row that this release cannot read is left alone."""

from contextlib import suppress
from typing import TypeVar

import msgspec

from soulchain.sync.replica.handle import DocumentHandle

T = TypeVar("T")


def encoded(value: object) -> str:
    return msgspec.json.encode(value).decode()


def decoded(handle: DocumentHandle, shape: type[T]) -> dict[str, T]:
    found = {}
    for key, value in handle.table.items().items():
        with suppress(ValueError):
            found[key] = msgspec.json.decode(value, type=shape)
    return found
