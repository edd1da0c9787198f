"""Renames. Only `replace` ever destroys a file."""

import errno
import os
import sys
import time
from pathlib import Path

from soulchain.system import libc

REPLACE_PATIENCE_S = 2.0
REPLACE_AGAIN_S = 0.02

_AT_FDCWD = -100


def replace(staged: Path, path: Path) -> None:
    """Windows refuses while any program has either file open, as a reader or a virus scanner does for a moment."""
    deadline_s = time.monotonic() + REPLACE_PATIENCE_S
    while True:
        try:
            return os.replace(staged, path)
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline_s:
                raise
        time.sleep(REPLACE_AGAIN_S)


def exchange(path: str, other: str) -> bool:
    """Swap two files in one step. False, having done nothing, where the system cannot."""
    return _rename(path, other, linux_flag=2, macos_flag=2)


def rename_without_replacing(path: str, to: str) -> None:
    """Raises `FileExistsError` if the new name is taken."""
    if sys.platform == "win32":
        os.rename(path, to)  # which there replaces nothing
        return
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
