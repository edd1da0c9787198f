"""Starting other processes."""

import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

COMMAND_TIMEOUT_S = 120


def start_detached(
    command: Sequence[str], *, environment: Mapping[str, str], folder: Path, errors: IO[bytes]
) -> subprocess.Popen[bytes]:
    """Start a process that outlives this one and its terminal. Its `returncode` is set when it ends."""
    process = subprocess.Popen(
        command,
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


def failure_of(command: Sequence[str]) -> str:
    """Run a command, and return why it failed. Empty if it succeeds."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=COMMAND_TIMEOUT_S)
    except OSError as error:
        return error.strerror or "it cannot be run"
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {COMMAND_TIMEOUT_S} s"
    return (" ".join(done.stderr.split()).rstrip(".") or f"status {done.returncode}") if done.returncode else ""
