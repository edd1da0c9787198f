"""Entities and relations, and the requests that read and edit them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from soulchain.rpc.request import Request

# Mermaid reads markup even inside quotes, so all but plain punctuation is written as a character code.
_NOT_PLAIN = re.compile(r"[^\w .,'!?/-]")


@dataclass(frozen=True)
class Entity:
    name: str
    type: str
    observations: list[str] = field(default_factory=list)

    def mentions(self, query: str) -> bool:
        query = query.lower()
        return any(query in text.lower() for text in (self.name, self.type, *self.observations))


@dataclass(frozen=True)
class Relation:
    """Reads as a sentence: Ada owns Puffin. Its ends need not be entities."""

    source: str
    type: str
    target: str


@dataclass(frozen=True)
class Graph:
    entities: list[Entity]
    relations: list[Relation]

    def search(self, query: str) -> "Graph":
        """The entities that hold this text in any case, and the relations that touch them."""
        return self._around([entity for entity in self.entities if entity.mentions(query)])

    def select(self, names: Collection[str]) -> "Graph":
        """The entities with exactly these names, and the relations that touch them."""
        wanted = {names} if isinstance(names, str) else set(names)
        return self._around([entity for entity in self.entities if entity.name in wanted])

    def spellings(self) -> dict[str, list[str]]:
        """The names of entities and of the ends of relations, grouped if they differ only in case or spacing."""
        ends = (end for relation in self.relations for end in (relation.source, relation.target))
        groups: dict[str, list[str]] = {}
        for name in dict.fromkeys([*(entity.name for entity in self.entities), *ends]):
            groups.setdefault(_plain(name), []).append(name)
        return groups

    def spelled(self, name: str) -> str:
        """The name as the graph has it."""
        known = self.spellings().get(_plain(name), [name])
        return name if name in known else known[0]

    def remarks_on(self, names: Iterable[str]) -> list[str]:
        """A sentence for each name that the graph also writes in another way."""
        groups = self.spellings()
        return [
            f"The graph has {other!r}, which is another name than {name!r}. If they are the same, use {other!r}."
            for name in dict.fromkeys(names)
            for other in groups.get(_plain(name), [])[:1]
            if other != name
        ]

    def mermaid(self) -> str:
        labels = {end: end for relation in self.relations for end in (relation.source, relation.target)}
        labels |= {each.name: f"{each.name}, {each.type}" if each.type else each.name for each in self.entities}
        ids = {name: f"n{number}" for number, name in enumerate(labels, 1)}
        nodes = [f"    {ids[name]}[{_quoted(label)}]" for name, label in labels.items()]
        edges = [f"    {ids[each.source]} -->|{_quoted(each.type)}| {ids[each.target]}" for each in self.relations]
        return "\n".join(["flowchart LR", *nodes, *edges])

    def _around(self, entities: list[Entity]) -> "Graph":
        names = {entity.name for entity in entities}
        return Graph(entities, [each for each in self.relations if each.source in names or each.target in names])


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _quoted(label: str) -> str:
    escaped = _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", label)
    return f'"{escaped or " "}"'


class ReadGraph(Request[Graph]):
    folder: str


class FindNamesakes(Request[list[str]]):
    folder: str
    names: list[str]


class AddEntities(Request[list[Entity]]):
    folder: str
    items: list[Entity]


class AddRelations(Request[list[Relation]]):
    folder: str
    items: list[Relation]


class AddObservations(Request[list[list[str]]]):
    folder: str
    items: list[tuple[str, list[str]]]


class ReplaceObservation(Request[None]):
    """One change, so that no device ever shows both or neither."""

    folder: str
    entity: str
    old: str
    new: str


class DeleteEntities(Request[list[str]]):
    folder: str
    items: list[str]


class DeleteRelations(Request[list[Relation]]):
    folder: str
    items: list[Relation]


class DeleteObservations(Request[list[list[str]]]):
    folder: str
    items: list[tuple[str, list[str]]]
