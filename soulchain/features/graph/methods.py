"""The knowledge graph (docs/agents.md). Each edit happens whole or not at all, and returns what it changed."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.features.graph.file import PATHS, GraphFile
from soulchain.features.history.methods import HistoryMethods

_Observations = tuple[str, list[str]]


class GraphMethods(HistoryMethods):
    def graph(self, at: str | datetime | None = None) -> Graph:
        """The whole graph, now or as it was at a time."""
        if at is None:
            return self._call(Graph, "graph.read")
        versions = (self.read_at(path, at) for path in PATHS)
        return GraphFile(next((content for content in versions if content is not None), b"")).graph()

    def add_entities(self, entities: Iterable[Entity]) -> list[Entity]:
        """One whose name is taken is left out, with its observations."""
        return self._call(list[Entity], "graph.add_entities", items=_checked(entities, Entity))

    def add_relations(self, relations: Iterable[Relation]) -> list[Relation]:
        return self._call(list[Relation], "graph.add_relations", items=_checked(relations, Relation))

    def add_observations(self, observations: Iterable[tuple[str, list[str]]]) -> list[list[str]]:
        """Takes pairs of an entity's name and its observations. The entities must exist."""
        return self._call(list[list[str]], "graph.add_observations", items=_checked(observations, _Observations))

    def delete_entities(self, names: Iterable[str]) -> list[str]:
        """Their relations go too."""
        return self._call(list[str], "graph.delete_entities", items=_checked(names, str))

    def delete_relations(self, relations: Iterable[Relation]) -> list[Relation]:
        return self._call(list[Relation], "graph.delete_relations", items=_checked(relations, Relation))

    def delete_observations(self, observations: Iterable[tuple[str, list[str]]]) -> list[list[str]]:
        return self._call(list[list[str]], "graph.delete_observations", items=_checked(observations, _Observations))


def _checked(items: Iterable[object], kind: object) -> object:
    """As plain data. A value of the wrong type would make a line that other programs cannot load."""
    if isinstance(items, str):
        raise UserError(f"Give a list, such as [{items!r}].")
    try:
        packed = msgspec.msgpack.encode(list(items))
        return msgspec.to_builtins(msgspec.msgpack.decode(packed, type=list[kind]))  # type: ignore[valid-type]
    except (msgspec.ValidationError, TypeError, UnicodeEncodeError) as error:
        raise UserError(f"The graph holds only Unicode text, in its own shapes ({error}). Check the values.") from None
