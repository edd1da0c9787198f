"""What a line or a memory is called, and what it says that it was made from (protocol/TABLES.md, "Provenance")."""

import json
import re
from typing import Any, NamedTuple

from soulchain import layout
from soulchain.base.provenance import ID, citations, is_id
from soulchain_crdt import is_graph

_ID_WORD = re.compile(rf"(?<![0-9A-Za-z]){ID.pattern}(?![0-9A-Za-z])")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_SOURCES = re.compile(r"^(?:sources|derived_from)[ \t]*:.*(?:\n[ \t\]-].*)*", re.IGNORECASE | re.MULTILINE)


class DerivedItem(NamedTuple):
    id: str
    """Empty if nothing can cite it."""
    sources: frozenset[str]
    """The item goes with any of these."""


def ids_in(text: str) -> set[str]:
    return set(_ID_WORD.findall(text))


def front_matter(text: str) -> str:
    return found[1] if (found := _FRONT_MATTER.match(text)) else ""


def body_lines(text: str) -> list[str]:
    body = text[found.end() :] if (found := _FRONT_MATTER.match(text)) else text
    return [line for line in body.split("\n") if line.strip()]


def sources_of_memory(path: str, text: str) -> frozenset[str]:
    """Empty for any other file, so that a line which someone adds to a note cannot take the whole note along."""
    lists = _SOURCES.findall(front_matter(text)) if layout.memory_name_of(path) else ()
    return frozenset(ids_in(" ".join(lists)))


def item_of(path: str, line: str) -> DerivedItem:
    """A line with several citations has no source as a whole, since each is of one facet or observation."""
    if not (fields := fields_of(path, line)):
        cited = citations(line)
        return DerivedItem("", frozenset(cited if len(cited) == 1 and line.rstrip().endswith(cited[0]) else ()))
    if is_graph(path):
        named = [value for key, value in fields.items() if key != "observations"]
        return DerivedItem(_id(fields.get("id")), frozenset(ids_in(json.dumps(named))))
    own, sources = _id(fields.get("id")), [*_list(fields.get("sources"))]
    if layout.CONVERSATION_LOG.fullmatch(path):
        grounds = fields.get("grounds")
        sources += [fields.get("reply_to"), *_list(isinstance(grounds, dict) and grounds.get("recalled"))]
        own = _id(fields.get("reply_to")) if fields.get("role") == "transcript" else own  # it is the message's words
    return DerivedItem(own, frozenset(filter(None, map(_id, [own, *sources]))))


def bare_entities(graph: str) -> dict[str, str]:
    """The lines of those with no observation and no relation, each with its name."""
    lines = {line: fields_of(".jsonl", line) for line in graph.split("\n")}
    related = {str(fields.get(end)) for fields in lines.values() for end in ("from", "to") if end in fields}
    empty = {line: str(fields.get("name")) for line, fields in lines.items() if fields.get("observations") == []}
    return {line: name for line, name in empty.items() if name not in related}


def fields_of(path: str, line: str) -> dict[str, Any]:
    """Empty unless it is a JSON line."""
    try:
        fields = json.loads(line) if path.endswith(".jsonl") else None
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _id(value: object) -> str:
    return value if isinstance(value, str) and is_id(value) else ""


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
