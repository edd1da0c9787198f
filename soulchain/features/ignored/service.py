"""The "ignored" area of `operations`: what does not sync, for the owner to look through."""

from soulchain.features.ignored.api import Ignored
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.paths import MARKER


class IgnoredService:
    def __init__(self, core: SyncCore) -> None:
        self._ignoring = core.ignoring

    def entries(self) -> list[Ignored]:
        left_out, held = self._ignoring.survey().left_out, self._ignoring.held()
        return [
            Ignored(path.encode(errors="backslashreplace").decode(), reason.value, is_in_soul=path in held)
            for path, reason in sorted((left_out | held).items())
            if path != MARKER
        ]
