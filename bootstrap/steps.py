"""How a step of the set-up runs a program, and keeps another set-up out meanwhile."""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools"
PROBE_TIMEOUT_S = 300
STEP_TIMEOUT_S = 3600
OUTPUT_LINES_SHOWN = 25
LOCK_POLL_S = 0.2


class SetupError(Exception):
    """Something on this machine that its user can mend."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)  # standard output is the command's


def run(
    what: str, command: Sequence[str | Path], folder: Path = ROOT, variables: Mapping[str, str] | None = None
) -> None:
    """Quiet unless it fails. Standard input stays unread, since it may hold the 16 words."""
    try:
        done = subprocess.run(
            list(map(str, command)),
            cwd=folder,
            env={**_without_secrets(), **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=STEP_TIMEOUT_S,
            close_fds=False,  # it shares our lock, so that if we are killed, the next run waits for it
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"Could not {what}: {error}") from None
    if done.returncode:
        lines = done.stdout.decode(errors="replace").splitlines()[-OUTPUT_LINES_SHOWN:]
        raise SetupError("\n    ".join([f"Could not {what} (status {done.returncode}):", *lines]))


def _without_secrets() -> dict[str, str]:
    """pip and npm run other people's code. The list is read by its path, since soulchain needs a later Python."""
    secrets = runpy.run_path(str(ROOT / "soulchain/base/secret_variables.py"))["SECRET_VARIABLES"]
    return {name: value for name, value in os.environ.items() if name not in secrets}


def probe(*command: str | Path) -> str:
    """What a program prints. Empty if it is missing or fails."""
    try:
        done = subprocess.run(
            list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def stamped(stamp: Path) -> str:
    """What a step wrote down as the last thing it did. Empty if it never got there."""
    try:
        return stamp.read_text("utf-8", errors="replace")
    except FileNotFoundError:
        return ""


@contextmanager
def exclusively() -> Iterator[None]:
    """The system frees the lock however its holder ends, so none is ever stale."""
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / "lock").open("ab") as file:
        if not _try_lock(file.fileno()):
            say("Waiting for another set-up of this checkout to finish.")
            while not _try_lock(file.fileno()):
                time.sleep(LOCK_POLL_S)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.set_inheritable(descriptor, True)
    except (BlockingIOError, PermissionError):
        return False
    return True
