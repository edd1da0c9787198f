"""Arrays of numbers that are one value, such as an embedding or a point. Two of them are rivals, and never fuse.

Such a *vector* is kept as a leaf. Nothing in a file tells it from a list, so how it is edited does.
"""

import re
from collections import Counter

from soulchain_crdt.tree.packing import LOOSE_NUMBERS_MAX, LOOSE_VALUES_MAX
from soulchain_crdt.tree.pieces import Piece, digest
from soulchain_crdt.tree.rows import Form
from soulchain_crdt.tree.view import Version

_ARRAY_OF_NUMBERS = re.compile(r'\s*+(?:"(?>[^"\\]|\\.)*+"\s*+:\s*+)?\[([-+.0-9eE,\s]*+)\]\s*+')


def as_kept(piece: Piece, shown: Version | None = None) -> Piece:
    """`piece`, or a leaf for it if it is a vector. `shown` is what it replaces."""
    if not (vector := as_vector(piece)):
        return piece
    new = _numbers(piece.source)
    if shown is None or not (old := _numbers(shown.spell())):
        is_list = shown is not None and shown.row.form is Form.ARRAY
        is_vector = not is_list and (len(new) >= LOOSE_NUMBERS_MAX or any("." in number for number in new))
    elif shown.row.form is Form.LEAF:
        is_vector = not _has_grown(old, new)
    else:
        is_vector = _is_rewritten(old, new)
    return vector if is_vector else piece


def as_vector(piece: Piece) -> Piece | None:
    """The leaf for `piece`, if it could be one."""
    if piece.form is not Form.ARRAY or not 1 < len(piece.children) <= LOOSE_VALUES_MAX:
        return None
    if not (numbers := _numbers(piece.source)):
        return None
    return Piece.leaf(piece.key, digest(",".join(numbers)), piece.before, piece.source[len(piece.before) :])


def _numbers(text: str) -> list[str]:
    """Empty unless `text` is an array of numbers, perhaps with a name."""
    found = _ARRAY_OF_NUMBERS.fullmatch(text)
    return found[1].replace(",", " ").split() if found else []


def _has_grown(old: list[str], new: list[str]) -> bool:
    rest = iter(new)
    return (len(new) > len(old) and all(number in rest for number in old)) or _has_rolled(old, new)


def _has_rolled(old: list[str], new: list[str]) -> bool:
    """Whether numbers have left at one end and come at the other, as in a log of the latest ones."""
    return old != new and any(
        later[: len(earlier) - gone] == earlier[gone:]
        for earlier, later in ((old, new), (new, old))
        for gone in range(1, len(earlier) // 2 + 1)
        if earlier[gone] == later[0] and len(later) > len(earlier) - gone
    )


def _is_rewritten(old: list[str], new: list[str]) -> bool:
    gone, came = (Counter(old) - Counter(new)).total(), (Counter(new) - Counter(old)).total()
    return len(old) > 1 and 2 * min(gone, came) >= len(old) and not _has_rolled(old, new)
