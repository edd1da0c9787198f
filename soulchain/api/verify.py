"""Checking the store and the folder, and repairing them (docs/recovery.md)."""

import time

from soulchain.api.handle import Handle
from soulchain.node.control import Client
from soulchain.node.home import Home
from soulchain.places import Location
from soulchain.verify.report import Verdict


class VerifyMethods(Handle):
    def verify(self, repair: bool = False, *, alone: bool = False) -> Verdict:
        """List every fault, and with `repair` mend what can be. `alone` says that no other device will return."""
        is_serving = isinstance(self._backend, Client)
        number = self._call(int, "verify.begin", is_repair=repair, is_alone=alone, is_serving=is_serving)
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
        from soulchain.verify.closed import verify_closed  # a client of a running node is spared these imports

        return verify_closed(found, claimed, is_repair=repair, is_alone=alone)
