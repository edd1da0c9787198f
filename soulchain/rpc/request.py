"""What a program can ask of a soul. Each kind of request is a class, which names the type of its answer."""

import os
from functools import cache
from typing import Any, Generic, Protocol, SupportsFloat, SupportsIndex, TypeVar, get_args

import msgspec

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job

T = TypeVar("T")


class Request(msgspec.Struct, Generic[T], forbid_unknown_fields=True):
    """Subclass `Request[Answer]` in a feature's `api` module."""


class Requester(Protocol):
    """How one feature reaches another, inside a node."""

    def __call__(self, request: Request[T], /) -> Job[T]: ...


def name_of(kind: type[Request[Any]]) -> str:
    return f"{kind.__module__}:{kind.__name__}"


@cache
def answer_type(kind: type[Request[Any]]) -> Any:
    return get_args(kind.__orig_bases__[0])[0]  # type: ignore[attr-defined]


def checked(request: Request[T]) -> Request[T]:
    """The request as a node would receive it, so that a wrong value fails alike whether or not one is running."""
    try:
        packed = msgspec.msgpack.encode(request, enc_hook=_plain)
        return msgspec.msgpack.decode(packed, type=type(request), strict=False)
    except UnicodeEncodeError as error:
        raise UserError(f"{error.object!r:.200} is not valid UTF-8. Give it as text.") from None
    except OverflowError:
        raise UserError("That number is out of range. Give a smaller one.") from None
    except (msgspec.ValidationError, TypeError) as error:
        raise UserError(f"An argument has the wrong type ({error}). Check the values.") from None


def _plain(value: object) -> object:
    """msgspec takes no subclass of a basic type, and libraries such as NumPy hand those out."""
    match value:
        case str():
            return str.__str__(value)
        case os.PathLike():
            return os.fspath(value)
        case SupportsIndex():
            return int(value)
        case SupportsFloat():
            return float(value)
    raise TypeError(f"{type(value).__name__} is no text, number or path")
