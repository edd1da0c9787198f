"""A seed's `@KERN` block, apart from the rest of it."""

from soulchain_crdt.encoding import decode, encode
from soulchain_crdt.seed.reading import Entry, read_seed
from soulchain_crdt.seed.syntax import BLOCK, parse

_AXIOMS = "KERN"


def axioms_of(seed: bytes) -> tuple[Entry, ...] | None:
    """None if this is not text."""
    decoded = decode(seed)
    return read_seed(decoded[0]).blocks.get(_AXIOMS, ()) if decoded else None


def with_axioms_of(seed: bytes, other: bytes) -> bytes:
    """`seed`, with the axioms of `other` in place of its own. If either is not text, that is all of `other`."""
    return with_block_of(seed, other, _AXIOMS)


def with_block_of(seed: bytes, other: bytes, name: str) -> bytes:
    """The same, for any block."""
    if not ((ours := decode(seed)) and (theirs := decode(other))):
        return other
    root, other_root = parse(ours[0]), parse(theirs[0])
    blocks = [piece for piece in map(other_root.parsed, other_root.children) if piece.key == BLOCK + name]
    block, sources = "".join(piece.source for piece in blocks), []
    for piece in map(root.parsed, root.children):
        if piece.key != BLOCK + name:
            sources.append(piece.source)
        else:
            sources.append(block)
            block = ""
    return encode(("".join(sources) + block + root.close).removeprefix("\n"), ours[1])
