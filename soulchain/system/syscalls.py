"""File operations that Python does not offer. Each says so where the system lacks it, and callers fall back."""

import ctypes
import errno
import os
import signal
import struct
import sys

_AT_FDCWD = -100
_AT_EMPTY_PATH = 0x1000
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")  # of struct statx, the mask and the birth time's seconds and nanoseconds
_SYNC_FILE_RANGE_WRITE = 2
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_libc = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)


def exchange(path: str, other: str) -> bool:
    return _rename(path, other, linux_flag=2, macos_flag=2)


def rename_without_replacing(path: str, to: str) -> None:
    if _rename(path, to, linux_flag=1, macos_flag=4):
        return
    try:
        os.link(path, to)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:  # a file system without links, such as FAT
        if os.path.lexists(to):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), to) from None
        os.rename(path, to)
    else:
        os.unlink(path)


def sync_file_system(descriptor: int) -> bool:
    """One call for a whole batch of files, which is many times faster than one for each."""
    syncfs = getattr(_libc, "syncfs", None)
    return syncfs is not None and _succeeded(syncfs(descriptor))


def start_writing_out(descriptor: int, size: int) -> None:
    """Have the disk begin on the bytes just read or written, so that a large file's flush has little left to do."""
    if sync_file_range := getattr(_libc, "sync_file_range", None):
        start = os.lseek(descriptor, 0, os.SEEK_CUR) - size
        sync_file_range(descriptor, ctypes.c_int64(start), ctypes.c_int64(size), _SYNC_FILE_RANGE_WRITE)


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
    if not (statx := getattr(_libc, "statx", None)):
        birth_s = getattr(os.fstat(descriptor), "st_birthtime", 0)
        return int(birth_s * 1e6) * 1000 if birth_s > 0 else None
    answer = ctypes.create_string_buffer(_STATX.size)
    if statx(descriptor, b"", _AT_EMPTY_PATH, _STATX_BTIME, answer) != 0:
        return None
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds * 10**9 + nanoseconds if mask & _STATX_BTIME and seconds > 0 else None


def _rename(path: str, to: str, *, linux_flag: int, macos_flag: int) -> bool:
    old, new = os.fsencode(path), os.fsencode(to)
    if renameat2 := getattr(_libc, "renameat2", None):
        return _succeeded(renameat2(_AT_FDCWD, old, _AT_FDCWD, new, linux_flag))
    if renamex_np := getattr(_libc, "renamex_np", None):
        return _succeeded(renamex_np(old, new, macos_flag))
    return False


def _succeeded(result: int) -> bool:
    if result != 0 and (number := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(number, os.strerror(number))
    return result == 0
