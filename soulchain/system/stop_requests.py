"""Asking a program to end in good order, and being asked.

Ctrl-C does it everywhere. From another process it is SIGTERM. Windows has nothing like that, so there it is a
connection to an address in the program's directory.
"""

import os
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.system import ipc

ADDRESS = "stop.sock"
CONNECT_TIMEOUT_S = 1.0
KILL_COMMAND = "taskkill /f /pid" if sys.platform == "win32" else "kill -9"


def ask_to_stop(pid: int, directory: Path) -> None:
    if sys.platform == "win32":
        if connection := ipc.connect(directory / ADDRESS, CONNECT_TIMEOUT_S):
            connection.close()
        return
    try:
        os.kill(pid, signal.SIGTERM)
    except ProcessLookupError:
        pass
    except PermissionError:
        raise UserError(f"Process {pid} belongs to another user. Run this as that user.") from None


@contextmanager
def stop_requests(directory: Path) -> Iterator[Callable[[], Awaitable[object]]]:
    """Gives a function that waits for the next. Within the block, none ends the process by itself."""
    import trio

    if sys.platform != "win32":
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            yield signals.__anext__
        return

    async def either() -> None:
        async def accept() -> None:
            await trio.aclose_forcefully(await listener.accept())
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(accept)
            await anext(signals)
            nursery.cancel_scope.cancel()

    with (
        trio.open_signal_receiver(signal.SIGINT, signal.SIGBREAK) as signals,
        ipc.listening(directory / ADDRESS) as listener,
    ):
        yield either
