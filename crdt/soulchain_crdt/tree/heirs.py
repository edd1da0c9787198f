"""Which element with no id an edited one used to be. It takes over that slot, so that two edits of it are rivals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from soulchain_crdt.tree.packing import Entry
from soulchain_crdt.tree.packs import Span
from soulchain_crdt.tree.pieces import DIGEST_LENGTH, Piece, digest
from soulchain_crdt.tree.view import Slot


def with_heirs(piece: Piece, new: Sequence[Entry], keys: list[str | Span], old: Sequence[Slot]) -> list[str | Span]:
    """`keys`, where an element that came has the key of one that went, if those two alone have one title."""
    if piece.title_of_child is None:
        return keys
    new_keys, old_keys = set(keys), {slot.id[:DIGEST_LENGTH] for slot in old}
    gone, came = defaultdict[str, list[str]](list), defaultdict[str, list[int]](list)
    for slot in old:
        if slot.id[:DIGEST_LENGTH] not in new_keys and not slot.groups and (title := piece.title_of_child(slot.source)):
            gone[title].append(slot.id[:DIGEST_LENGTH])
    for n, entry in enumerate(new) if gone else ():
        if isinstance(entry, Piece) and entry.sequential and keys[n] not in old_keys:
            came[piece.title_of_child(entry.source)].append(n)
    titles = Counter(piece.title_of_child(slot.source) for slot in old) if came.keys() & gone.keys() else Counter()
    heirs = {at[0]: gone[title][0] for title, at in came.items() if len(at) == len(gone[title]) == titles[title] == 1}
    return [heirs.get(n, key) for n, key in enumerate(keys)]


def in_slot(element: Piece, slot_id: str) -> Piece:
    """An element's id says what it holds. Where the id is inherited, its sense must."""
    if not element.sequential or element.sense or element.other_key is None:
        return element
    is_own = slot_id[:DIGEST_LENGTH] in (key := digest(element.key), digest(element.other_key))
    return element if is_own else replace(element, sense=key)
