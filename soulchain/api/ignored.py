"""What stays on this device (docs/folder.md, "What does not sync")."""

from soulchain.api.handle import Handle
from soulchain.folder.report import Ignored


class IgnoredMethods(Handle):
    def ignored(self) -> list[Ignored]:
        """The files and folders that this device leaves out, each with its reason."""
        return self._call(list[Ignored], "ignored.entries")
