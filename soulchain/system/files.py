"""What the system can tell about a file, and which names it allows. None means that it cannot tell."""

import ctypes
import errno
import os
import signal
import struct
import sys
from pathlib import PureWindowsPath

from soulchain.system import libc

_BINARY = getattr(os, "O_BINARY", 0)
FOR_READING = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | _BINARY
FOR_CHANGING = FOR_READING | os.O_WRONLY
FOR_CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY

_AT_EMPTY_PATH = 0x1000
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")  # of struct statx, the mask and the birth time's seconds and nanoseconds


def is_open_for_writing(descriptor: int) -> bool | None:
    """Linux refuses a read lease exactly when some program has the file open for writing."""
    if sys.platform != "linux":
        return None
    import fcntl

    try:
        # A program that opens the file in this instant signals us, and the default signal would end the process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return True if error.errno == errno.EAGAIN else None
    return False


def birth_ns(descriptor: int) -> int | None:
    """When the file was made. A rename keeps that, and a new file that reuses an inode number does not."""
    if not (statx := libc.function("statx")):
        birth_s = getattr(os.fstat(descriptor), "st_birthtime", 0)
        return int(birth_s * 1e6) * 1000 if birth_s > 0 else None
    answer = ctypes.create_string_buffer(_STATX.size)
    if statx(descriptor, b"", _AT_EMPTY_PATH, _STATX_BTIME, answer) != 0:
        return None
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds * 10**9 + nanoseconds if mask & _STATX_BTIME and seconds > 0 else None


def allows_path(path: str) -> bool:
    """Only Windows refuses names that a soul may hold."""
    return sys.platform != "win32" or not any(map(_is_refused_by_windows, path.split("/")))


def _is_refused_by_windows(name: str) -> bool:
    has_bad_character = any(char in '<>:"\\|?*' or char < " " for char in name)
    return has_bad_character or name[-1:] in (".", " ") or PureWindowsPath(name).is_reserved()
