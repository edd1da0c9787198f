"""Where and when the owner can be reached, as a table that syncs (protocol/TABLES.md, "Conversation").

A messenger says nothing of its user's zone, and a server's own is UTC. So the zone is that of the last keyboard.
"""

from datetime import datetime

from soulchain.base.hours import OwnerHours, local_zone, zone_of
from soulchain.base.times import time_of
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.settings import Settings

OWNER = "/owner"


class Whereabouts:
    def __init__(self, replica: Replica) -> None:
        self._replica, self._settings = replica, Settings(replica)

    @property
    def hours(self) -> OwnerHours:
        zones = (self._settings.get("timezone"), self._get("zone"))
        return OwnerHours(next(filter(zone_of, zones), "") or local_zone(), self._settings.get("quiet-hours"))

    @property
    def channel(self) -> str:
        """The messenger that the owner last wrote through."""
        return self._get("channel")

    @property
    def late_delivery(self) -> datetime | None:
        """When an impulse last reached its messenger long after it was written."""
        return time_of(int(row)) if (row := self._get("late")).isdecimal() and len(row) < 15 else None

    def hear(self, channel: str, zone: str) -> None:
        if channel:
            self._put("channel", channel)
        if zone := zone if zone_of(zone) else self._get("zone") or local_zone():
            self._put("zone", zone)

    def note_late_delivery(self) -> None:
        self._put("late", str(self._replica.world.clock_ms()))

    def _get(self, key: str) -> str:
        return self._replica.open(OWNER).table.get(key) or ""

    def _put(self, key: str, value: str) -> None:
        self._replica.put(OWNER, {key: value})
