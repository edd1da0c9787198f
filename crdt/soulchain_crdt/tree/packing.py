"""Which new children go into packs. A row for each of very many small values would cost far more than their text."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from soulchain_crdt.tree.order import Ids
from soulchain_crdt.tree.packs import Span
from soulchain_crdt.tree.pieces import Piece, digest, squeezed
from soulchain_crdt.tree.view import Slot

LOOSE_VALUES_MAX = 10_000  # that one save gives rows of their own
LOOSE_NUMBERS_MAX = 128  # that it adds to one array so
MEMBER_CHARACTERS_MAX = 4096
PACK_CHARACTERS_MIN, PACK_CHARACTERS_MAX = 2048, 8192
_LAST_IDS = "ABCD"  # a pack ends at an id that starts so, and copies that differ a little share most of their packs


@dataclass(slots=True)
class Batch:
    """The members of a pack that is yet to be written."""

    sources: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # empty if they have none


Entry = Piece | str | Span | Slot | Batch  # in a container's new list of children


def count_values(sources: Iterable[str]) -> int:
    """Roughly."""
    return ",".join(sources).count(",") + 1


def batched(
    piece: Piece, new: Sequence[Entry], old: Sequence[Slot], ids: Ids, occupied: Collection[str], rows_written: int
) -> list[Entry]:
    """`new`, with batches in place of what is best packed. Nothing is that an `old` slot shows or has the id of."""
    if piece.key_of_child is None:
        return list(new)
    shown = Counter(slot.source for slot in old)
    small = [entry for entry in new if isinstance(entry, str) and len(entry) <= MEMBER_CHARACTERS_MAX]
    fresh = list((Counter(small) - shown).elements()) if shown else small
    if not fresh:
        return list(new)
    are_numbers = len(fresh) >= LOOSE_NUMBERS_MAX and not any(map(piece.key_of_child, fresh[:LOOSE_NUMBERS_MAX]))
    if not are_numbers and rows_written + count_values(fresh) <= LOOSE_VALUES_MAX:
        return list(new)
    return list(_batches(new, _member_ids(piece, new, old, ids, occupied, len(fresh) <= LOOSE_VALUES_MAX)))


def _member_ids(
    piece: Piece, new: Sequence[Entry], old: Sequence[Slot], ids: Ids, occupied: Collection[str], are_few: bool
) -> Iterator[str | None]:
    """For each entry its id in a pack, which may be empty, or None if it stays out.

    Numbers have ids while they `are_few`, so that those which another device adds too land once.
    """
    assert piece.key_of_child is not None
    shown = Counter(squeezed(slot.source) for slot in old)
    for entry in new:
        if not isinstance(entry, str) or len(entry) > MEMBER_CHARACTERS_MAX:
            yield None
        elif shown and shown[text := squeezed(entry)]:
            shown[text] -= 1
            yield None
        elif (key := piece.key_of_child(entry)) is None or key == piece.record_key:
            yield None
        elif key or are_few:
            yield ids.take_unless(digest(key or piece.parsed(entry).key), occupied)
        else:
            yield ""


def _batches(new: Sequence[Entry], member_ids: Iterable[str | None]) -> Iterator[Entry]:
    batch, size = Batch(), 0
    for entry, member_id in zip(new, member_ids, strict=True):
        is_full = size >= PACK_CHARACTERS_MIN and (
            size >= PACK_CHARACTERS_MAX or not batch.ids or batch.ids[-1][0] in _LAST_IDS
        )
        if size and (is_full or member_id is None or bool(member_id) != bool(batch.ids)):
            yield batch
            batch, size = Batch(), 0
        if member_id is None or not isinstance(entry, str):
            yield entry
            continue
        batch.sources.append(entry)
        size += len(entry)
        if member_id:
            batch.ids.append(member_id)
    if size:
        yield batch
