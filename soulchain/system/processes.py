"""Starting and ending other processes. None inherits a secret from the environment: a pipe carries one if need be."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from soulchain.base.secret_variables import SECRET_VARIABLES
from soulchain.system.tether import from_the_path

if TYPE_CHECKING:
    from trio import Process

COMMAND_TIMEOUT_S = 120
CHILD_PATIENCE_S = 5.0

if sys.platform == "win32":
    # A console of its own that nobody sees. With none at all, each program that it starts would open a window.
    WITHOUT_WINDOW = subprocess.CREATE_NO_WINDOW
    _OUTSIDE_OUR_JOB = subprocess.CREATE_BREAKAWAY_FROM_JOB
else:
    WITHOUT_WINDOW = _OUTSIDE_OUR_JOB = 0


def start_detached(
    command: Sequence[str], *, environment: Mapping[str, str], folder: Path, errors: IO[bytes], stdin: bytes = b""
) -> subprocess.Popen[bytes]:
    """Start a process that outlives this one and its terminal. Its `returncode` is set when it ends."""

    def start(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command,
            env=_without_secrets(environment),
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
            creationflags=flags,
        )

    try:
        process = start(WITHOUT_WINDOW | _OUTSIDE_OUR_JOB)
    except PermissionError:  # on Windows, whoever started us may let nothing outlive it
        process = start(WITHOUT_WINDOW)
    assert process.stdin
    with suppress(OSError), process.stdin as pipe:  # if it has ended already, `errors` says why
        pipe.write(stdin)
    threading.Thread(target=process.wait, daemon=True).start()
    return process


async def run_child(command: Sequence[str]) -> int:
    """Run a process until it ends, or this is cancelled. Its standard input closes when we end, even by a kill."""
    import trio  # slow to import, and few commands need it

    silent = subprocess.DEVNULL
    process = await trio.lowlevel.open_process(
        command, env=_without_secrets(os.environ), stdin=subprocess.PIPE, stdout=silent, stderr=silent
    )
    assert process.stdin
    try:
        return await process.wait()
    finally:
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            with trio.move_on_after(CHILD_PATIENCE_S):
                await process.wait()
            process.kill()
            await process.wait()


async def open_piped(command: Sequence[str]) -> "Process":
    """Start a process with pipes to and from it. The one to it closes when we end, even by a kill."""
    import trio

    apart: dict[str, Any] = {"start_new_session": True, "creationflags": WITHOUT_WINDOW}  # Ctrl-C is for the node
    return await trio.lowlevel.open_process(
        command,
        env=_without_secrets(os.environ),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **apart,
    )


def failure_of(command: Sequence[str]) -> str:
    """Run a command, and return why it failed. Empty if it succeeds."""
    try:
        with tempfile.TemporaryFile() as errors:  # a pipe would stay open in any program that it leaves running
            status = subprocess.call(
                from_the_path(command),
                env=_without_secrets(os.environ),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                timeout=COMMAND_TIMEOUT_S,
            )
            errors.seek(0)
            said = errors.read().decode("oem" if sys.platform == "win32" else "utf-8", "replace")
    except OSError as error:
        return error.strerror or "it cannot be run"
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {COMMAND_TIMEOUT_S} s"
    return (" ".join(said.split()).rstrip(".") or f"status {status}") if status else ""


def succeeds_in_view(command: Sequence[str]) -> bool:
    """Run a command for as long as it takes. The user sees its standard error, and can interrupt it."""
    streams = subprocess.DEVNULL
    return subprocess.call(command, env=_without_secrets(os.environ), stdin=streams, stdout=streams) == 0


def output_of(command: Sequence[str], timeout_s: float) -> str:
    """Run a command, and return what it prints. Empty if it fails in any way."""
    try:
        done = subprocess.run(
            from_the_path(command),
            env=_without_secrets(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout_s,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


def _without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in SECRET_VARIABLES}
