"""The knowledge graph."""

from soulchain.api.handle import Handle


class GraphMethods(Handle):
    pass
