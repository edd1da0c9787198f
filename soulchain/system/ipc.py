"""Connections between one user's programs on this machine: Unix domain sockets, or on Windows named pipes.

Every command imports this, so only `listening` loads trio.
"""

import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from soulchain.base.errors import UserError

if TYPE_CHECKING:
    from trio.abc import Listener, Stream

ADDRESS_BYTES_MAX = 100

_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # from <sys/un.h> on macOS


class LocalConnection(Protocol):
    """What a client may use of a socket."""

    def settimeout(self, timeout_s: float | None, /) -> None: ...

    def sendall(self, data: bytes, /) -> None: ...

    def recv(self, count: int, flags: int = 0, /) -> bytes: ...

    def shutdown(self, how: int, /) -> None: ...

    def close(self) -> None: ...


def address_for(directory: Path) -> Path:
    """That of the program that owns this directory. It lies inside, unless that path is too long for a socket."""
    inside = directory / "control.sock"
    if sys.platform != "win32" and len(os.fsencode(inside)) > ADDRESS_BYTES_MAX:
        return _private_temporary_folder() / f"{sha256(os.fsencode(directory)).hexdigest()[:16]}.sock"
    return inside


@contextmanager
def listening(address: Path) -> Iterator["Listener[Stream]"]:
    """Only this user can connect. The caller owns the address, so whatever is there already is a dead program's."""
    with ExitStack() as held:
        try:
            listener = held.enter_context(_listening(address))
        except OSError as error:
            raise UserError(f"Cannot open the control socket {address}: {error.strerror}. Check its folder.") from None
        try:
            yield listener
        finally:
            with suppress(OSError):
                address.unlink()


if sys.platform == "win32":
    from soulchain.system.windows import pipe_client

    def connect(address: Path, timeout_s: float) -> LocalConnection | None:
        return pipe_client.connect(address, timeout_s)

    def listener_pid(connection: LocalConnection) -> int:
        assert isinstance(connection, pipe_client.PipeConnection)
        return connection.listener_pid

    @contextmanager
    def _listening(address: Path) -> Iterator["Listener[Stream]"]:
        from soulchain.system.windows import pipe_server

        with pipe_server.listening(address) as listener:
            yield listener

else:

    def connect(address: Path, timeout_s: float) -> LocalConnection | None:
        """None if nothing listens there."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(timeout_s)
        try:
            connection.connect(str(address))
        except OSError:
            connection.close()
            return None
        return connection

    def listener_pid(connection: LocalConnection) -> int:
        """The process at the other end, as the kernel knows it."""
        assert isinstance(connection, socket.socket)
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
    def _listening(address: Path) -> Iterator["Listener[Stream]"]:
        import trio

        with socket.socket(socket.AF_UNIX) as listener:
            address.unlink(missing_ok=True)
            listener.bind(str(address))
            address.chmod(0o600)  # before anyone can connect
            listener.listen()
            yield trio.SocketListener(trio.socket.from_stdlib_socket(listener))

    def _private_temporary_folder() -> Path:
        folder = Path("/tmp", f"soulchain-{os.getuid()}")  # not TMPDIR, on which a service and a shell may differ
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
            raise UserError(f"{folder} is not private to you. Remove it, or set SOULCHAIN_HOME to a shorter path.")
        return folder
