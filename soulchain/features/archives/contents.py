"""Taking an archive's members apart into what a soul has a place for, and putting them together again.

`assemble` undoes `take_apart`. What has no place of its own stays in `rest`, under the member's name. A user may edit
those files, or forget parts of them, so `assemble` relies on no field being there.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import Any

from soulchain.features.archives.entries import CORE_LAYER, CUSTOM_PREFIX, ArchiveEntry, local_time, time_of
from soulchain.features.archives.members import (
    CORE,
    CUSTOM_LAYERS,
    FORMAT_VERSION,
    GRAPH,
    LAYERS,
    MANIFEST,
    SOUL,
    TRUST_CHAIN,
    Fields,
    Members,
    ShapeError,
    as_list,
    as_object,
    dump,
    load_list,
    load_object,
    respelled,
    whole,
)
from soulchain.features.graph.api import Entity, Graph, Relation

CORE_TEXTS = ("persona", "human")

_OF_ONE_EXPORT = ("exported", "encrypted")


@dataclass(frozen=True)
class Contents:
    entries: list[ArchiveEntry]
    graph: Graph
    """Without observations, which an archive holds as entries."""
    rest: Members


def identity_of(members: Members) -> Fields:
    return as_object(load_object(members, SOUL).get("identity", {}), f'"identity" in {SOUL}')


def take_apart(members: Members) -> Contents:
    """Raises `ShapeError`."""
    if not isinstance(identity_of(members).get("name"), str):
        raise ShapeError(SOUL, "gives the soul no name")
    soul, core, custom, _ = (load_object(members, name) for name in (SOUL, CORE, CUSTOM_LAYERS, TRUST_CHAIN))
    manifest = {key: value for key, value in load_object(members, MANIFEST).items() if key not in _OF_ONE_EXPORT}
    remains: Fields = {MANIFEST: manifest, SOUL: soul, CORE: core, CUSTOM_LAYERS: custom}
    entries = _take_core(core, soul)
    for layer, name in LAYERS.items():
        remains[name] = load_list(members, name)
        entries += _take_entries(remains[name], layer, name)
    for layer, items in custom.items():
        where = f'"{layer}" in {CUSTOM_LAYERS}'
        entries += _take_entries(as_list(items or [], where), CUSTOM_PREFIX + layer, where)
    rest = {name: dump(remains[name]) if name in remains else respelled(name, each) for name, each in members.items()}
    entities, edges = _graph_parts(load_object(members, GRAPH))
    for number, edge in enumerate(edges, 1):
        if not _relation(edge):
            raise ShapeError(f"Edge {number} in {GRAPH}", "lacks its source, relation or target")
    relations = dict.fromkeys(filter(None, (_relation(edge) for edge in edges if not edge.get("valid_to"))))
    graph = Graph([Entity(whole(name), _type(kind)) for name, kind in entities.items()], list(relations))
    return Contents(entries, graph, rest)


def assemble(contents: Contents, identity: Fields, now: datetime) -> Members:
    """`identity` holds a name and a DID, for a soul that has none."""
    rest = contents.rest
    soul, core, custom = (load_object(rest, name) for name in (SOUL, CORE, CUSTOM_LAYERS))
    soul["identity"] = identity = _filled(identity_of(rest) or identity, {"name": identity["name"]})
    layers = defaultdict[str, list[Fields]](list)
    for entry in sorted(contents.entries, key=lambda entry: inf if entry.place is None else entry.place):
        layers[entry.layer].append(entry.fields)
    _put_core({fields.get("id", ""): fields["content"] for fields in layers.pop(CORE_LAYER, [])}, core, soul)
    built: Fields = {name: layers.pop(layer, []) + load_list(rest, name) for layer, name in LAYERS.items()}
    for layer, entries in layers.items():
        name = layer.removeprefix(CUSTOM_PREFIX)
        custom[name] = entries + as_list(custom.get(name) or [], f'"{name}" in {CUSTOM_LAYERS}')
    built |= {SOUL: soul, CORE: core, CUSTOM_LAYERS: custom, GRAPH: _put_graph(contents.graph, rest)}
    if TRUST_CHAIN in rest:  # a DID holds the soul's name, so forgetting the name takes it
        built[TRUST_CHAIN] = _filled(load_object(rest, TRUST_CHAIN), {"did": identity.get("did", "")})
    manifest = {"format_version": FORMAT_VERSION, "soul_id": identity.get("did", ""), "soul_name": identity["name"]}
    built[MANIFEST] = _filled(load_object(rest, MANIFEST), manifest) | {"exported": local_time(now)}
    return rest | {name: dump(value) for name, value in built.items() if value or name in rest}


def _filled(fields: Fields, defaults: Fields) -> Fields:
    return fields | {key: value for key, value in defaults.items() if key not in fields}


def _take_entries(items: list[Any], layer: str, where: str) -> list[ArchiveEntry]:
    """Only entries with no text stay in `items`."""
    for number, item in enumerate(items, 1):
        if not (isinstance(item, dict) and isinstance(item.get("content"), str)):
            raise ShapeError(f"Entry {number} of {where}", 'has no text as its "content"')
        if (created := item.get("created_at")) is not None and not time_of(created):
            raise ShapeError(f"Entry {number} of {where}", f"was created at {created!r:.40}, which is not an ISO time")
    entries = [ArchiveEntry(layer, item, place) for place, item in enumerate(items) if item["content"].strip()]
    items[:] = [item for item in items if not item["content"].strip()]
    return entries


def _core_copies(core: Fields, soul: Fields) -> list[Fields]:
    """An archive holds its core memory twice, and the first counts."""
    return [core, soul["core_memory"]] if isinstance(soul.get("core_memory"), dict) else [core]


def _take_core(core: Fields, soul: Fields) -> list[ArchiveEntry]:
    """A null stays wherever a text was taken."""
    entries, copies = [], _core_copies(core, soul)
    for key in CORE_TEXTS:
        text = next((copy[key] for copy in copies if key in copy), None)
        if isinstance(text, str) and text.strip():
            entries.append(ArchiveEntry(CORE_LAYER, {"id": key, "content": text}))
            for copy in copies:
                copy.update({key: None} if copy.get(key) == text else {})
    return entries


def _put_core(texts: Fields, core: Fields, soul: Fields) -> None:
    for key in CORE_TEXTS:
        gaps = [copy for copy in _core_copies(core, soul) if copy.get(key, "") is None]
        for copy in gaps or ([core] if key in texts else []):
            copy[key] = texts.get(key, "")


def _graph_parts(fields: Fields) -> tuple[Fields, list[Any]]:
    entities = as_object(fields.get("entities", {}), f'"entities" in {GRAPH}')
    return entities, as_list(fields.get("edges", []), f'"edges" in {GRAPH}')


def _put_graph(graph: Graph, rest: Members) -> Fields:
    """The soul's graph says what there is. The imported one adds each edge's other fields, and edges that had ended."""
    fields = load_object(rest, GRAPH)
    types, edges = _graph_parts(fields)
    entities = {it.name: types[it.name] if _has_type(it, types) else it.type for it in graph.entities}
    current, names = set(graph.relations), entities.keys()
    deleted = types.keys() - names
    kept = [
        edge
        for edge in edges
        if (relation := _relation(edge))
        and (deleted.isdisjoint((relation.source, relation.target)) if edge.get("valid_to") else relation in current)
    ]
    listed = {_relation(edge) for edge in kept if not edge.get("valid_to")}
    kept += [
        {"source": it.source, "target": it.target, "relation": it.type} for it in graph.relations if it not in listed
    ]
    return fields | {key: value for key, value in (("entities", entities), ("edges", kept)) if value or key in fields}


def _has_type(entity: Entity, types: Fields) -> bool:
    return entity.name in types and _type(types[entity.name]) == entity.type


def _type(value: object) -> str:
    return whole(value) if isinstance(value, str) else "unknown"


def _relation(edge: object) -> Relation | None:
    match edge:
        case {"source": str(source), "relation": str(kind), "target": str(target)}:
            return Relation(whole(source), whole(kind), whole(target))
    return None
