"""What stays on this device (docs/folder.md, "What does not sync")."""

from soulchain.features.ignored.api import Ignored
from soulchain.rpc.handle import Handle


class IgnoredMethods(Handle):
    def ignored(self) -> list[Ignored]:
        """The files and folders that this device leaves out, each with its reason."""
        return self._call(list[Ignored], "ignored.entries")
