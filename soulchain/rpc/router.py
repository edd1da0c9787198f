"""Finds the code behind a call such as "sync.status".

An area is a class that takes the engine. Its public methods take and return plain data, so that they can be called
through the control socket. It is imported and made on first use, and then lives as long as the engine.

The areas stand above the node and some are slow to import, so they are named here and not imported. A test checks
each call in the source against the method that it names.
"""

from pkgutil import resolve_name

from soulchain.base.errors import UserError
from soulchain.sync.core import SyncCore

TURNS_AFTER_CALL = 4

AREAS = {
    "verify": "soulchain.features.verify.service:VerifyService",
    "ignored": "soulchain.features.ignored.service:IgnoredService",
    "history": "soulchain.features.history.service:HistoryService",
    "lineage": "soulchain.features.history.lineage:LineageService",
    "custody": "soulchain.features.devices.service:CustodyService",
    "memory": "soulchain.features.memory.service:MemoryService",
    "graph": "soulchain.features.graph.service:GraphService",
    "archive": "soulchain.features.archives.service:ArchiveService",
    "web": "soulchain.features.phone.service:WebService",
    "doctor": "soulchain.features.doctor.service:DoctorService",
}


class Operations:
    def __init__(self, core: SyncCore, sync: object) -> None:
        self._core = core
        self._areas = {"sync": sync}

    def call(self, operation: str, arguments: dict[str, object]) -> object:
        area, _, name = operation.partition(".")
        if area in AREAS and area not in self._areas:
            self._areas[area] = resolve_name(AREAS[area])(self._core)
        if name.startswith("_") or not (method := getattr(self._areas.get(area), name, None)):
            raise UserError(f'The running node is an older release that has no "{name}". Restart it.')
        result = method(**arguments)
        # What the call changed is first in line, so a few turns put it into the folder before we answer.
        for _ in range(TURNS_AFTER_CALL if self._core.has_unsent else 0):
            self._core.work()
        return result
