"""The graph's file: one JSON object on each line.

An edit rewrites only the lines that it concerns, and in those only the list of observations. All else stays byte for
byte, understood or not. What an edit adds and returns is what the MCP memory server's would.
"""

import json
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from soulchain.base.errors import UserError
from soulchain.base.text import decoded
from soulchain.features.graph.api import Entity, Graph, Relation

_MEMBER = re.compile(r'\s*[{,]\s*("(?>[^"\\]|\\.)*+")\s*:\s*')
_ENTITY_FIELDS = {"type", "name", "entityType", "observations"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WIDE_ENCODINGS = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}
_DECODER = json.JSONDecoder()
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass
class _Line:
    source: bytes
    item: Entity | Relation | None


class GraphFile:
    def __init__(self, content: bytes) -> None:
        self._wide_encoding = _WIDE_ENCODINGS.get(content[:2])
        if (b"\0" in content or (self._wide_encoding and content[2:])) and not decoded(content):
            raise UserError("The graph's file is not text. Save it as UTF-8, or restore an earlier version.")
        if self._wide_encoding:
            content = content.decode(self._wide_encoding).encode()
        self._is_utf_8 = content.isascii() or content.decode(errors="replace").encode() == content
        self._before = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
        body = content.removeprefix(self._before).rstrip(b"\r\n")
        self._after = content[len(self._before) + len(body) :]
        self._newline = b"\r\n" if 0 < content.count(b"\r\n") == content.count(b"\n") else b"\n"
        if b"\r" in body and b"\n" not in content:
            self._newline = b"\r"
        self._lines = [_Line(source, _parse(source)) for source in body.split(self._newline)] if body else []

    def render(self) -> bytes:
        content = self._before + self._newline.join(line.source for line in self._lines) + self._after
        return content.decode().encode(self._wide_encoding) if self._wide_encoding else content

    def misunderstood_lines(self) -> list[int]:
        """The JSON objects that `graph` leaves out, or leaves something out of. Merging reports all other lines."""
        objects = ((number, line.item, _load(line.source)) for number, line in enumerate(self._lines, 1))
        return [number for number, item, fields in objects if isinstance(fields, dict) and not _is_whole(item, fields)]

    def graph(self) -> Graph:
        items = [line.item for line in self._lines]
        return Graph(
            [item for item in items if isinstance(item, Entity)], [item for item in items if isinstance(item, Relation)]
        )

    def add_entities(self, entities: list[Entity]) -> list[Entity]:
        taken = {entity.name for entity in self.graph().entities}
        new = [entity for entity in entities if entity.name not in taken]
        end = max((number for number, line in enumerate(self._lines, 1) if isinstance(line.item, Entity)), default=0)
        self._lines[end:end] = (_Line(self._encoded(_text_of(entity)), entity) for entity in new)
        return new

    def add_relations(self, relations: list[Relation]) -> list[Relation]:
        taken = set(self.graph().relations)
        new = [relation for relation in relations if relation not in taken]
        self._lines += (_Line(self._encoded(_text_of(relation)), relation) for relation in new)
        return new

    def add_observations(self, name: str, observations: list[str]) -> list[str]:
        if not (found := self._find(name)):
            refusal = f"Entity with name {name} not found"  # agents know the memory server's words
            raise UserError(". ".join([refusal, *self.graph().remarks_on([name])]))
        line, entity = found
        taken = set(entity.observations)
        if new := [text for text in observations if text not in taken]:
            line.source = self._encoded(_with_observations(line.source, lambda old: [*old, *new]))
            line.item = replace(entity, observations=entity.observations + new)
        return new

    def replace_observation(self, name: str, old: str, new: str) -> None:
        """It keeps its place in the list."""
        if not new.strip():
            raise UserError("A fact cannot be empty. Delete it instead.")
        entities = ((line, line.item) for line in self._lines if isinstance(line.item, Entity))
        if not (lines := [line for line, entity in entities if entity.name == name and old in entity.observations]):
            raise UserError(f"That fact about {name} has been changed or deleted meanwhile. Look at the graph again.")

        def replaced(items: list[object]) -> list[object]:
            changed = [new if isinstance(it, str) and _whole(it) == old else it for it in items]
            return [it for at, it in enumerate(changed) if it != new or at == changed.index(new)]

        for line in lines:
            line.source = self._encoded(_with_observations(line.source, replaced))
            line.item = _parse(line.source)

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
            line.source = self._encoded(
                _with_observations(
                    line.source, lambda old: [it for it in old if not (isinstance(it, str) and _whole(it) in doomed)]
                )
            )
            line.item = _parse(line.source)
        return deleted

    def _encoded(self, line: str) -> bytes:
        """Escapes are right in any encoding, and UTF-8 in a Windows-1252 file would garble the one or the other."""
        if not self._is_utf_8:
            line = _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], line)
        return line.encode(errors="backslashreplace")

    def _find(self, name: str) -> tuple[_Line, Entity] | None:
        entities = ((line, line.item) for line in self._lines if isinstance(line.item, Entity))
        return next(((line, entity) for line, entity in entities if entity.name == name), None)


def _load(source: bytes) -> object:
    try:
        return json.loads(_text(source))
    except (ValueError, RecursionError):
        return None


def _text(source: bytes) -> str:
    try:
        return source.decode()
    except UnicodeDecodeError:
        return decoded(source)


def _is_whole(item: Entity | Relation | None, fields: dict[str, Any]) -> bool:
    if not isinstance(item, Entity):
        return item is not None
    has_misspelled_fields = not fields.keys() >= {"entityType", "observations"} and bool(fields.keys() - _ENTITY_FIELDS)
    return not has_misspelled_fields and len(item.observations) == len(fields.get("observations") or [])


def _parse(source: bytes) -> Entity | Relation | None:
    match _load(source):
        case {"type": "relation", "from": str(start), "relationType": str(kind), "to": str(end)}:
            return Relation(_whole(start), _whole(kind), _whole(end))
        case {"type": "entity", "name": str(name), **rest}:
            what, observations = rest.get("entityType") or "", rest.get("observations") or []
            if isinstance(what, str) and isinstance(observations, list):
                return Entity(_whole(name), _whole(what), [_whole(it) for it in observations if isinstance(it, str)])
    return None


def _text_of(item: Entity | Relation) -> str:
    fields: dict[str, object]
    if isinstance(item, Entity):
        fields = {"type": "entity", "name": item.name, "entityType": item.type, "observations": item.observations}
    else:
        fields = {"type": "relation", "from": item.source, "to": item.target, "relationType": item.type}
    return _compact(fields)


def _with_observations(source: bytes, change: Callable[[list[object]], list[object]]) -> str:
    """Splices the list into an entity's line. Of repeated fields the last counts, as in JavaScript."""
    line, offset, found = _text(source), 0, None
    while member := _MEMBER.match(line, offset):
        value, offset = _DECODER.raw_decode(line, member.end())
        if json.loads(member[1]) == "observations":
            found = line[: member.end()], value or [], line[offset:]
    before, old, after = found or (f'{line[:offset]},"observations":', [], line[offset:])
    return before + _compact(change(old)) + after


def _whole(text: str) -> str:
    """JavaScript can cut an emoji in half, and the half cannot be encoded."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _names_in(item: Entity | Relation | None) -> tuple[str, ...]:
    if isinstance(item, Relation):
        return item.source, item.target
    return (item.name,) if item else ()
