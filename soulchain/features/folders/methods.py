"""Several folders under one token (docs/guides/folders.md)."""

import os

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import some_of
from soulchain.base.paths import Location, located
from soulchain.features.folders import api
from soulchain.features.folders.api import SoulFolder
from soulchain.rpc.caller import Caller


class FolderMethods(Caller):
    def folders(self) -> list[SoulFolder]:
        """All of the soul's, the first one first."""
        return self._ask(api.ListFolders())

    def add_folder(self, path: Location, name: str, *, origin: str = "") -> SoulFolder:
        """Make this directory a further folder of the soul. One of the same name and `origin` is attached instead."""
        return self._ask(api.AddFolder(directory=os.fsencode(located(path)), name=name, origin=origin))

    def attach_folder(self, name: str, path: Location) -> SoulFolder:
        """Mirror one of the soul's folders to this directory, merging what it holds."""
        return self._ask(api.AttachFolder(name=name, directory=os.fsencode(located(path))))

    def detach_folder(self, name: str) -> SoulFolder:
        """Stop mirroring a folder here. Its files stay, in the directory and in the soul."""
        return self._ask(api.DetachFolder(name=name))

    def remove_folder(self, name: str) -> None:
        """Take a folder that holds no file off the soul's list."""
        self._ask(api.RemoveFolder(name=name))

    def use_folder(self, name: str | None) -> None:
        """From now on, a plain path is one in this folder, and memories go there. None undoes the choice."""
        if name not in (None, soul_paths.MAIN) and name not in (names := [each.name for each in self.folders()]):
            raise UserError(f'The soul has no folder "{name}", only {some_of(names)}. Name one of those.')
        self._folder = name
