"""What the methods of `Soul` stand on: a way to send requests, to a running node or to a store in this process."""

from collections.abc import Iterator
from typing import Protocol, Self, TypeVar

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Progress
from soulchain.rpc.request import Request, checked

T = TypeVar("T")

CLOSED = "This Soul is closed. Open it again."
NO_EVENTS = 'Only a running node has events. Run "soulchain start" first.'


class Backend(Protocol):
    """Any thread may use it."""

    def call(self, request: Request[T], progress: Progress) -> T: ...

    def events(self, timeout_s: float | None) -> Iterator[Event]: ...

    def close(self) -> None: ...


class Caller:
    def __init__(self, backend: Backend, progress: Progress | None = None) -> None:
        self._backend: Backend | None = backend
        self._progress = progress or (lambda remaining: None)
        self._folder: str | None = None
        """The chosen folder. With none, a plain path is in the first, and what can cover all folders does."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        backend, self._backend = self._backend, None
        if backend:
            backend.close()

    def _ask(self, request: Request[T]) -> T:
        was_told = False

        def tell(remaining: int) -> None:
            nonlocal was_told
            was_told = True
            self._progress(remaining)

        try:
            return self._open_backend().call(checked(request), tell)
        finally:
            if was_told:
                self._progress(0)

    @property
    def _one_folder(self) -> str:
        """For what works in a single folder."""
        return self._folder or soul_paths.MAIN

    def _resolve(self, path: str) -> str:
        """What is no text goes on as it is, for the request to refuse."""
        return soul_paths.resolve(path, self._one_folder) if isinstance(path, str) else path

    def _open_backend(self) -> Backend:
        if self._backend is None:
            raise UserError(CLOSED)
        return self._backend
