"""What importing and exporting return. `--json` prints the same fields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Imported:
    name: str
    memories: int
    """Memory files that were written."""
    graph_items: int
    """Entities, relations and observations that were added."""
    files: int
    """Other members that were written."""
    withheld: int
    """Items that an earlier import brought, and that have been changed or deleted here since. They stay as they are."""
    left_out: list[str]
    """Members that must not sync, such as the private key."""


@dataclass(frozen=True)
class Exported:
    name: str
    memories: int
    is_encrypted: bool
