"""How long this device's node has run, over all its runs.

An agent sleeps with its laptop, and then saves what it read before. So the age of a change is counted in this time.
"""

from functools import cached_property

from soulchain.sync.store.local_state import LocalState, LocalTable

NOTED_EVERY_S = 600
SHORTEST_RUN_S = 60


class Uptime:
    def __init__(self, local_state: LocalState) -> None:
        self._steady_s = local_state.world.steady_s
        self._table = LocalTable(local_state, "uptime", int)
        self._began_s = self._steady_s()
        self._noted_s = 0  # how much of this run the store knows of

    def now_s(self) -> int:
        return self._earlier_runs_s + self._this_run_s()

    def note(self, *, is_last: bool = False) -> None:
        """What a crash loses of it only makes changes look newer, which is the safe side."""
        if (run_s := self._this_run_s()) - self._noted_s >= (SHORTEST_RUN_S if is_last else NOTED_EVERY_S):
            self._table.put("seconds", self._earlier_runs_s + run_s)
            self._noted_s = run_s

    @cached_property
    def _earlier_runs_s(self) -> int:
        """Read late, because a repair must be able to open a store in which this is damaged."""
        return self._table.get("seconds") or 0

    def _this_run_s(self) -> int:
        return int(self._steady_s() - self._began_s)
