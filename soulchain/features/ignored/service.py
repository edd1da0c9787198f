"""What does not sync, for the owner to look through."""

from soulchain.base.formatting import escaped
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import folder_of, inner_of
from soulchain.features.ignored import api
from soulchain.features.ignored.api import Ignored
from soulchain.rpc.router import Route, route
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.ignoring import Ignoring


class IgnoredService:
    def __init__(self, ignoring: Ignoring) -> None:
        self._ignoring = ignoring

    def routes(self) -> list[Route]:
        return [route(api.ListIgnored).to(self.entries)]

    def entries(self, folder: str | None) -> Job[list[Ignored]]:
        left_out = (yield from self._ignoring.survey(folder)).left_out
        held = yield from self._ignoring.all_held()
        return [
            Ignored(escaped(path), reason.value, is_in_soul=path in held)
            for path, reason in sorted((left_out | held).items())
            if inner_of(path) != MARKER and folder in (None, folder_of(path))
        ]
