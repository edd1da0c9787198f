"""Getting another device to take over: first all that is here, and then the news that this one has gone."""

import time
from math import inf

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, some_of
from soulchain.base.jobs import Progress
from soulchain.features.leaving.api import Departure, GetDeparture, SetLeaving
from soulchain.features.status.api import ScanFolder
from soulchain.rpc.caller import Backend

STEP_S = 0.2


def check_possible(departure: Departure) -> None:
    if departure.obstacle:
        raise UserError(f"Nothing was removed. {departure.obstacle}")
    if departure.changes and not departure.others:
        raise UserError(
            "Nothing was removed, because no other device has this soul. Its history, and any file that is in no "
            'folder here, would be gone. Add a device, or keep the 16 words and a backup from "soulchain bundle create '
            'FILE".'
        )


def hand_over(node: Backend, timeout_s: float, progress: Progress) -> str:
    """Returns the device that took over. After a failure the caller takes back `SetLeaving`."""
    node.call(ScanFolder(), progress)
    _await_heir(node, timeout_s, progress)
    node.call(SetLeaving(is_leaving=True), progress)
    return _await_heir(node, timeout_s, progress)


def _await_heir(node: Backend, timeout_s: float, progress: Progress) -> str:
    """The time runs anew whenever less is left than ever before."""
    deadline_s, least = time.monotonic() + timeout_s, inf
    while (departure := node.call(GetDeparture(), progress)).heir is None:
        check_possible(departure)
        progress(departure.pending)
        if 0 < departure.pending < least:
            deadline_s, least = time.monotonic() + timeout_s, departure.pending
        if time.monotonic() > deadline_s:
            at_stake = f" {count(departure.changes, 'change')} may be nowhere else." if departure.changes else ""
            advice = f"Start one of {some_of(departure.others)}"
            if departure.skipping:
                advice = (
                    f"A device that skips files cannot take over: {some_of(departure.skipping)}. Start one that skips "
                    'nothing, or run "soulchain unskip --all" on a computer'
                )
            raise UserError(
                f"Nothing was removed, because no device confirmed within {timeout_s:g} s that it has all that is "
                f"here.{at_stake} {advice}, and try again."
            )
        time.sleep(STEP_S)
    return departure.heir
