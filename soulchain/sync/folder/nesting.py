"""Keeping one folder out of another, whose mirror would take its files along. A `.soulignore` can part the two."""

import os
from collections.abc import Callable
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.sync.folder.ignore import IGNORE_FILE, IgnoreRules
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import MARKER, RefusedError
from soulchain.sync.folder.signs import rules_of, sign_of_name


def folder_within(directory: Path) -> Path | None:
    """A directory below this one that has a marker, and whose files would be taken along."""
    rules = _rules_in(directory)
    for place, names, _ in os.walk(directory):
        if MARKER in names and LocalDisk(Path(place)).marker():
            return Path(place)
        inner = Path(place).relative_to(directory)
        names[:] = [name for name in sorted(names) if not rules.ignores((inner / name).as_posix(), is_folder=True)]
    return None


def refuse_inside_another_soul(directory: Path, is_ours: Callable[[bytes], bool] = lambda marker: False) -> None:
    for above in directory.parents:
        if not (marked := (disk := LocalDisk(above)).marker()) or is_ours(marked):
            continue
        if not _rules_in(above).ignores(disk.path_of(directory.relative_to(above).as_posix()), is_folder=True):
            raise UserError(
                f"{directory} lies inside {above}, which is another soul's folder, so that soul would sync its files "
                f"too. Name a directory that is apart from it, or list this one in {above / IGNORE_FILE}. If that "
                f"soul is gone, delete {above / MARKER}."
            )


def _rules_in(directory: Path) -> IgnoreRules:
    try:
        return rules_of(LocalDisk(directory), {sign_of_name(os.fsencode(directory))})
    except (OSError, RefusedError):
        return IgnoreRules()  # the mirror reports that
