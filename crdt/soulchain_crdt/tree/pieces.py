"""What a parser makes of a file: pieces that spell it exactly, and say what in it counts as the same thing."""

from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

from soulchain_crdt.tree.rows import Form

DIGEST_LENGTH = 8


@dataclass(slots=True)
class Piece:
    """`source` is `before`, `text`, the children as `form` joins them, and `close`."""

    key: str  # pieces with equal keys under one parent are one slot on all devices
    form: Form
    sense: str  # a digest of what it says beyond its key and its children, however that is spelled
    source: str
    before: str
    text: str
    close: str = ""
    children: Sequence["Piece | str"] = ()  # a string is a source that is parsed only if it is new
    parse_child: Callable[[str], "Piece"] | None = None
    count: int | None = None  # of a counter, whose text ends in this number
    rank: float = 0
    quiet: bool = False
    sequential: bool = False  # in a new place it is a new occurrence, not a move
    record_key: str | None = None  # of the child that names this piece, if it is of no use in part
    written_key: str | None = None  # the key with its letter case, by which format 1 named the slot
    time_ms: int | None = None  # a timestamp in its text that is no part of its sense: the later spelling shows

    @classmethod
    def leaf(cls, key: str, sense: str, before: str, text: str, close: str = "", form: Form = Form.LEAF) -> "Piece":
        return cls(key, form, sense, before + text + close, before, text, close)

    def parsed(self, child: "Piece | str") -> "Piece":
        if isinstance(child, Piece):
            return child
        assert self.parse_child is not None
        return self.parse_child(child)

    def facts(self, trail: tuple[str, ...] = ()) -> Iterator[tuple[object, ...]]:
        """What each piece below this one says, and under which keys."""
        for child in map(self.parsed, self.children):
            yield (*trail, child.key, child.form, child.sense)
            yield from child.facts((*trail, child.key))


def digest(text: str) -> str:
    # JSON escapes can spell lone surrogates.
    return urlsafe_b64encode(sha256(text.encode(errors="surrogatepass")).digest()[:6]).decode()
