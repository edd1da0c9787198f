"""A temporary folder for a copy of the soul. One that a killed process left goes at the next sweep."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

PREFIX = "soulchain-scratch-"
_LOCK = "lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    from filelock import FileLock  # slow to import

    sweep()
    with TemporaryDirectory(prefix=PREFIX) as folder, FileLock(Path(folder, _LOCK)):
        yield Path(folder)


def sweep() -> None:
    """A folder that holds nothing yet may be one whose maker is about to lock it."""
    with suppress(OSError), TemporaryDirectory() as own:
        user = Path(own).stat().st_uid
        for folder in Path(gettempdir()).glob(f"{PREFIX}*"):
            with suppress(OSError):  # as which filelock also reports a lock that is held
                is_ours = not folder.is_symlink() and folder.stat().st_uid == user
                if is_ours and any(each.name != _LOCK for each in folder.iterdir()):
                    _remove_unless_held(folder)


def _remove_unless_held(folder: Path) -> None:
    from filelock import FileLock

    with FileLock(folder / _LOCK, blocking=False):
        pass
    shutil.rmtree(folder)
