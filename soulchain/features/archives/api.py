"""The requests that import and export an archive's members, in the clear, and their answers."""

from dataclasses import dataclass, field

from soulchain.rpc.request import Request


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
    proposal: str | None = None
    """If the soul has a personality already, the id of the proposal to take the archive's."""


@dataclass(frozen=True)
class Exported:
    name: str
    memories: int
    is_encrypted: bool


@dataclass(frozen=True)
class ExportTrial:
    memories: int = 0
    """How many memory files were tried."""
    psyche_values: int = 0
    altered: list[str] = field(default_factory=list)
    """Those of either kind that did not come back the same."""
    other_files: int = 0
    """The files that no archive holds."""
    obstacle: str = ""
    """Why there was no export."""
    is_skipping: bool = False
    """Whether that is only because this device lacks files."""


class TryExport(Request[ExportTrial]):
    """Export the folder with at most so many of its memories, and read that back. Nothing is written."""

    folder: str
    memories: int


class ImportMembers(Request[Imported]):
    folder: str
    members: dict[str, bytes]
    again: bool


class ExportMembers(Request[tuple[dict[str, bytes], str, int]]):
    """Gives the members, the soul's name and how many memories they hold. `name` is for a soul that has none."""

    folder: str
    name: str
