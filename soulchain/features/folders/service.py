"""Adding folders to the soul, and choosing which of them this device mirrors."""

import os
from pathlib import Path

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import count, escaped
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN
from soulchain.features.folders import api
from soulchain.features.folders.api import SoulFolder
from soulchain.rpc.router import Route, route
from soulchain.sync import attaching
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.file_index import FileEntry
from soulchain.sync.folder.marker import attachments
from soulchain.sync.replica.folders import FOLDERS

ORIGIN_LETTERS_MAX = 1024


class FolderService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._table = core.folders

    def routes(self) -> list[Route]:
        return [
            route(api.ListFolders).to(self.folders),
            route(api.AddFolder).to(self.add),
            route(api.AttachFolder).to(self.attach),
            route(api.DetachFolder).to(self.detach),
            route(api.RemoveFolder).to(self.remove),
        ]

    def folders(self) -> list[SoulFolder]:
        origins, attached = self._table.origins(), attachments(self._core.local_state)
        origins |= {
            name: each for name, each in self._core.unlisted_origins.items() if name in attached.keys() - origins
        }
        found = []
        for name in dict.fromkeys([*origins, *attached]):
            mirror = self._core.mounts.by_name.get(name)
            path = escaped(str(attached[name].directory)) if name in attached else None
            found.append(SoulFolder(name, path, mirror.file_count if mirror else 0, origins.get(name, "")))
        return found

    def add(self, directory: bytes, name: str, origin: str) -> Job[SoulFolder]:
        soul_paths.check_folder_name(name)
        if len(origin) > ORIGIN_LETTERS_MAX:
            raise UserError(f"A folder's origin has at most {ORIGIN_LETTERS_MAX} characters. Give a shorter one.")
        path, entries = yield from self._checked(directory, name)
        if known := next((each for each in self.folders() if each.name == name), None):
            if known.path != str(path) and not (origin and origin == known.origin):
                raise UserError(
                    f'The soul has a folder "{name}" already. Choose another name, or merge this directory into it '
                    f'with "soulchain folder attach {name} PATH".'
                )
        elif not path.is_dir():
            raise UserError(f"There is no directory {path}. Check the path, or create it first.")
        else:
            self._core.guard.check_thawed()
        is_new = not known and attaching.has_history(self._core)
        attaching.attach_checked(self._core, path, name, entries, is_new=is_new)
        if is_new:
            self._table.put(name, origin)
        elif origin and not known:  # the soul may have this folder already, whose row must then stay
            self._core.unlisted_origins.put(name, origin)
        return (yield from self._once_read(name))

    def attach(self, name: str, directory: bytes) -> Job[SoulFolder]:
        soul_paths.check_folder_name(name)
        if attaching.has_history(self._core) and name not in self._core.mounts.by_name:
            self._table.require(name)
        path, entries = yield from self._checked(directory, name)
        attaching.attach_checked(self._core, path, name, entries)
        return (yield from self._once_read(name))

    def detach(self, name: str) -> Job[SoulFolder]:
        if name not in attachments(self._core.local_state):
            self._table.require(name)
            raise UserError(f'This device does not mirror "{name}". "soulchain folder list" shows those that it does.')
        if mirror := self._core.mounts.by_name.get(name):
            mirror.scan()
        folder = yield from self._once_read(name)
        attaching.detach(self._core, name)
        return folder

    def remove(self, name: str) -> Job[None]:
        self._table.require(name)
        if name == MAIN:
            raise UserError('The first folder cannot be removed. To stop mirroring it, run "soulchain folder detach".')
        yield from self._core.catch_up()
        self._core.selection.require_whole(f'"{name}" is not empty', soul_paths.whole(name))
        if held := [path for path in (yield from self._core.catalog.existing()) if soul_paths.folder_of(path) == name]:
            raise UserError(
                f'"{name}" holds {count(len(held), "file")}. To erase them on every device, run "soulchain forget '
                f'--path {soul_paths.whole(name)}" first. Detach it wherever you want to keep them.'
            )
        attaching.detach_for_good(self._core, name)
        self._core.tracker.open(self._core.replica.keys.tag(FOLDERS))  # which vets it, as a checkpoint requires
        self._table.remove(name)

    def _checked(self, directory: bytes, name: str) -> Job[tuple[Path, list[FileEntry]]]:
        """The checks come last, since anything may change during a pause."""
        entries = yield from attaching.left_in(self._core, path := Path(os.fsdecode(directory)), name)
        return attaching.checked_for(self._core, path, name), entries

    def _once_read(self, name: str) -> Job[SoulFolder]:
        yield from self._core.catch_up()
        return next((each for each in self.folders() if each.name == name), SoulFolder(name, None, 0))
