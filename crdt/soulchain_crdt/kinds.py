"""Which kind a path has. This is format: every device must decide alike, for ever."""

from soulchain_crdt.graph import GraphKind
from soulchain_crdt.kind import Kind
from soulchain_crdt.text import TextKind

_GRAPH_NAMES = ("knowledge-graph.jsonl", "memory.jsonl")


def kind_for(path: str) -> Kind:
    """An empty view for the document at `path`, which is relative and has forward slashes."""
    name = path.rpartition("/")[2]
    if name in _GRAPH_NAMES:
        return GraphKind(path)
    return TextKind(path)
