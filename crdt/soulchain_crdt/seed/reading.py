"""What a seed says, for code that shows or checks it."""

from dataclasses import dataclass

from soulchain_crdt.seed.syntax import BLOCK, HEADER, KEYED, parse
from soulchain_crdt.tree import Form, Piece


@dataclass(frozen=True)
class Entry:
    """A `key:value` facet, a sub-block with its entries, or any other line or facet as a value with no key."""

    key: str | None
    value: str
    entries: tuple["Entry", ...] = ()


@dataclass(frozen=True)
class Seed:
    """Names are the English ones (`born`, `condensed`, `BONDS`), whichever the file uses."""

    header: dict[str, str]  # the version is under "SEED"
    blocks: dict[str, tuple[Entry, ...]]  # by name, without the "@"


def read_seed(text: str) -> Seed:
    """The header and blocks of a seed in either dialect. Takes any text, and leaves out what stands between blocks."""
    root, seed = parse(text), Seed({}, {})
    for piece in map(root.parsed, root.children):
        if piece.key == HEADER:
            for field in map(piece.parsed, piece.children):
                value = field.text[len("#SEED") :] if field.key == KEYED + "SEED" else _value(field)
                seed.header[field.key.removeprefix(KEYED)] = value.strip()
        elif piece.key.startswith(BLOCK):
            name = piece.key.removeprefix(BLOCK)
            seed.blocks[name] = seed.blocks.get(name, ()) + _entries(piece)
    return seed


def _entries(block: Piece) -> tuple[Entry, ...]:
    return tuple(map(_entry, map(block.parsed, block.children)))


def _entry(piece: Piece) -> Entry:
    if not piece.key.startswith(KEYED):
        return Entry(None, piece.text)
    key = (piece.other_key or piece.key).removeprefix(KEYED)
    return Entry(key, _value(piece)) if piece.form is Form.LEAF else Entry(key, "", _entries(piece))


def _value(piece: Piece) -> str:
    return piece.text.partition(":")[2].strip()
