"""Checking the store and the folder, and repairing them (docs/guides/recovery.md)."""

from soulchain.features.verify.api import Verdict, Verify
from soulchain.rpc.caller import Caller


class VerifyMethods(Caller):
    def verify(self, repair: bool = False, *, alone: bool = False) -> Verdict:
        """List every fault, and with `repair` repair what can be. `alone` says that no other device will return."""
        return self._ask(Verify(repair or False, alone or False))
