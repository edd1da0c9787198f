"""Renames that never destroy a file."""

import errno
import os

from soulchain.system import libc

_AT_FDCWD = -100


def exchange(path: str, other: str) -> bool:
    """Swap two files in one step. False, having done nothing, where the system cannot."""
    return _rename(path, other, linux_flag=2, macos_flag=2)


def rename_without_replacing(path: str, to: str) -> None:
    """Raises `FileExistsError` if the new name is taken."""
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


def _rename(path: str, to: str, *, linux_flag: int, macos_flag: int) -> bool:
    old, new = os.fsencode(path), os.fsencode(to)
    if renameat2 := libc.function("renameat2"):
        return libc.succeeded(renameat2(_AT_FDCWD, old, _AT_FDCWD, new, linux_flag))
    if renamex_np := libc.function("renamex_np"):
        return libc.succeeded(renamex_np(old, new, macos_flag))
    return False
