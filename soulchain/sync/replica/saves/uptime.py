"""How long this device's node has run, over all its runs.

An agent sleeps with its laptop, and then saves what it read before. So the age of a change is counted in this time.
"""

from soulchain.sync.store.local_state import LocalState, LocalTable

NOTED_EVERY_S = 600
SHORTEST_RUN_S = 60


class Uptime:
    def __init__(self, local_state: LocalState) -> None:
        self._steady_s = local_state.world.steady_s
        self._table = LocalTable(local_state, "uptime", int)
        self._noted_s = self._table.get("seconds") or 0
        self._began_s = self._steady_s() - self._noted_s

    def now_s(self) -> int:
        return int(self._steady_s() - self._began_s)

    def note(self, *, is_last: bool = False) -> None:
        """What a crash loses of it only makes changes look newer, which is the safe side."""
        if (now_s := self.now_s()) - self._noted_s >= (SHORTEST_RUN_S if is_last else NOTED_EVERY_S):
            self._table.put("seconds", now_s)
            self._noted_s = now_s
