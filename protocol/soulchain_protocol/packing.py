"""MessagePack with checked shapes: what unpacks has the declared type, or raises ValueError."""

from typing import Any, TypeVar

import msgpack
import msgspec

T = TypeVar("T")

ITEMS_MAX = 1 << 17


def pack(value: object) -> bytes:
    packed: bytes = msgpack.packb(msgspec.to_builtins(value, builtin_types=(bytes,)))
    return packed


def unpack_plain(data: bytes, items_max: int = ITEMS_MAX) -> Any:
    """Lists, dicts and scalars. The library bounds their nesting."""
    try:
        return msgpack.unpackb(data, max_array_len=items_max, max_map_len=items_max, max_ext_len=0)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not MessagePack ({type(error).__name__})") from None


def shape(plain: object, into: type[T]) -> T:
    try:
        return msgspec.convert(plain, into, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def unpack(data: bytes, into: type[T]) -> T:
    return shape(unpack_plain(data), into)
