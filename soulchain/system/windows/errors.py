"""pywin32's failures, as the `OSError` that every other system raises."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

assert sys.platform == "win32"

import pywintypes


@contextmanager
def as_os_error(filename: str | None = None) -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror.rstrip("."), filename, error.winerror) from None
