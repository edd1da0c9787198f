"""Which of a container's children stay where they are, and the ids and positions of the others.

A slot's id is the digest of its key, with a number behind it for the second and later of equal keys. The numbers in use
have no gaps, so a copy of the file that has no history arrives at the same ids.

A position is a list of triples (step, device, index). A device that adds behind its own slot only raises the index, so
what two devices append while apart stands as two unbroken runs.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from rapidfuzz.distance import Levenshtein

from soulchain_crdt.tree.pieces import DIGEST_LENGTH
from soulchain_crdt.tree.rows import Position
from soulchain_crdt.tree.view import Slot

_TRIPLE = 3
_EXPECTED_MOVES = 16  # lets the diff try a narrow band first


def align(old: Sequence[Slot], keys: list[str]) -> list[Slot | None]:
    """For each of the new `keys`, the old slot that keeps its place for it."""
    wanted = Counter(keys)
    # Leaving out what only one side has makes the lists equal, unless something moved or is repeated.
    stayers = [slot for slot in old if slot.id in wanted or _is_wanted_repeat(slot.id, wanted)]
    old_keys = [slot.id[:DIGEST_LENGTH] for slot in stayers]
    known = set(old_keys)
    indices = [n for n, key in enumerate(keys) if key in known]
    kept: list[Slot | None] = [None] * len(keys)
    opcodes = Levenshtein.opcodes(old_keys, [keys[n] for n in indices], score_hint=_EXPECTED_MOVES)
    for i, k, size in opcodes.as_matching_blocks():
        for slot, n in zip(stayers[i : i + size], indices[k : k + size], strict=True):
            kept[n] = slot
    return kept


def _is_wanted_repeat(slot_id: str, wanted: Counter[str]) -> bool:
    number = slot_id[DIGEST_LENGTH:]
    return number.isdigit() and len(number) < DIGEST_LENGTH and int(number) < wanted[slot_id[:DIGEST_LENGTH]]


def ids_for(key: str) -> Iterator[str]:
    yield key
    yield from (f"{key}{n}" for n in count(1))


def place(kept: list[Slot | None], device: str) -> dict[int, Position]:
    """A position for each index that keeps no slot. A kept slot with no room before it is given one too."""
    tag = int(device, 16) % (1 << 31)
    placed: dict[int, Position] = {}
    left: Position = ()
    waiting: list[int] = []
    for n, slot in enumerate(kept):
        if slot is None or (waiting and slot.position <= left):
            waiting.append(n)
            continue
        if waiting:
            placed.update(zip(waiting, _between(left, slot.position, tag, len(waiting)), strict=True))
            waiting = []
        left = slot.position
    placed.update(zip(waiting, _between(left, None, tag, len(waiting)), strict=True))
    return placed


def _between(left: Position, right: Position | None, tag: int, size: int) -> list[Position]:
    starts = [(*left[:-1], left[-1] + 1)] if left[-2:-1] == (tag,) else []
    starts += [(*left[:depth], left[depth] + 1, tag, 0) for depth in range(0, len(left), _TRIPLE)]
    step = right[len(left)] - 1 if right and right[: len(left)] == left else 0
    below = (*left, step, tag, 0)  # always fits
    *prefix, first = next((s for s in starts if right is None or (*s[:-1], s[-1] + size) <= right), below)
    return [(*prefix, index) for index in range(first, first + size)]
