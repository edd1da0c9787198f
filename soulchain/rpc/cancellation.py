"""Cancelling a call from another thread than the one that waits for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from soulchain.base.errors import UserError

_current: ContextVar["Cancellation | None"] = ContextVar("cancellation", default=None)


class Cancellation:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._interrupt: Callable[[], None] | None = None

    @contextmanager
    def applied(self) -> Iterator[None]:
        """`cancel` concerns the calls that are made inside."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            if self._interrupt:
                self._interrupt()


def check_cancelled() -> None:
    if (current := _current.get()) and current._is_cancelled:
        raise UserError("The call was cancelled.")


@contextmanager
def on_cancel(interrupt: Callable[[], None]) -> Iterator[None]:
    """`interrupt` must end whatever blocks inside."""
    current = _current.get() or Cancellation()
    with current._lock:
        check_cancelled()
        current._interrupt = interrupt
    try:
        yield
    finally:
        with current._lock:
            current._interrupt = None
