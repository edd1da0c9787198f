"""Where and when the owner can be reached, as a table that syncs (protocol/TABLES.md, "Conversation").

A messenger says nothing of its user's zone, and a server's own is UTC. So the zone is that of the last keyboard, or
else of any device that has one.
"""

from contextlib import suppress
from datetime import datetime

from soulchain.base.errors import UserError
from soulchain.base.hours import OwnerHours, zone_of
from soulchain.base.jobs import Job, Sleep
from soulchain.base.times import time_of
from soulchain.features.companion.api import MODELS
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.settings import Settings
from soulchain.system.zones import local_zone

OWNER = "/owner"
CHECK_S = 60.0


class Whereabouts:
    def __init__(self, replica: Replica) -> None:
        self._replica, self._settings = replica, Settings(replica)

    @property
    def hours(self) -> OwnerHours:
        zones = (self._settings.get("timezone"), self._get("zone"), self._get("system-zone"))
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
        if zone_of(zone):
            self._put("zone", zone)

    def offer_zone(self) -> Job[None]:
        """Once the soul has a companion, which may run on a server and hear only through a messenger."""
        while (zone := local_zone()) and not self._get("system-zone"):
            if self._replica.open(MODELS).table.items():
                with suppress(UserError):  # a full store
                    self._put("system-zone", zone)
            yield Sleep(CHECK_S)

    def note_late_delivery(self) -> None:
        self._put("late", str(self._replica.world.clock_ms()))

    def _get(self, key: str) -> str:
        return self._replica.open(OWNER).table.get(key) or ""

    def _put(self, key: str, value: str) -> None:
        self._replica.put(OWNER, {key: value})
