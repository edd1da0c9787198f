"""Which folder and file a user means, given where a command is run and what was typed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import escaped
from soulchain.base.paths import located

if TYPE_CHECKING:
    from soulchain.features.folders.api import SoulFolder  # which `--help` is spared


def folder_around(folders: Sequence["SoulFolder"], place: Path) -> "SoulFolder | None":
    return next((each for each in folders if each.path and _as_listed(place).is_relative_to(each.path)), None)


def working_folder(folders: Sequence["SoulFolder"]) -> "SoulFolder | None":
    try:
        return folder_around(folders, Path.cwd())
    except OSError:  # the working directory has been deleted
        return None


def path_in_full(folders: Sequence["SoulFolder"], typed: str, chosen: str | None) -> str:
    """The soul's path with its folder's name, so that it means the same whichever is chosen. Empty stays empty.

    A relative path may start at the working directory, or at the top of the `chosen` folder.
    """
    typed = typed.replace(os.sep, "/")
    if not typed or soul_paths.inner_of(typed) != typed:
        return typed
    here = working_folder(folders)
    home = next(each for each in folders if each.name == (chosen or (here.name if here else soul_paths.MAIN)))
    from_top = soul_paths.whole(home.name) + typed
    if os.path.isabs(typed) or typed.startswith(("~/", "../")) or typed == "..":
        if not (found := _on_disk(folders, place := located(typed))):
            raise UserError(f'{place} is in none of the soul\'s folders. "soulchain folder list" shows where they are.')
        return found
    if (here and here != home) or not (from_here := _on_disk(folders, place := located(f"./{typed}"))):
        return from_top
    if not home.path or (other := Path(home.path, typed)) == place or typed.startswith("./") or typed == ".":
        return from_here
    if os.path.lexists(place) and os.path.lexists(other):
        raise UserError(f"{typed} may be {place} or {other}. Give the whole path of the one that you mean.")
    return from_top if _likelihood(other) > _likelihood(place) else from_here


def _on_disk(folders: Sequence["SoulFolder"], place: Path) -> str | None:
    if not (found := folder_around(folders, place)) or not found.path:
        return None
    return soul_paths.whole(found.name) + "/".join(place.parts[len(Path(found.path).parts) :])


def _as_listed(place: Path) -> Path:
    """The soul lists a directory with escapes for the bytes that are not UTF-8."""
    return Path(escaped(str(place)))


def _likelihood(place: Path) -> tuple[bool, bool]:
    """A deleted file has usually left its directory behind."""
    return os.path.lexists(place), place.parent.is_dir()
