"""The "graph" area of `operations`. The owner serves one call at a time, so overlapping edits all survive."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.features.graph.file import PATHS, GraphFile
from soulchain.sync.core import SyncCore
from soulchain.sync.files import Files

T = TypeVar("T")


class GraphService:
    def __init__(self, core: SyncCore) -> None:
        self._files = core.files

    def read(self) -> Graph:
        return read_graph(self._files)

    def add_entities(self, items: object) -> list[Entity]:
        return edit_graph(self._files, lambda file: file.add_entities(msgspec.convert(items, list[Entity])))

    def add_relations(self, items: object) -> list[Relation]:
        return edit_graph(self._files, lambda file: file.add_relations(msgspec.convert(items, list[Relation])))

    def add_observations(self, items: list[tuple[str, list[str]]]) -> list[list[str]]:
        return edit_graph(self._files, lambda file: [file.add_observations(*item) for item in items])

    def delete_entities(self, items: list[str]) -> list[str]:
        return edit_graph(self._files, lambda file: file.delete_entities(items))

    def delete_relations(self, items: object) -> list[Relation]:
        return edit_graph(self._files, lambda file: file.delete_relations(msgspec.convert(items, list[Relation])))

    def delete_observations(self, items: list[tuple[str, list[str]]]) -> list[list[str]]:
        return edit_graph(self._files, lambda file: [file.delete_observations(*item) for item in items])


def read_graph(files: Files) -> Graph:
    return GraphFile(files.read(_path(files)) or b"").graph()


def edit_graph(files: Files, edit: Callable[[GraphFile], T]) -> T:
    """If `edit` raises, or changes nothing, nothing is written."""
    results = []

    def change(content: bytes) -> bytes:
        results.append(edit(file := GraphFile(content)))
        return file.render()

    files.edit(_path(files), change)
    return results[0]


def _path(files: Files) -> str:
    return next((path for path in PATHS if files.open(path).document.render()), PATHS[0])
