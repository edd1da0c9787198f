"""History, snapshots and forgetting."""

from soulchain.api.handle import Handle


class HistoryMethods(Handle):
    pass
