"""Connections between one user's programs on this machine, over Unix domain sockets.

Every command imports this, so it uses plain sockets. The server hands its own to trio.
"""

import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from soulchain.base.errors import UserError

ADDRESS_BYTES_MAX = 100

_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # from <sys/un.h> on macOS


def is_available() -> bool:
    return hasattr(socket, "AF_UNIX")


def require() -> None:
    if not is_available():
        raise UserError(
            "A node cannot run on this system, which has no Unix domain sockets. Run it on Linux, macOS or WSL. "
            "Commands that need no node work here."
        )


def address_for(directory: Path) -> Path:
    """The socket of the program that owns this directory. It lies inside, unless that path is too long for one."""
    inside = directory / "control.sock"
    if len(os.fsencode(inside)) <= ADDRESS_BYTES_MAX or not is_available():
        return inside
    return _private_temporary_folder() / f"{sha256(os.fsencode(directory)).hexdigest()[:16]}.sock"


def connect(address: Path, timeout_s: float) -> socket.socket | None:
    """None if nothing listens there."""
    if not is_available():
        return None
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout_s)
    try:
        connection.connect(str(address))
    except OSError:
        connection.close()
        return None
    return connection


def listener_pid(connection: socket.socket) -> int:
    """The process at the other end, as the kernel knows it."""
    pid, option = 0, None
    if sys.platform == "linux":
        option = socket.SOL_SOCKET, socket.SO_PEERCRED
    elif sys.platform == "darwin":
        option = _SOL_LOCAL, _LOCAL_PEERPID
    if option:
        with suppress(OSError):
            (pid,) = struct.unpack_from("i", connection.getsockopt(*option, struct.calcsize("3i")))
    if pid <= 0:  # which as the target of a signal would mean a whole group
        raise UserError("The node's process cannot be seen from here. If it is in a container, stop that.")
    return pid


@contextmanager
def listening(address: Path) -> Iterator[socket.socket]:
    """Only this user can connect. The caller owns the address, so a socket that is already there is a dead one."""
    require()
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            address.unlink(missing_ok=True)
            listener.bind(str(address))
            address.chmod(0o600)  # before anyone can connect
            listener.listen()
        except OSError as error:
            raise UserError(f"Cannot open the control socket {address}: {error.strerror}. Check its folder.") from None
        try:
            yield listener
        finally:
            address.unlink(missing_ok=True)


def _private_temporary_folder() -> Path:
    folder = Path("/tmp", f"soulchain-{os.getuid()}")  # not TMPDIR, on which a service and a shell may differ
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise UserError(f"{folder} is not private to you. Remove it, or set SOULCHAIN_HOME to a shorter path.")
    return folder
