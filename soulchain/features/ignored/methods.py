"""What stays on this device (docs/guides/ignoring.md)."""

from soulchain.features.ignored import api
from soulchain.features.ignored.api import Ignored
from soulchain.rpc.caller import Caller


class IgnoredMethods(Caller):
    def ignored(self) -> list[Ignored]:
        """The files and folders that this device leaves out, each with its reason."""
        return self._ask(api.ListIgnored(folder=self._folder))
