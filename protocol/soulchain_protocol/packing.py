"""MessagePack with checked shapes: what unpacks has the declared type, or raises ValueError."""

from itertools import count
from typing import Any, NoReturn, TypeVar

import msgpack
import msgspec

T = TypeVar("T")

ITEMS_MAX = 1 << 17


def pack(value: object) -> bytes:
    packed: bytes = msgpack.packb(msgspec.to_builtins(value, builtin_types=(bytes,)))
    return packed


def unpack_plain(data: bytes, items_max: int = ITEMS_MAX) -> Any:
    """Lists, dicts and scalars. `items_max` bounds the length of each list and dict, and also their number."""
    containers = count(1)

    def counted(container: T) -> T:
        # One byte on the wire makes a list of 64 bytes in memory.
        if next(containers) > items_max:
            raise ValueError(f"it has more than {items_max} arrays and maps")
        return container

    try:
        _check_complete(data)
        return msgpack.unpackb(
            data,
            max_array_len=items_max,
            max_map_len=items_max,
            max_ext_len=0,
            list_hook=counted,
            object_hook=counted,
            ext_hook=_refuse_extension,
        )
    except (ValueError, msgpack.UnpackException) as error:
        raise ValueError(f"it is not MessagePack within our limits ({type(error).__name__})") from None


def shape(plain: object, into: type[T]) -> T:
    try:
        return msgspec.convert(plain, into, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def unpack(data: bytes, into: type[T]) -> T:
    return shape(unpack_plain(data), into)


def _check_complete(data: bytes) -> None:
    """Walk the data without building anything. The library bounds its nesting.

    Unpacking reserves room by the declared length of an array, so 5 kB of nested headers could claim 60 MB.
    """
    walker = msgpack.Unpacker(max_buffer_size=len(data) + 1)
    walker.feed(data)
    walker.skip()


def _refuse_extension(code: int, data: bytes) -> NoReturn:
    raise ValueError("it has an extension type")
