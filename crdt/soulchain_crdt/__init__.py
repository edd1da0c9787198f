"""Files as Yjs documents that merge (crdt/FORMAT.md). Nothing here does I/O, reads a clock or draws a random number."""

from soulchain_crdt.document import Document
from soulchain_crdt.encoding import MERGE_BYTES_MAX, decode, encode, is_blob
from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.kinds import is_graph
from soulchain_crdt.overwrites import OVERWRITTEN, Overwrite
from soulchain_crdt.redaction import redact
from soulchain_crdt.saves import looks_cut_short, text_of
from soulchain_crdt.seed.axioms import axioms_of, with_axioms_of, with_block_of
from soulchain_crdt.table import Table
from soulchain_crdt.three_way import Merge
from soulchain_crdt.values import BadUpdateError, Blob, Conflict, File, Rival, Stamp

__all__ = [
    "MERGE_BYTES_MAX",
    "OVERWRITTEN",
    "BadUpdateError",
    "Blob",
    "Conflict",
    "Document",
    "File",
    "Merge",
    "Overwrite",
    "Rival",
    "Stamp",
    "Table",
    "UnparsableError",
    "axioms_of",
    "decode",
    "encode",
    "is_blob",
    "is_graph",
    "looks_cut_short",
    "redact",
    "text_of",
    "with_axioms_of",
    "with_block_of",
]
