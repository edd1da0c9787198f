"""Running a shell command that is not trusted. On Linux, bubblewrap confines it. No other system has a sandbox here.

Inside there is no network and no other process. It sees the system's programs and the directories that it is given.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.formatting import size_text
from soulchain.system.tether import SHELL, tethered

PROBE_TIMEOUT_S = 10.0
SCRATCH_BYTES_MAX = 1 << 30
MEMORY_SHARE_MAX = 0.5
PROCESSES_MAX = 1000
DISK_BYTES_MAX = 10 << 30
WATCH_EVERY_S = 0.2
END_GRACE_S = 3.0

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime")
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_APART = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_INHERITED = ("PATH", "HOME", "LANG", "SYSTEMROOT", "USERPROFILE", "TEMP", "PATHEXT")


@dataclass(frozen=True)
class Confinement:
    readable: Sequence[Path] = ()
    """Beside the working directory, or inside it, where they cannot be changed."""
    hidden: Sequence[Path] = ()


def obstacle() -> str:
    """Why there is no sandbox here, if there is none."""
    if sys.platform != "linux":
        return "There is no sandbox for commands on this system, only on Linux."
    if not (program := _bubblewrap()):
        return 'There is no sandbox for commands here. Install the package "bubblewrap".'
    try:
        trial = subprocess.run([program, *_bare(), "true"], capture_output=True, timeout=PROBE_TIMEOUT_S, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"The sandbox does not start here ({error})."
    said = trial.stderr.decode(errors="replace").strip()
    return f"The sandbox does not start here ({said}). Allow it user namespaces." if trial.returncode else ""


async def run_command(
    command: str, directory: Path, confinement: Confinement | None, kept_bytes: int
) -> tuple[int, bytes]:
    """Its exit status, and the end of what it has printed. It ends when it is cancelled, with all that it started.

    Raises `UserError` once it has been stopped for taking too much.
    """
    import trio

    free_bytes = shutil.disk_usage(directory).free
    words = _confined(command, directory, confinement) if confinement else [*SHELL, command]
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    process = await trio.lowlevel.open_process(
        tethered(words), cwd=directory, env=environment,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    printed, excess = b"", ""

    async def watch() -> None:
        nonlocal excess
        while not (excess := _excess_of(process.pid, directory, free_bytes)):  # noqa: ASYNC110 (nothing signals it)
            await trio.sleep(WATCH_EVERY_S)
        nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            if process.stdout:
                async with process.stdout as pieces:
                    async for piece in pieces:
                        printed = (printed + piece)[-kept_bytes:]
            await process.wait()
            nursery.cancel_scope.cancel()
        if excess:
            raise UserError(f"It was stopped, since it took over {excess}.")
        return await process.wait(), printed
    finally:
        process.terminate()
        with trio.CancelScope(deadline=trio.current_time() + END_GRACE_S, shield=True):
            await process.wait()


def _excess_of(pid: int, directory: Path, free_bytes: int) -> str:
    """Of the command and its children together, which no limit of the kernel covers without privileges."""
    import psutil  # type: ignore[import-untyped]

    memory_max, disk_max = int(psutil.virtual_memory().total * MEMORY_SHARE_MAX), min(DISK_BYTES_MAX, free_bytes // 2)
    children, memory = [], 0
    with suppress(psutil.Error, OSError):  # it has just ended
        if free_bytes - shutil.disk_usage(directory).free > disk_max:
            return f"{size_text(disk_max)} of the disk"
        children = psutil.Process(pid).children(recursive=True)
    if len(children) > PROCESSES_MAX:
        return f"{PROCESSES_MAX:,} processes"
    for child in children:
        with suppress(psutil.Error):
            memory += child.memory_info().rss
    return f"{size_text(memory_max)} of memory" if memory > memory_max else ""


def _bubblewrap() -> str | None:
    """Never one that a relative entry of the PATH would find in the working directory."""
    return shutil.which("bwrap", path=os.pathsep.join([_SYSTEM_PATH, *filter(os.path.isabs, os.get_exec_path())]))


def _bare() -> list[str]:
    words = [*_APART, "--clearenv", "--setenv", "PATH", _SYSTEM_PATH, "--proc", "/proc", "--remount-ro", "/proc"]
    return [*words, "--dev", "/dev", *(word for path in _SYSTEM for word in ("--ro-bind-try", path, path))]


def _confined(command: str, directory: Path, confinement: Confinement) -> list[str]:
    if not (program := _bubblewrap()):
        raise OSError(obstacle())
    search_path = [str(each / "bin") for each in confinement.readable if (each / "bin").is_dir()]
    words = [program, *_bare(), "--setenv", "HOME", "/tmp"]
    for name in ("/tmp", "/dev/shm"):  # both are memory that no process is charged for
        words += ["--size", str(SCRATCH_BYTES_MAX), "--tmpfs", name]
    words += ["--setenv", "LANG", "C.UTF-8", "--setenv", "PATH", ":".join([*search_path, _SYSTEM_PATH])]
    for path in sorted({directory, *confinement.readable}):  # so that none covers one that lies inside it
        words += ["--bind" if path == directory else "--ro-bind", str(path), str(path)]
    for path in confinement.hidden:
        name = str(path)
        words += ["--tmpfs", name, "--remount-ro", name] if path.is_dir() else ["--ro-bind", os.devnull, name]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(directory), *SHELL, command]
