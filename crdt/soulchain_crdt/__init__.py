"""Files as Yjs documents that merge (crdt/FORMAT.md). Nothing here does I/O, reads a clock or draws a random number."""

from soulchain_crdt.document import Document
from soulchain_crdt.encoding import MERGE_BYTES_MAX, decode, is_blob
from soulchain_crdt.kinds import is_graph
from soulchain_crdt.redaction import redact
from soulchain_crdt.saves import came_from_older, looks_cut_short
from soulchain_crdt.seed.axioms import axioms_of, with_axioms_of
from soulchain_crdt.table import Table
from soulchain_crdt.values import BadUpdateError, Blob, Conflict, File, Rival, Stamp

__all__ = [
    "MERGE_BYTES_MAX",
    "BadUpdateError",
    "Blob",
    "Conflict",
    "Document",
    "File",
    "Rival",
    "Stamp",
    "Table",
    "axioms_of",
    "came_from_older",
    "decode",
    "is_blob",
    "is_graph",
    "looks_cut_short",
    "redact",
    "with_axioms_of",
]
