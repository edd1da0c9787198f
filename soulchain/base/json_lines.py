"""Files with a line of JSON for each item. Two devices' items merge like any lines, and a forget takes whole ones."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from soulchain.base.text import decoded

T = TypeVar("T")


def numbered(text: str, shape: type[T]) -> Iterator[tuple[int, T]]:
    """Counted from 1. People edit these files too, so a line of another shape is passed over."""
    for number, line in enumerate(text.split("\n"), 1):
        with suppress(msgspec.DecodeError, RecursionError):
            yield number, msgspec.json.decode(line, type=shape)


def items(content: bytes | None, shape: type[T]) -> list[T]:
    return [item for _, item in numbered(decoded(content), shape)]


def appended(content: bytes, new: Iterable[object]) -> bytes:
    kept = decoded(content).encode() or content  # an editor may have saved it in another encoding
    return kept + b"\n" * (kept[-1:] not in b"\n") + b"".join(msgspec.json.encode(item) + b"\n" for item in new)
