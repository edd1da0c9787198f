"""Opening and examining files, where Python's own calls would mislead or get in other programs' way.

`os.open` keeps all others from renaming or deleting the file. `os.stat` gives the birth time as the change time, and
takes a file for executable by its name, which `os.fstat` does not. A directory's listing has no inode numbers, and its
sizes and times may be out of date.
"""

import ctypes
import msvcrt
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

assert sys.platform == "win32"

import win32file
import winerror

from soulchain.system.windows import security
from soulchain.system.windows.errors import as_os_error

_SHARE_ALL = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE | win32file.FILE_SHARE_DELETE
_FILE_READ_ATTRIBUTES = 0x80
_FILE_BASIC_INFO = 0
_NAME_SURROGATE = 0x20000000  # in the tag of a link or junction, and not in that of a cloud drive's file
_UNIX_EPOCH = 116_444_736 * 10**9  # in Windows' ticks of 100 ns since 1601

_kernel32 = ctypes.WinDLL("kernel32")


class WindowsStatus(NamedTuple):
    st_mode: int
    st_ino: int
    st_nlink: int
    st_size: int
    st_mtime_ns: int
    st_ctime_ns: int


def verbatim(path: str) -> str:
    """The form of an absolute path that has no limit of 260 characters, and in which no name is a device's."""
    path = path.replace("/", "\\")
    if path.startswith("\\\\?\\"):
        return path
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def open_for_reading(path: str) -> int:
    return _open(path, win32file.GENERIC_READ)


def lstat(path: str) -> WindowsStatus:
    with _opened(path, _FILE_READ_ATTRIBUTES, flags=win32file.FILE_FLAG_OPEN_REPARSE_POINT) as descriptor:
        found = os.fstat(descriptor)
        status = _status(descriptor, found)
    is_special = found.st_file_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT
    return status._replace(st_mode=stat.S_IFLNK) if is_special and is_link(os.lstat(path)) else status


def fstat(descriptor: int) -> WindowsStatus:
    return _status(descriptor, os.fstat(descriptor))


def _status(descriptor: int, found: os.stat_result) -> WindowsStatus:
    times = (ctypes.c_int64 * 5)()  # of birth, access, write and change, and then the attributes
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
    _kernel32.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, times, ctypes.sizeof(times))
    changed_ns = (times[3] - _UNIX_EPOCH) * 100 if times[3] else found.st_mtime_ns  # FAT has none
    return WindowsStatus(found.st_mode, found.st_ino, found.st_nlink, found.st_size, found.st_mtime_ns, changed_ns)


def is_link(found: os.stat_result) -> bool:
    return bool(found.st_reparse_tag & _NAME_SURROGATE)


def has_writer(path: str) -> bool | None:
    """For the instant that this takes, no program can open the file for writing."""
    try:
        with _opened(path, win32file.GENERIC_READ, share=_SHARE_ALL & ~win32file.FILE_SHARE_WRITE):
            return False
    except OSError as error:
        return True if error.winerror == winerror.ERROR_SHARING_VIOLATION else None


def flush(path: str) -> None:
    """Of a file or a folder. Windows flushes only what is open for writing."""
    if os.path.isdir(path):
        with suppress(OSError), _opened(path, win32file.GENERIC_WRITE) as descriptor:  # not every file system can
            os.fsync(descriptor)
        return
    is_read_only = not os.stat(path).st_mode & stat.S_IWRITE
    try:
        if is_read_only:
            os.chmod(path, stat.S_IWRITE)
        with _opened(path, win32file.GENERIC_WRITE) as descriptor:
            os.fsync(descriptor)
    finally:
        if is_read_only:
            os.chmod(path, stat.S_IREAD)


def make_private_folder(path: Path) -> None:
    with as_os_error(str(path)):
        win32file.CreateDirectoryW(str(path), security.only_this_user())


def _open(path: str, access: int, *, share: int = _SHARE_ALL, flags: int = 0) -> int:
    flags |= win32file.FILE_FLAG_BACKUP_SEMANTICS  # or it cannot be a folder
    with as_os_error(path):
        handle = win32file.CreateFileW(path, access, share, None, win32file.OPEN_EXISTING, flags, None)
    return msvcrt.open_osfhandle(handle.Detach(), os.O_NOINHERIT)


@contextmanager
def _opened(path: str, access: int, *, share: int = _SHARE_ALL, flags: int = 0) -> Iterator[int]:
    descriptor = _open(path, access, share=share, flags=flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
