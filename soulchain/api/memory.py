"""Remembering and recalling."""

from soulchain.api.handle import Handle


class MemoryMethods(Handle):
    pass
