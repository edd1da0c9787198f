"""An ordered tree of keyed slots that hold verbatim source text: what the graph, json and seed kinds are made of.

A kind supplies a parser that cuts a file into pieces. Everything else is shared. crdt/STRUCTURED.md is the format.
"""

from soulchain_crdt.tree.kind import Step, TreeKind
from soulchain_crdt.tree.pieces import Piece, digest
from soulchain_crdt.tree.rows import NESTING_MAX, Form

__all__ = ["NESTING_MAX", "Form", "Piece", "Step", "TreeKind", "digest"]
