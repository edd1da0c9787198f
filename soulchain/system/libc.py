"""The C library, for the calls that Python does not offer."""

import ctypes
import errno
import os
import sys
from collections.abc import Callable

_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_library = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)


def function(name: str) -> Callable[..., int] | None:
    """None where the system lacks it."""
    return getattr(_library, name, None)


def succeeded(result: int) -> bool:
    """False if the kernel or the file system does not support the call. Any other failure is raised."""
    if result != 0 and (number := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(number, os.strerror(number))
    return result == 0
