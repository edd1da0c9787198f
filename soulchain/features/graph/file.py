"""The graph's file: one JSON object on each line.

An edit rewrites only the lines that it concerns, and in those only the list of observations. All else stays byte for
byte, understood or not. What an edit adds and returns is what the MCP memory server's would.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from soulchain.base.errors import UserError
from soulchain.features.graph.api import Entity, Graph, Relation

_MEMBER = re.compile(r'\s*[{,]\s*("(?>[^"\\]|\\.)*+")\s*:\s*')
_DECODER = json.JSONDecoder()
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass
class _Line:
    source: bytes
    item: Entity | Relation | None


class GraphFile:
    def __init__(self, content: bytes) -> None:
        if b"\0" in content:
            raise UserError("The graph's file is not UTF-8 text. Save it as UTF-8, or restore an earlier version.")
        self._before = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
        body = content.removeprefix(self._before).rstrip(b"\r\n")
        self._after = content[len(self._before) + len(body) :]
        self._newline = b"\r\n" if 0 < content.count(b"\r\n") == content.count(b"\n") else b"\n"
        self._lines = [_Line(source, _parse(source)) for source in body.split(self._newline)] if body else []

    def render(self) -> bytes:
        return self._before + self._newline.join(line.source for line in self._lines) + self._after

    def graph(self) -> Graph:
        items = [line.item for line in self._lines]
        return Graph(
            [item for item in items if isinstance(item, Entity)], [item for item in items if isinstance(item, Relation)]
        )

    def add_entities(self, entities: list[Entity]) -> list[Entity]:
        taken = {entity.name for entity in self.graph().entities}
        new = [entity for entity in entities if entity.name not in taken]
        end = max((number for number, line in enumerate(self._lines, 1) if isinstance(line.item, Entity)), default=0)
        self._lines[end:end] = map(_line_of, new)
        return new

    def add_relations(self, relations: list[Relation]) -> list[Relation]:
        taken = set(self.graph().relations)
        new = [relation for relation in relations if relation not in taken]
        self._lines += map(_line_of, new)
        return new

    def add_observations(self, name: str, observations: list[str]) -> list[str]:
        if not (found := self._find(name)):
            raise UserError(f"Entity with name {name} not found")  # agents know the memory server's words
        line, entity = found
        taken = set(entity.observations)
        if new := [text for text in observations if text not in taken]:
            line.source = _with_observations(line.source, lambda old: [*old, *new])
            line.item = replace(entity, observations=entity.observations + new)
        return new

    def delete_entities(self, names: Collection[str]) -> list[str]:
        """Their relations go too. Returns the names that were there, if only as the end of a relation."""
        doomed = set(names)
        present = {name for line in self._lines for name in _names_in(line.item)}
        self._lines = [line for line in self._lines if doomed.isdisjoint(_names_in(line.item))]
        return [name for name in names if name in present]

    def delete_relations(self, relations: Collection[Relation]) -> list[Relation]:
        doomed = set(relations)
        deleted = [relation for relation in self.graph().relations if relation in doomed]
        self._lines = [line for line in self._lines if not (isinstance(line.item, Relation) and line.item in doomed)]
        return deleted

    def delete_observations(self, name: str, observations: Collection[str]) -> list[str]:
        if not (found := self._find(name)):
            return []
        (line, entity), doomed = found, set(observations)
        if deleted := [text for text in entity.observations if text in doomed]:
            line.source = _with_observations(
                line.source, lambda old: [it for it in old if not (isinstance(it, str) and _whole(it) in doomed)]
            )
            line.item = _parse(line.source)
        return deleted

    def _find(self, name: str) -> tuple[_Line, Entity] | None:
        entities = ((line, line.item) for line in self._lines if isinstance(line.item, Entity))
        return next(((line, entity) for line, entity in entities if entity.name == name), None)


def _parse(source: bytes) -> Entity | Relation | None:
    try:
        fields = json.loads(source.decode())
    except (ValueError, RecursionError):
        return None
    match fields:
        case {"type": "relation", "from": str(start), "relationType": str(kind), "to": str(end)}:
            return Relation(_whole(start), _whole(kind), _whole(end))
        case {"type": "entity", "name": str(name)}:
            kind, observations = fields.get("entityType") or "", fields.get("observations") or []
            if isinstance(kind, str) and isinstance(observations, list):
                return Entity(_whole(name), _whole(kind), [_whole(it) for it in observations if isinstance(it, str)])
    return None


def _line_of(item: Entity | Relation) -> _Line:
    fields: dict[str, object]
    if isinstance(item, Entity):
        fields = {"type": "entity", "name": item.name, "entityType": item.type, "observations": item.observations}
    else:
        fields = {"type": "relation", "from": item.source, "to": item.target, "relationType": item.type}
    return _Line(_compact(fields).encode(errors="backslashreplace"), item)


def _with_observations(source: bytes, change: Callable[[list[object]], list[object]]) -> bytes:
    """Splices the list into an entity's line. Of repeated fields the last counts, as in JavaScript."""
    line, offset, found = source.decode(), 0, None
    while member := _MEMBER.match(line, offset):
        value, offset = _DECODER.raw_decode(line, member.end())
        if json.loads(member[1]) == "observations":
            found = line[: member.end()], value or [], line[offset:]
    before, old, after = found or (f'{line[:offset]},"observations":', [], line[offset:])
    return (before + _compact(change(old)) + after).encode(errors="backslashreplace")


def _whole(text: str) -> str:
    """JavaScript can cut an emoji in half, and the half cannot be encoded."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _names_in(item: Entity | Relation | None) -> tuple[str, ...]:
    if isinstance(item, Relation):
        return item.source, item.target
    return (item.name,) if item else ()
