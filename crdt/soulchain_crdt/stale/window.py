"""Where two versions of a long file differ, so that only that part need be cut into tokens."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from soulchain_crdt.json import JsonKind
from soulchain_crdt.kinds import kind_of
from soulchain_crdt.stale.tokens import tokens_of

LONG_CHARACTERS = 256 << 10
BLOCK_CHARACTERS = 16 << 10
_COUNTS_MAX = 4096

_counts = OrderedDict[tuple[type, int], int]()  # of tokens, by the kind and the hash of a block; no text is kept


class Window(NamedTuple):
    """Whole lines of each version. What comes before them is equal, and so is what follows."""

    tokens_before: int
    older: str
    newer: str


def is_long(path: str, text: str) -> bool:
    """JSON never is, since its tokens may span lines."""
    return len(text) >= LONG_CHARACTERS and kind_of(path) is not JsonKind


def window(path: str, older: str, newer: str) -> Window | None:
    """None unless both are long. Its margins let a hunk slide."""
    if not is_long(path, older) or not is_long(path, newer):
        return None
    start = tokens = last_size = last_tokens = 0
    for block in _blocks(older):
        if not newer.startswith(block, start) or not block.endswith("\n"):
            break
        last_size, last_tokens = len(block), _count(path, block)
        start, tokens = start + last_size, tokens + last_tokens
    start, tokens = start - last_size, tokens - last_tokens
    end, shift = len(older), len(newer) - len(older)
    while (at := end - BLOCK_CHARACTERS) > max(start, start - shift) and newer.startswith(older[at:end], at + shift):
        end = at
    end = older.find("\n", end + BLOCK_CHARACTERS) + 1 or len(older)
    return Window(tokens, older[start:end], newer[start : end + shift])


def count_tokens(path: str, text: str) -> int:
    """Of a long text."""
    return sum(_count(path, block) for block in _blocks(text))


def _blocks(text: str) -> Iterator[str]:
    """The content decides at which line a block ends, so that an edit leaves most later blocks as they were."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + BLOCK_CHARACTERS) + 1
        while end and end - start < 4 * BLOCK_CHARACTERS:
            after = text.find("\n", end) + 1
            if (after - end) % 16 == 0:
                break
            end = after
        yield text[start : end or None]
        start = end or len(text)


def _count(path: str, block: str) -> int:
    key = kind_of(path), hash(block)
    count = _counts.pop(key, None)
    _counts[key] = count = len(tokens_of(path, block)) if count is None else count
    if len(_counts) > _COUNTS_MAX:
        _counts.popitem(last=False)
    return count
