"""Telling a wipe, as by a stray command or a power cut, from files that were deleted or emptied on purpose."""

from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256

from soulchain.sync.folder.file_index import FileEntry

MOST_FILES_MIN = 10
EMPTIED_FILES_MIN = 3
_ZEROS = bytes(1 << 20)


def was_emptied(old: FileEntry, new: FileEntry, head: bytes) -> bool:
    """Whether a file that had content is now empty or all zeros, as a power cut leaves it. `head` is its start."""
    if head.lstrip(b"\0") or old.is_displaced or not old.digest:  # without a digest, the file index is in doubt
        return False
    return new.digest == _blank_digest(new.stat.size) and old.digest != _blank_digest(old.stat.size)


def is_wipe(
    lost: Collection[str], emptied: Mapping[str, FileEntry], files: Mapping[str, FileEntry], survivors: Iterable[str]
) -> bool:
    """`lost` are missing or `emptied`. `files` has all as they were, and `survivors` are those still whole."""
    if len(emptied) >= EMPTIED_FILES_MIN or any(_is_damaged(files[path], new) for path, new in emptied.items()):
        return True
    if (len(lost) >= MOST_FILES_MIN and len(lost) > len(files) / 2) or any(files[path].is_held for path in lost):
        return True
    is_one_save = len(lost) == len(emptied) == 1
    # "rm -r *" spares hidden files.
    return bool(lost) and not is_one_save and all(path.startswith(".") for path in survivors)


def _is_damaged(old: FileEntry, new: FileEntry) -> bool:
    """No program saves a file as zeros, or without changing its time."""
    return new.stat.size >= old.stat.size or (new.stat.mtime_ns == old.stat.mtime_ns and not old.is_racy)


def _blank_digest(size: int) -> bytes:
    hashed = sha256()
    for start in range(0, size, len(_ZEROS)):
        hashed.update(_ZEROS[: size - start])
    return hashed.digest()
