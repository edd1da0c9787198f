"""Which kind a path has. This is format: every device must decide alike, for ever."""

from soulchain_crdt.kind import Kind
from soulchain_crdt.text import TextKind


def kind_for(path: str) -> Kind:
    """An empty view for the document at `path`, which is relative and has forward slashes."""
    return TextKind(path)
