"""Making what was written survive a power loss.

On macOS, `fsync` only hands the data to the drive. F_FULLFSYNC then has the drive write out its whole cache. That is
slow, so a batch does it once, at its end.
"""

import ctypes
import errno
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from soulchain.system import libc

if sys.platform == "win32":
    from soulchain.system.windows import files as windows

    _FULL_FSYNC = None
else:
    import fcntl

    _FULL_FSYNC: int | None = getattr(fcntl, "F_FULLFSYNC", None)

_LACKS_FULL_FSYNC = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY)  # network shares do
_SYNC_FILE_RANGE_WRITE = 2


def flush_file(file: IO[Any]) -> None:
    """The content of an open file. Its name needs `flush_folder`."""
    file.flush()
    os.fsync(file.fileno())
    _flush_drive(file.fileno())


def flush_folder(folder: Path) -> None:
    """The names in a folder, if its file system can do that. Some, such as those of USB sticks, cannot."""
    with suppress(OSError):
        flush_batch(str(folder), files=(), folders=[str(folder)])


def flush_batch(root: str, files: Iterable[str], folders: Iterable[str]) -> None:
    """The content of these files and the names in these folders, all on `root`'s drive. A folder may be gone."""
    for file in files:
        _flush(file)
    for folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError):
            _flush(folder)
    if _FULL_FSYNC is not None:
        with suppress(FileNotFoundError, NotADirectoryError):
            _on_descriptor(root, _flush_drive)


def flush_file_system(root: str) -> bool:
    """Everything in one call, which is far faster for many files. False, having done nothing, where there is none."""
    syncfs = libc.function("syncfs")
    return syncfs is not None and _on_descriptor(root, lambda descriptor: libc.succeeded(syncfs(descriptor)))


def start_writing_out(descriptor: int, size: int) -> None:
    """Have the disk begin on the bytes just read or written, so that a large file's flush has little left to do."""
    if sync_file_range := libc.function("sync_file_range"):
        start = os.lseek(descriptor, 0, os.SEEK_CUR) - size
        sync_file_range(descriptor, ctypes.c_int64(start), ctypes.c_int64(size), _SYNC_FILE_RANGE_WRITE)


def _flush(path: str) -> None:
    if sys.platform == "win32":
        windows.flush(path)
    else:
        _on_descriptor(path, os.fsync)


def _flush_drive(descriptor: int) -> None:
    if sys.platform != "win32" and _FULL_FSYNC is not None:
        try:
            fcntl.fcntl(descriptor, _FULL_FSYNC)
        except OSError as error:
            if error.errno not in _LACKS_FULL_FSYNC:
                raise


def _on_descriptor(path: str, flush: Callable[[int], bool | None]) -> bool:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return bool(flush(descriptor))
    finally:
        os.close(descriptor)
