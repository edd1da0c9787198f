"""Editing the graph's file. No edit pauses, so overlapping ones all survive."""

from collections.abc import Callable
from typing import TypeVar

from soulchain.base.soul_paths import join
from soulchain.features.graph import api
from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.features.graph.file import GraphFile
from soulchain.layout import GRAPH_PATHS
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files

T = TypeVar("T")


class GraphService:
    def __init__(self, files: Files) -> None:
        self._files = files

    def routes(self) -> list[Route]:
        return [
            route(api.ReadGraph).to(self.read),
            route(api.FindNamesakes).to(self.namesakes),
            route(api.AddEntities).to(self.add_entities),
            route(api.AddRelations).to(self.add_relations),
            route(api.AddObservations).to(self.add_observations),
            route(api.ReplaceObservation).to(self.replace_observation),
            route(api.DeleteEntities).to(self.delete_entities),
            route(api.DeleteRelations).to(self.delete_relations),
            route(api.DeleteObservations).to(self.delete_observations),
        ]

    def read(self, folder: str) -> Graph:
        return read_graph(self._files, folder)

    def namesakes(self, folder: str, names: list[str]) -> list[str]:
        return self.read(folder).remarks_on(names)

    def add_entities(self, folder: str, items: list[Entity]) -> list[Entity]:
        return edit_graph(self._files, folder, lambda file: file.add_entities(items))

    def add_relations(self, folder: str, items: list[Relation]) -> list[Relation]:
        return edit_graph(self._files, folder, lambda file: file.add_relations(items))

    def add_observations(self, folder: str, items: list[tuple[str, list[str]]]) -> list[list[str]]:
        return edit_graph(self._files, folder, lambda file: [file.add_observations(*item) for item in items])

    def replace_observation(self, folder: str, entity: str, old: str, new: str) -> None:
        edit_graph(self._files, folder, lambda file: file.replace_observation(entity, old, new))

    def delete_entities(self, folder: str, items: list[str]) -> list[str]:
        return edit_graph(self._files, folder, lambda file: file.delete_entities(items))

    def delete_relations(self, folder: str, items: list[Relation]) -> list[Relation]:
        return edit_graph(self._files, folder, lambda file: file.delete_relations(items))

    def delete_observations(self, folder: str, items: list[tuple[str, list[str]]]) -> list[list[str]]:
        return edit_graph(self._files, folder, lambda file: [file.delete_observations(*item) for item in items])


def read_graph(files: Files, folder: str) -> Graph:
    return GraphFile(files.read(_path(files, folder)) or b"").graph()


def edit_graph(files: Files, folder: str, edit: Callable[[GraphFile], T]) -> T:
    """If `edit` raises, or changes nothing, nothing is written."""
    results = []

    def change(content: bytes) -> bytes:
        results.append(edit(file := GraphFile(content)))
        return file.render()

    files.edit(_path(files, folder), change)
    return results[0]


def _path(files: Files, folder: str) -> str:
    paths = [join(folder, path) for path in GRAPH_PATHS]
    return next((path for path in paths if files.open(path).document.render()), paths[0])
