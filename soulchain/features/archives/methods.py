"""Import and export of .soul archives (docs/guides/soul-archives.md)."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import Location
from soulchain.features.archives import api
from soulchain.features.archives.api import Exported, Imported
from soulchain.rpc.caller import Caller


class ArchiveMethods(Caller):
    def import_archive(
        self,
        file: Location,
        *,
        password: str | Callable[[], str] | None = None,
        again: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> Imported:
        """Add an archive to the soul, whole or not at all. `again` brings back what was deleted after an import.

        A function as `password` is called only if one is needed. `progress` is told how many members remain to decrypt.
        """
        from soulchain.features.archives import container  # most callers are spared these imports

        def ask() -> str:
            if password is None:
                raise UserError(f"{file} is encrypted. Give its password.")
            return password if isinstance(password, str) else password()

        members, passed_over = container.read(Path(file), ask, progress or (lambda remaining: None))
        imported = self._ask(api.ImportMembers(folder=self._one_folder, members=members, again=bool(again)))
        return replace(imported, left_out=sorted(passed_over + imported.left_out))

    def export_archive(
        self, file: Location, *, password: str | None = None, name: str = "Soul", overwrite: bool = False
    ) -> Exported:
        """Write the memories and the graph as an archive. `name` counts only if no import has named the soul."""
        from soulchain.features.archives import container

        if os.path.lexists(file) and not overwrite:
            raise UserError(f"{file} exists. Choose another name, or ask to overwrite it.")
        if password == "":
            raise UserError("The password is empty. Give one, or export without encryption.")
        if not (name.strip() and name.isprintable()):
            raise UserError(f"{name!r} cannot be a soul's name. Give one line of text.")
        members, name, memories = self._ask(api.ExportMembers(folder=self._one_folder, name=name))
        container.write(Path(file), members, password)
        return Exported(name, memories, is_encrypted=password is not None)
