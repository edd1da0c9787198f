"""The "ignored" area of `operations`: what does not sync, for the owner to look through."""

from soulchain.folder.paths import MARKER
from soulchain.folder.report import Ignored
from soulchain.node.engine import Engine


class IgnoredService:
    def __init__(self, engine: Engine) -> None:
        self._ignoring = engine.ignoring

    def entries(self) -> list[Ignored]:
        left_out, held = self._ignoring.survey().left_out, self._ignoring.held()
        return [
            Ignored(path.encode(errors="backslashreplace").decode(), reason.value, is_in_soul=path in held)
            for path, reason in sorted((left_out | held).items())
            if path != MARKER
        ]
