"""Running a program so that it ends when we do, even if we are killed, and so does all that it has started.

This file is also the small process between the two, so it imports only the standard library.
"""

import errno
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

LOOK_EVERY_S = 0.5
GRACE_S = 1.0
NOT_STARTED = 127
SHELL = ("cmd", "/c") if sys.platform == "win32" else ("/bin/sh", "-c")

_PROGRAM_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def tethered(command: Sequence[str]) -> list[str]:
    """The command to start in place of `command`."""
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


def from_the_path(command: Sequence[str]) -> Sequence[str]:
    """Windows would look in the working directory first, which may be a soul's, and would not find npx.cmd as "npx"."""
    name = command[0]
    if sys.platform != "win32" or os.path.dirname(name):
        return command
    endings = [""] if name.lower().endswith(_PROGRAM_ENDINGS) else _PROGRAM_ENDINGS
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for ending in endings:
            if os.path.isfile(program := os.path.join(folder, name + ending)):
                return [program, *command[1:]]
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


async def run_tethered(command: Sequence[str], environment: Mapping[str, str], stdin: bytes) -> tuple[int, bytes]:
    """Its exit status, and what it has printed."""
    import trio

    done = await trio.run_process(
        tethered(command), env=environment, stdin=stdin, capture_stdout=True, stderr=subprocess.DEVNULL, check=False
    )
    return done.returncode, done.stdout


if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.CreateJobObjectW.restype = _kernel32.GetCurrentProcess.restype = _kernel32.OpenProcess.restype = HANDLE
    _EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE, _SYNCHRONIZE, _WAIT_TIMEOUT = 9, 0x2000, 0x100000, 0x102

    def take_descendants_along() -> None:
        """This process joins a job that only it holds. Windows ends all in the job when that is closed."""
        job = HANDLE(_kernel32.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * (36 if sys.maxsize >> 32 else 28))()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        limits[4] = _KILL_ON_JOB_CLOSE
        is_set = _kernel32.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits))
        if not (is_set and _kernel32.AssignProcessToJobObject(job, HANDLE(_kernel32.GetCurrentProcess()))):
            raise ctypes.WinError(ctypes.get_last_error())

    def _watch(parent: int, command: Sequence[str]) -> int:
        take_descendants_along()
        watched = HANDLE(_kernel32.OpenProcess(_SYNCHRONIZE, False, parent))
        streams: dict[str, Any] = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
        try:
            if tuple(command[:-1]) == SHELL:  # which reads quotes in a way of its own
                child = subprocess.Popen(command[-1], shell=True, **streams)
            else:
                child = subprocess.Popen(from_the_path(command), **streams)
        except OSError as error:
            print(f"{command[0]}: {error.strerror}", file=sys.stderr)
            return NOT_STARTED
        while _kernel32.WaitForSingleObject(watched, 0) == _WAIT_TIMEOUT:
            with suppress(subprocess.TimeoutExpired):
                return min(child.wait(LOOK_EVERY_S), 255)
        return 1

else:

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
