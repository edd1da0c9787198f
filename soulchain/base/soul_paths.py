"""How a soul names a file in any of its folders.

A file of the first folder goes by its plain path, `MEMORY.md`. One of any other goes by `work://MEMORY.md`. No path on
a disk has an empty name between two slashes, so the two can never be mistaken for each other.
"""

import re
import unicodedata

from soulchain.base.errors import UserError

MAIN = "main"
"""The name of the first folder."""
SEPARATOR = "://"

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


def is_folder_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def check_folder_name(name: str) -> None:
    if not is_folder_name(name):
        raise UserError(f"{name!r} cannot be a folder's name. Use up to 64 of a-z, digits, dots and dashes.")


def split(path: str) -> tuple[str, str]:
    """The folder's name, and the path inside it."""
    if SEPARATOR not in path:
        return MAIN, path
    folder, _, inner = path.partition(SEPARATOR)
    return (folder, inner) if is_folder_name(folder) else (MAIN, path)


def join(folder: str, inner: str) -> str:
    return inner if folder == MAIN else f"{folder}{SEPARATOR}{inner}"


def folder_of(path: str) -> str:
    return split(path)[0]


def inner_of(path: str) -> str:
    return split(path)[1]


def resolve(given: str, folder: str = MAIN) -> str:
    """A file as a user or a program names it, in the soul's spelling. A plain path is one in `folder`."""
    given = unicodedata.normalize("NFC", given)
    named, inner = split(given)
    return join(folder if inner == given else named, inner)


def whole(folder: str) -> str:
    """What stands for all of one folder, where a path may name a directory. The empty path is the whole soul."""
    return folder + SEPARATOR


def in_full(path: str) -> str:
    """With its folder's name even if that is the first, so that it means the same whichever folder is chosen."""
    folder, inner = split(path)
    return whole(folder) + inner


def is_under(path: str, top: str) -> bool:
    if not top:
        return True
    (folder, inner), (top_folder, top_inner) = split(path), split(top)
    return folder == top_folder and (not top_inner or inner == top_inner or inner.startswith(top_inner + "/"))
