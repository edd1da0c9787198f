"""The knowledge graph (docs/guides/agents.md). Each edit happens whole or not at all, and returns what it changed."""

import warnings
from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.times import as_text
from soulchain.features.graph import api
from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.features.graph.file import GraphFile
from soulchain.features.history.api import ReadAt
from soulchain.layout import GRAPH_PATHS
from soulchain.rpc.caller import Caller

T = TypeVar("T")


class GraphMethods(Caller):
    def graph(self, at: str | datetime | None = None) -> Graph:
        """The whole graph, now or as it was at a time."""
        if at is None:
            return self._ask(api.ReadGraph(self._one_folder))
        versions = (self._ask(ReadAt(self._resolve(path), as_text(at), None)) for path in GRAPH_PATHS)
        return GraphFile(next((content for content in versions if content is not None), b"")).graph()

    def namesakes(self, names: Iterable[str]) -> list[str]:
        """A sentence for each name that the graph has in another case or spacing, and so takes for another."""
        return self._ask(api.FindNamesakes(self._one_folder, _listed(names)))

    def add_entities(self, entities: Iterable[Entity]) -> list[Entity]:
        """One whose name is taken is left out, with its observations. One that has a namesake gives a warning."""
        added = self._ask(api.AddEntities(self._one_folder, _listed(entities)))
        for remark in self.namesakes(entity.name for entity in added) if added else ():
            warnings.warn(remark, stacklevel=2)
        return added

    def add_relations(self, relations: Iterable[Relation]) -> list[Relation]:
        return self._ask(api.AddRelations(self._one_folder, _listed(relations)))

    def add_observations(self, observations: Iterable[tuple[str, list[str]]]) -> list[list[str]]:
        """Takes pairs of an entity's name and its observations. The entities must exist."""
        return self._ask(api.AddObservations(self._one_folder, _listed(observations)))

    def delete_entities(self, names: Iterable[str]) -> list[str]:
        """Their relations go too."""
        return self._ask(api.DeleteEntities(self._one_folder, _listed(names)))

    def delete_relations(self, relations: Iterable[Relation]) -> list[Relation]:
        return self._ask(api.DeleteRelations(self._one_folder, _listed(relations)))

    def delete_observations(self, observations: Iterable[tuple[str, list[str]]]) -> list[list[str]]:
        return self._ask(api.DeleteObservations(self._one_folder, _listed(observations)))


def _listed(items: Iterable[T]) -> list[T]:
    if isinstance(items, str):
        raise UserError(f"Give a list, such as [{items!r}].")
    return list(items)
