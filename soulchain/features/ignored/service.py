"""What does not sync, for the owner to look through."""

from soulchain.base.jobs import Job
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

    def entries(self) -> Job[list[Ignored]]:
        left_out = (yield from self._ignoring.survey()).left_out
        held = yield from self._ignoring.all_held()
        return [
            Ignored(path.encode(errors="backslashreplace").decode(), reason.value, is_in_soul=path in held)
            for path, reason in sorted((left_out | held).items())
            if path != MARKER
        ]
