"""What the soul has lately done (docs/guides/monitor.md)."""

from soulchain.features.activity import api
from soulchain.features.activity.api import Activity
from soulchain.rpc.caller import Caller


class ActivityMethods(Caller):
    def activity(self, after: int | None = None) -> Activity:
        """The running node's latest events, and the regions that they light. It waits up to 20 s for a new version."""
        return self._ask(api.GetActivity(after))
