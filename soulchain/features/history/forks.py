"""Forks. They concern two souls, so the work is done here, between their two stores.

A fork is made of one of the parent's folders, which becomes its first.
"""

import shutil
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.base.soul_paths import inner_of
from soulchain.features.files.api import ReadFile
from soulchain.features.history import api
from soulchain.features.history.api import Lineage
from soulchain.features.history.methods import HistoryMethods
from soulchain.features.status.api import GetStatus
from soulchain.sync.home import Home


class ForkMethods(HistoryMethods):
    def pull(self, parent: "ForkMethods") -> list[str]:
        """Add the parent's semantic memory and graph to this fork's. Returns the files that changed."""
        if not (ancestors := self.lineage()):
            raise UserError('This soul is no fork. Name one with "--soul NAME".')
        if parent._ask(api.GetSoulId()) != ancestors[0].parent_id:
            raise UserError('That soul is not the parent of this one. Name the parent with "--parent NAME".')
        paths = parent._ask(api.ListPullable(ancestors[0].folder))
        contents = ((inner_of(path), parent._ask(ReadFile(path))[0]) for path in paths)
        return [path for path, content in contents if content is not None and self._ask(api.PullFile(path, content))]

    def _fork_into(
        self, home: Home, folder: Path, snapshot: str | None, tiers: Sequence[str] | None, create: Callable[[], Self]
    ) -> Self:
        folder = located(folder)
        if home.has_soul:
            raise UserError(f'This device has a soul named "{home.name}" already. Choose another name.')
        if (existed := folder.exists()) and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} is not an empty folder. Name a new one.")
        status = self._ask(GetStatus())
        if any(each.path and folder.is_relative_to(each.path) for each in status.folders):
            raise UserError(f"{folder} lies inside this soul's own folder. Name one outside it.")
        from soulchain.sync.folder.nesting import refuse_inside_another_soul  # which other commands are spared

        refuse_inside_another_soul(folder)  # before any file is copied there
        ancestors = [
            Lineage(status.soul, self._ask(api.GetSoulId()), datetime.now(UTC), snapshot, self._one_folder),
            *self.lineage(),
        ]
        try:
            self._ask(api.CopyOut(self._one_folder, None if tiers is None else list(tiers), snapshot, bytes(folder)))
            fork = create()
        except BaseException:
            if not home.has_soul:
                shutil.rmtree(folder, ignore_errors=True)
                if existed:
                    folder.mkdir(exist_ok=True)
            raise
        fork._ask(api.SetLineage(ancestors=ancestors))
        return fork
