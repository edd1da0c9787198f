"""Finds the code behind a call such as "sync.status".

An area is a class that takes the engine. Its public methods take and return plain data, so that they can be called
through the control socket. It is imported and made on first use, and then lives as long as the engine.

The areas stand above the node and some are slow to import, so they are named here and not imported. A test checks
each call in the source against the method that it names.
"""

from pkgutil import resolve_name

from soulchain.errors import UserError
from soulchain.node.engine import Engine

TURNS_AFTER_CALL = 4

AREAS = {
    "verify": "soulchain.verify.service:VerifyService",
    "ignored": "soulchain.node.ignored:IgnoredService",
    "history": "soulchain.history.service:HistoryService",
    "lineage": "soulchain.history.lineage:LineageService",
    "custody": "soulchain.custody.service:CustodyService",
    "memory": "soulchain.memory.service:MemoryService",
    "graph": "soulchain.graph.service:GraphService",
    "archive": "soulchain.archive.service:ArchiveService",
    "web": "soulchain.web.service:WebService",
    "doctor": "soulchain.serving.doctor:DoctorService",
}


class Operations:
    def __init__(self, engine: Engine, sync: object) -> None:
        self._engine = engine
        self._areas = {"sync": sync}

    def call(self, operation: str, arguments: dict[str, object]) -> object:
        area, _, name = operation.partition(".")
        if area in AREAS and area not in self._areas:
            self._areas[area] = resolve_name(AREAS[area])(self._engine)
        if name.startswith("_") or not (method := getattr(self._areas.get(area), name, None)):
            raise UserError(f'The running node is an older release that has no "{name}". Restart it.')
        result = method(**arguments)
        # What the call changed is first in line, so a few turns put it into the folder before we answer.
        for _ in range(TURNS_AFTER_CALL if self._engine.has_unsent else 0):
            self._engine.work()
        return result
