"""Reading and replacing another program's file. A link is followed and stays, and the file keeps its permissions."""

import json
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.features.connect import json_text
from soulchain.system import renaming
from soulchain.system.flushing import flush_file, flush_folder

LOCK_PATIENCE_S = 15.0
LOCK_STALE_S = 10.0


def read(path: Path) -> str | None:
    """None if there is no such file."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Fix that, and try again.") from None


def is_blank(text: str | None) -> bool:
    return not (text or "").lstrip("\ufeff").strip()


def parsed(path: Path, text: str | None) -> dict[str, Any]:
    if text is None or is_blank(text):
        return {}
    try:
        settings = json_text.parse(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not JSON. {error.msg} in line {error.lineno}. Fix that, and try again.") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to read. Fix that, and try again.") from None
    if not isinstance(settings, dict):
        raise UserError(f"{path} does not hold a JSON object. Fix that, and try again.")
    return settings


def load(path: Path) -> dict[str, Any]:
    return parsed(path, read(path))


def check_writable(path: Path) -> None:
    target = located(path)
    folder = next(above for above in target.parents if above.exists())
    is_read_only = target.exists() and not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK))
    if is_read_only or not os.access(folder, os.W_OK):
        raise UserError(f"{target if is_read_only else folder} is read-only. Make it writable, and try again.")


def update(path: Path, change: Callable[[str | None], str | None]) -> None:
    """`change` gets the text as it is now, since its program may have saved since we planned. None is no file."""
    try:
        (target := located(path)).parent.mkdir(parents=True, exist_ok=True)
        with _locked(path):
            if (new := change(old := read(target))) == old:
                return
            target.unlink() if new is None else replace(target, new)
    except OSError as error:
        raise UserError(f"Cannot write to {path}: {error.strerror}. Fix that, and try again.") from None


def replace(path: Path, text: str) -> None:
    """In one step. A new file is for its owner only."""
    descriptor, staged = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            flush_file(file)
        with suppress(FileNotFoundError):
            os.chmod(staged, stat.S_IMODE(path.stat().st_mode))
        renaming.replace(Path(staged), path)
    finally:
        Path(staged).unlink(missing_ok=True)
    flush_folder(path.parent)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """A running Claude Code saves its `.claude.json` often, each time under a lock that is a directory of this name."""
    if path.name != ".claude.json":
        yield
        return
    lock, deadline_s = path.with_name(f"{path.name}.lock"), time.monotonic() + LOCK_PATIENCE_S
    while not _try_lock(lock):
        if time.monotonic() > deadline_s:
            raise UserError(f"Claude Code holds {lock}. Quit it, and try again.")
        time.sleep(0.05)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()


def _try_lock(lock: Path) -> bool:
    with suppress(FileNotFoundError):
        if time.time() - lock.stat().st_mtime > LOCK_STALE_S:
            lock.rmdir()
    try:
        lock.mkdir()
    except FileExistsError:
        return False
    return True
