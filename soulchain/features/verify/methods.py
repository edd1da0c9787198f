"""Checking the store and the folder, and repairing them (docs/recovery.md)."""

import time

from soulchain.base.paths import Location
from soulchain.features.verify.api import Verdict
from soulchain.rpc.client import Client
from soulchain.rpc.handle import Handle
from soulchain.sync.home import Home


class VerifyMethods(Handle):
    def verify(self, repair: bool = False, *, alone: bool = False) -> Verdict:
        """List every fault, and with `repair` mend what can be. `alone` says that no other device will return."""
        is_node_running = isinstance(self._backend, Client)
        number = self._call(int, "verify.begin", is_repair=repair, is_alone=alone, is_node_running=is_node_running)
        while True:
            answer = self._call(Verdict | float, "verify.advance", number=number)
            if isinstance(answer, Verdict):
                return answer
            time.sleep(answer)

    @classmethod
    def verify_unopened(
        cls,
        name: str | None = None,
        *,
        home: Location | None = None,
        repair: bool = False,
        alone: bool = False,
    ) -> Verdict:
        """As `verify`, for a soul that may be too damaged to open. Only this can salvage a broken file."""
        found = Home.find(name, home)
        found.require_soul()
        if isinstance(claimed := found.claim(), Client):
            with cls(claimed) as soul:
                return soul.verify(repair, alone=alone)
        from soulchain.features.verify.closed import verify_closed  # a client of a running node is spared these imports

        return verify_closed(found, claimed, is_repair=repair, is_alone=alone)
