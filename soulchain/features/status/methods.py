"""Status, events and the token."""

from collections.abc import Iterator

from soulchain.base.events import Event
from soulchain.features.status import api
from soulchain.features.status.api import Status
from soulchain.rpc.caller import Caller


class StatusMethods(Caller):
    def token(self) -> str:
        """The 16 words. Whoever has them can read and change the whole soul."""
        return self._ask(api.GetToken())

    def status(self) -> Status:
        return self._ask(api.GetStatus())

    def events(self, timeout_s: float | None = None) -> Iterator[Event]:
        """What the running node does from this call on, until it has been quiet for `timeout_s`."""
        return self._open_backend().events(timeout_s)
