"""Which paths a soul can hold. A path from a peer is checked as it is, and never tidied up."""

import unicodedata
from collections.abc import Iterator

from soulchain.base import soul_paths

MARKER = ".soulchain"
PATH_BYTES_MAX = 1024
DEPTH_MAX = 64
FILE_BYTES_MAX = 16 * 10**9


class RefusedError(Exception):
    """One file cannot be synced, and the rest can. The message gives the cause and the next step."""


def check_path(path: str) -> None:
    folder, inner = soul_paths.split(path)
    try:
        size = len(inner.encode())
    except UnicodeEncodeError:
        raise RefusedError("Its name is not valid UTF-8. Rename it.") from None
    names = (inner if soul_paths.join(folder, inner) == path else path).split("/")
    if "\0" in path or not {"", ".", ".."}.isdisjoint(names) or not unicodedata.is_normalized("NFC", path):
        raise RefusedError("It is not a plain path inside the folder. Give one such as memory/note.md.")
    if size > PATH_BYTES_MAX:
        raise RefusedError(f"Its path has {size} bytes, and the limit is {PATH_BYTES_MAX}. Shorten it.")
    if len(names) > DEPTH_MAX:
        raise RefusedError(f"It lies {len(names)} levels deep, and the limit is {DEPTH_MAX}. Move it up.")


def check_size(size: int) -> None:
    if size > FILE_BYTES_MAX:
        raise RefusedError(
            f"It is over the limit of {FILE_BYTES_MAX // 10**9} GB. Split it, or list it in .soulignore."
        )


def directory_of(path: str) -> str:
    """That which holds a file. For one at the top of a folder, this is what the folder's paths begin with."""
    folder, inner = soul_paths.split(path)
    return soul_paths.join(folder, inner.rpartition("/")[0])


def parents(path: str) -> Iterator[str]:
    """The directories above a path within its folder, innermost first."""
    folder, inner = soul_paths.split(path)
    while inner := inner.rpartition("/")[0]:
        yield soul_paths.join(folder, inner)
