"""What every node does about drift. It loads nothing more unless the soul has a suite."""

from contextlib import suppress

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, Sleep
from soulchain.layout import EVAL_SUITE
from soulchain.rpc.request import Requester
from soulchain.sync.replica.replica import Replica

FIRST_LOOK_S = 600.0  # time to hear from the other devices
LOOK_S = 6 * 3600.0


def has_had_suite(replica: Replica) -> bool:
    return bool(replica.open(EVAL_SUITE).applied)


def watch(replica: Replica, ask: Requester) -> Job[None]:
    yield Sleep(FIRST_LOOK_S)
    while True:
        if has_had_suite(replica):
            from soulchain.features.drift.api import RunPlainlyIfDue

            with suppress(UserError):  # frozen or full: the next look tries again
                yield from ask(RunPlainlyIfDue())
        yield Sleep(LOOK_S)
