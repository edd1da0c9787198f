"""Running a program so that it ends when we do, even if we are killed, and so does all that it has started.

This file is also the small process between the two, so it imports only the standard library.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

LOOK_EVERY_S = 0.5
GRACE_S = 1.0
NOT_STARTED = 127


def tethered(command: Sequence[str]) -> list[str]:
    """The command to start in place of `command`. Windows has no process groups, and there it is the same."""
    return [*command] if sys.platform == "win32" else [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


async def run_tethered(command: Sequence[str], environment: Mapping[str, str], stdin: bytes) -> tuple[int, bytes]:
    """Its exit status, and what it has printed."""
    import trio

    done = await trio.run_process(
        tethered(command), env=environment, stdin=stdin, capture_stdout=True, stderr=subprocess.DEVNULL, check=False
    )
    return done.returncode, done.stdout


def _watch(parent: int, command: Sequence[str]) -> int:
    ending = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: threading.Thread(target=ending.set).start())  # `wait` may hold its lock
    try:
        child = subprocess.Popen(command, process_group=0)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return NOT_STARTED

    def await_end() -> None:
        child.wait()
        ending.set()

    threading.Thread(target=await_end, daemon=True).start()
    while os.getppid() == parent and not ending.wait(LOOK_EVERY_S):
        pass
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_S)
    return child.wait()


if __name__ == "__main__":
    status = _watch(int(sys.argv[1]), sys.argv[2:])
    sys.exit(status if status >= 0 else 128 - status)  # as a shell reports a signal
