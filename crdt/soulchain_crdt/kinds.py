"""Which kind a path has. This is format: every device must decide alike, for ever."""

from soulchain_crdt.graph import GraphKind
from soulchain_crdt.json import JsonKind
from soulchain_crdt.kind import Kind
from soulchain_crdt.seed import SeedKind
from soulchain_crdt.text import TextKind

_GRAPH_NAMES = ("knowledge-graph.jsonl", "memory.jsonl")
_JSON_NAMES = (".soul-impulse-state", ".soul-impulse-log", ".soul-state-tick")


def is_graph(path: str) -> bool:
    return path.rpartition("/")[2] in _GRAPH_NAMES


def kind_of(path: str) -> type[Kind]:
    """`path` is relative, and has forward slashes."""
    name = path.rpartition("/")[2]
    if name in _GRAPH_NAMES:
        return GraphKind
    if name.endswith(".json") or name in _JSON_NAMES:
        return JsonKind
    return SeedKind if name == "SEED.md" else TextKind


def kind_for(path: str) -> Kind:
    """An empty view for the document at `path`."""
    return kind_of(path)(path)
