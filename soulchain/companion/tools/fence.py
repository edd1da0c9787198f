"""Which paths a task may touch: those inside its folder, but for secrets, souls and a repository's own files."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.formatting import size_text
from soulchain.base.paths import located
from soulchain.sync.folder.ignore import IgnoreRules
from soulchain.sync.folder.paths import MARKER
from soulchain.system.files import allows_path, is_link, open_for_reading

FILE_BYTES_MAX = 4 << 20
ENTRIES_MAX = 200_000

REPOSITORIES = (".git", ".hg", ".svn")
"""Their settings and hooks run programs later, as the owner."""

_RULES = IgnoreRules()


class Fence:
    def __init__(self, root: Path, off_limits: Sequence[Path]) -> None:
        """The paths have no links in them."""
        self.root, self._off_limits = root, off_limits
        if located(root) != root or not root.is_dir():
            raise UserError(f'{root} is gone, or has become a link. Run "soulchain task allow" for its new place.')
        if any(map(root.is_relative_to, off_limits)) or any(map(_is_private, (root, *root.parents))):
            raise UserError(f"{root} belongs to a soul or holds secrets, so tasks leave it alone. Allow another.")

    def inside(self, given: str) -> Path:
        """With its links followed. Nothing need be there yet."""
        spelled = Path(os.path.normpath(self.root / os.path.expanduser(given)))
        if not (spelled.is_relative_to(self.root) and (real := located(spelled)).is_relative_to(self.root)):
            raise UserError(f"{given} is outside the folder.")
        if not allows_path("/".join(spelled.relative_to(self.root).parts)):  # ".env." and ".env::$DATA" are ".env"
            raise UserError(f"{given} is no plain name of a file on this system.")
        for path in {spelled, real, *spelled.parents, *real.parents}:
            if path.is_relative_to(self.root) and (self.hides(path) or is_repository(path)):
                raise UserError(f"{given} may hold secrets, or is a program's own, so tasks leave it alone.")
        return real

    def hides(self, path: Path) -> bool:
        """Whatever lies above it."""
        if path == self.root:
            return False
        if not path.is_dir():
            return _RULES.is_secret(path.relative_to(self.root).as_posix(), is_folder=False)
        return _is_private(path) or any(each.exists() and each.samefile(path) for each in self._off_limits)

    def walk(self, top: Path) -> Iterator[tuple[Path, bool]]:
        """All below `top`, each with whether it is hidden. It follows no link, and enters nothing hidden or skipped."""
        folders, seen = [top], 0
        while folders:
            with os.scandir(folders.pop(0)) as entries:
                for entry in sorted(entries, key=lambda each: each.name):
                    if (seen := seen + 1) > ENTRIES_MAX:
                        raise UserError(f"{top} holds over {ENTRIES_MAX:,} files. Take a smaller folder.")
                    if is_link(entry):
                        continue
                    path = Path(entry.path)
                    is_hidden = self.hides(path) or not (
                        entry.is_file() or (os.access(path, os.R_OK) and entry.is_dir())
                    )
                    yield path, is_hidden
                    if entry.is_dir() and not is_hidden and not is_repository(path):
                        folders.append(path)


def is_repository(path: Path) -> bool:
    return path.name.lower() in REPOSITORIES


def content_of(path: Path) -> bytes:
    """A pipe or a device is not even opened."""
    if not stat.S_ISREG(path.lstat().st_mode):
        raise UserError(f"{path.name} is not a plain file.")
    with open(open_for_reading(str(path)), "rb") as file:
        content = file.read(FILE_BYTES_MAX + 1)
    if len(content) > FILE_BYTES_MAX:
        raise UserError(f"{path.name} has over {size_text(FILE_BYTES_MAX)}, which is too large.")
    return content


def _is_private(folder: Path) -> bool:
    """Any soul's folder, and a folder of keys, wherever it lies."""
    names = (folder.name, f"{folder.parent.name}/{folder.name}")
    is_secret = any(_RULES.is_secret(name, is_folder=True) for name in names)
    return is_secret or _RULES.is_secret(f"{folder.name}/any", is_folder=False) or os.path.lexists(folder / MARKER)
