"""What the system can tell about a file, and which names it allows. None means that it cannot tell."""

import ctypes
import errno
import os
import re
import signal
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from soulchain.system import libc

if sys.platform == "win32":
    from soulchain.system.windows import files as windows

_BINARY = getattr(os, "O_BINARY", 0)
FOR_READING = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | _BINARY
FOR_CHANGING = FOR_READING | os.O_WRONLY
FOR_CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY

_AT_EMPTY_PATH = 0x1000
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")  # of struct statx, the mask and the birth time's seconds and nanoseconds
_SHARING_VIOLATIONS = (32, 33)
_REFUSED_BY_WINDOWS = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|[. ](/|$)|(^|/)(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[1-9¹²³]) *([./]|$)', re.IGNORECASE
)


class FileStatus(Protocol):
    """As POSIX has it, and the same by a file's name as by its descriptor."""

    @property
    def st_mode(self) -> int: ...
    @property
    def st_ino(self) -> int: ...
    @property
    def st_nlink(self) -> int: ...
    @property
    def st_size(self) -> int: ...
    @property
    def st_mtime_ns(self) -> int: ...
    @property
    def st_ctime_ns(self) -> int: ...


if sys.platform == "win32":
    lstat, fstat, open_for_reading = windows.lstat, windows.fstat, windows.open_for_reading

    def join(root: str, path: str) -> str:
        return windows.verbatim(os.path.join(os.path.abspath(root), "") + path)

    def is_link(entry: os.DirEntry[str]) -> bool:
        return windows.is_link(entry.stat(follow_symlinks=False))

    def remove(path: str) -> None:
        if not os.lstat(path).st_mode & stat.S_IWRITE:
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)

else:
    lstat, fstat = os.lstat, os.fstat

    def open_for_reading(path: str) -> int:
        """Other programs can still rename or delete it."""
        return os.open(path, FOR_READING)

    def join(root: str, path: str) -> str:
        """What to call a file under `root`, however long its path. That has "/" between its names."""
        return f"{root}/{path}"

    def is_link(entry: os.DirEntry[str]) -> bool:
        """On Windows, a junction is one too."""
        return entry.is_symlink()

    def remove(path: str) -> None:
        """Even if it is read-only."""
        os.unlink(path)


def make_private_folder(folder: Path) -> None:
    """With those above it. One that is there already stays as it is."""
    if sys.platform == "win32":
        folder.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            windows.make_private_folder(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def is_in_use(error: OSError) -> bool:
    """Whether the cause is that another program has the file open, which only Windows minds."""
    return getattr(error, "winerror", None) in _SHARING_VIOLATIONS


def has_writer_left(path: str) -> bool | None:
    """Like `is_open_for_writing`, for a file that no program will open anew. Windows can tell only of such a one."""
    if sys.platform == "win32":
        return windows.has_writer(path)
    return None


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
    if sys.platform == "win32":
        return None  # a new file inherits the birth time of one that has just had its name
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
    return sys.platform != "win32" or not _REFUSED_BY_WINDOWS.search(path)
