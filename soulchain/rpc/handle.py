"""An open soul: a connection to its running node, or else the store itself."""

import threading
from types import UnionType
from typing import Any, Protocol, Self, TypeVar, overload

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.files.reads import Reads

T = TypeVar("T")


class Backend(Protocol):
    def call(self, operation: str, arguments: dict[str, object]) -> object: ...

    def close(self) -> None: ...


class Handle:
    def __init__(self, backend: Backend) -> None:
        self._backend: Backend | None = backend
        self._one_at_a_time = threading.Lock()
        self._reads = Reads()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._one_at_a_time:
            backend, self._backend = self._backend, None
            if backend:
                backend.close()

    @overload
    def _call(self, returns: type[T], operation: str, /, **arguments: object) -> T: ...

    @overload
    def _call(self, returns: UnionType, operation: str, /, **arguments: object) -> Any: ...

    def _call(self, returns: Any, operation: str, /, **arguments: object) -> Any:
        result = self._do(operation, **arguments)
        return msgspec.msgpack.decode(result, type=returns) if isinstance(result, msgspec.Raw) else result

    def _do(self, operation: str, /, **arguments: object) -> Any:
        """`operation` is "area.method" (`node.operations`). Its arguments are plain data."""
        _check_plain(arguments)
        with self._one_at_a_time:
            if self._backend is None:
                raise UserError("This Soul is closed. Open it again.")
            return self._backend.call(operation, arguments)


def _check_plain(value: object) -> None:
    """Refuse what neither the control socket nor the store could hold, alike whether or not a node runs."""
    match value:
        case str() if value != value.encode(errors="replace").decode():
            raise UserError(f"{value!r:.200} is not valid UTF-8. Give it as text.")
        case int() if value.bit_length() > 63:
            raise UserError("That number is out of range. Give a smaller one.")
        case dict():
            _check_plain([*value, *value.values()])
        case list() | tuple():
            for item in value:
                _check_plain(item)
