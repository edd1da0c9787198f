"""What a parser makes of a file: pieces that spell it exactly, and say what in it counts as the same thing."""

import re
from binascii import b2a_base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256

from soulchain_crdt.tree.rows import Form

DIGEST_LENGTH = 8
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_TOKEN = re.compile(r'"[^"\\]*+(?>\\.[^"\\]*+)*+"|"|[^\s"]++')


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
    # Without parsing it, a child's `key` or `other_key`. Empty if it needs none in a pack, and None if it fits in none.
    key_of_child: Callable[[str], str | None] | None = None
    title_of_child: Callable[[str], str] | None = None  # what a child with no id is known by; may be empty
    count: int | None = None  # of a counter, whose text ends in this number
    rank: float = 0
    quiet: bool = False
    sequential: bool = False  # an element with no id: in a new place it may be a new occurrence
    record_key: str | None = None  # of the child that names this piece, if it is of no use in part
    other_key: str | None = None  # by which a pack or an earlier format may have named the slot
    time_ms: int | None = None  # a timestamp in its text that is no part of its sense: the later spelling shows
    unchanged: tuple[int, int] = (0, 0)  # how many of the children that show, first and last, `children` leaves out

    @classmethod
    def leaf(cls, key: str, sense: str, before: str, text: str, close: str = "", form: Form = Form.LEAF) -> "Piece":
        return cls(key, form, sense, before + text + close, before, text, close)

    def parsed(self, child: "Piece | str") -> "Piece":
        if isinstance(child, Piece):
            return child
        assert self.parse_child is not None
        return self.parse_child(child)


def digest(text: str) -> str:
    # JSON escapes can spell lone surrogates.
    return b2a_base64(sha256(text.encode(errors="surrogatepass")).digest()[:6])[:-1].translate(_URL_SAFE).decode()


def squeezed(source: str) -> str:
    """JSON without the space between its tokens."""
    return "".join(_TOKEN.findall(source) if '"' in source else source.split())
