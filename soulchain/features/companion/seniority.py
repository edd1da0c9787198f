"""Which side of a break in the network may write to the owner unasked: that of the device which has been on longest.

No device can tell whether another is off or out of reach. So those with a model form a queue, and one that has been off
goes to its end. Each knows its own place, and can only think the others further ahead than they are, so two sides never
both hold the head. The one exception keeps a lost device from silencing the rest: after days, they move it themselves.
"""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, Sleep
from soulchain.base.times import time_of
from soulchain.features.companion.api import MODELS, PREFERRED, Reach
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.local_state import LocalState, LocalTable

CHECK_S = 50.0
NOTE_EVERY_MS = 600_000
OFF_AFTER_MS = 3 * 3600_000
LOST_AFTER_S = 2 * 86400.0
RIVAL_LASTS_S = 300.0  # two listeners take turns in being turned away


class _Note(Struct, frozen=True):
    on_ms: int
    met_ms: int


class Seniority:
    def __init__(
        self, replica: Replica, local_state: LocalState, leases: Leases, with_messenger: Callable[[], set[str]]
    ) -> None:
        self._replica, self._world, self._leases = replica, replica.world, leases
        self._with_messenger = with_messenger
        self._device, self._notes = device_id(replica.device.public_key), LocalTable(local_state, "seniority", _Note)
        self._met_ms = 0
        self._heard_s: dict[str, float] = {}
        self._rival_until_s = self._world.steady_s()

    def reach(self) -> Reach:
        names, here = self._names(), self._leases.in_reach
        present = {device: name for device, name in names.items() if device in here}
        absent = {device: name for device, name in names.items() if device not in here}
        senior = self._head(names) if absent else self._device
        is_contested = self._world.steady_s() < self._rival_until_s
        return Reach(present, absent, absent.get(senior), time_of(self._met_ms), is_contested)

    def note_rival(self) -> None:
        self._rival_until_s = self._world.steady_s() + RIVAL_LASTS_S

    def run(self) -> Job[None]:
        while True:
            if self._device in self._rows():
                with suppress(UserError):  # a full store: the next check tries again
                    self._check()
            yield Sleep(CHECK_S)

    def _check(self) -> None:
        now_ms, now_s, note = self._world.clock_ms(), self._world.steady_s(), self._notes.get("")
        was_off = now_ms - note.on_ms > OFF_AFTER_MS if note else any(map(self._place_of, self._names()))
        if was_off and len(self._names()) > 1:
            self._move_back(self._device)
        reach = self.reach()
        self._heard_s = {device: self._heard_s.get(device, now_s) for device in reach.absent}
        for device, heard_s in self._heard_s.items():
            if now_s - heard_s > LOST_AFTER_S and self._place_of(device) <= self._place_of(self._device):
                self._move_back(device)
        self._met_ms = now_ms if reach.is_decisive else max(self._met_ms, note.met_ms if note else 0)
        if not note or abs(now_ms - note.on_ms) > NOTE_EVERY_MS:
            self._notes.put("", _Note(now_ms, self._met_ms))

    def _head(self, names: dict[str, str]) -> str:
        """Of equals, one with a messenger is likely to stay on."""
        preferred, with_messenger = self._rows().get(PREFERRED), self._with_messenger()
        return min(names, key=lambda it: (self._place_of(it), it != preferred, names[it] not in with_messenger, it))

    def _move_back(self, device: str) -> None:
        self._replica.put(MODELS, {f"place.{device}": str(max(map(self._place_of, self._names()), default=0) + 1)})

    def _place_of(self, device: str) -> int:
        return int(row) if (row := self._rows().get(f"place.{device}", "")).isdecimal() and len(row) < 16 else 0

    def _names(self) -> dict[str, str]:
        rows = self._rows()
        return {
            device: each.name for each in Roster(self._replica).members() if (device := device_id(each.key)) in rows
        }

    def _rows(self) -> dict[str, str]:
        return self._replica.open(MODELS).table.items()
