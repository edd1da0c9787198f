"""Which of a container's children stay where they are, and the ids and positions of the others.

A slot's id is the digest of its key, with a number behind it for the second and later of equal keys. Outside packs the
numbers in use have no gaps, so a copy of the file that has no history arrives at the same ids.

A position is a list of triples (step, device, index). A device that adds behind its own slot only raises the index, so
what two devices append while apart stands as two unbroken runs. The index rises with the time of the save, so the same
holds for two saves that one device makes from one version.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rapidfuzz.distance import Levenshtein

from soulchain_crdt.tree.packs import Span
from soulchain_crdt.tree.pieces import DIGEST_LENGTH
from soulchain_crdt.tree.rows import Position
from soulchain_crdt.tree.view import Child, Slot

_TRIPLE = 3
_ONE_OF_A_KIND = re.compile(r'"[^"]*[0-9]{4}')  # a date or an id, unlike a bare number
_EXPECTED_MOVES = 16  # lets the diff try a narrow band first
_INDEXES_PER_MS = 32  # as many as fit in a position


class Ids:
    """Hands out the ids of one container's new children."""

    def __init__(self, used: Iterable[str] = ()) -> None:
        self.used = set(used)
        self._repeats: dict[str, int] = {}  # by key, the least number that may be free

    def take(self, key: str) -> str:
        self.used.add(slot_id := self._next(key))
        return slot_id

    def take_unless(self, key: str, occupied: Collection[str]) -> str | None:
        """None if the next id is `occupied`. That is then left for `take` after `rewind`."""
        if (slot_id := self._next(key)) in occupied:
            self._repeats[key] = self._repeats.get(key, 0) + 1
            return None
        self.used.add(slot_id)
        return slot_id

    def rewind(self) -> None:
        self._repeats.clear()

    def _next(self, key: str) -> str:
        number = self._repeats.get(key, 0)
        while (slot_id := f"{key}{number or ''}") in self.used:
            self._repeats[key] = number = number + 1
        return slot_id


class Rolling:
    """Tells an element that has moved from one that left a log at one end, while its equal came in at the other."""

    def __init__(self, kept: Sequence[Child | None]) -> None:
        self._stayers = [(n, child) for n, child in enumerate(kept) if child]

    def has_come_again(self, slot: Slot, n: int, text: str) -> bool:
        """`slot` is where the element stood that is now number `n`."""
        if not slot.versions or _ONE_OF_A_KIND.search(text):
            return False
        if not self._stayers:
            return True
        (first_n, first), (last_n, last) = self._stayers[0], self._stayers[-1]
        return (slot.position < first.position and n > last_n) or (slot.position > last.last_position and n < first_n)


def align(old: Sequence[Child], keys: Sequence[str | Span]) -> list[Child | None]:
    """For each of the new `keys`, the old child that keeps its place for it. All spans are in both lists, in order."""
    kept: list[Child | None] = []
    rest, run = iter(old), list[str]()
    closes_gaps = not any(isinstance(key, Span) for key in keys)
    for key in (*keys, None):
        if isinstance(key, str):
            run.append(key)
            continue
        slots = []
        while isinstance(child := next(rest, None), Slot):
            slots.append(child)
        if run:
            kept += _align(slots, run, closes_gaps) if slots else [None] * len(run)
            run = []
        if key:
            kept.append(key)
    return kept


def _align(old: list[Slot], keys: list[str], closes_gaps: bool) -> list[Slot | None]:
    wanted = Counter(keys)
    # Leaving out what only one side has makes the lists equal, unless something moved or is repeated.
    stayers = [slot for slot in old if slot.id in wanted or _is_wanted_repeat(slot.id, wanted, closes_gaps)]
    old_keys = [slot.id[:DIGEST_LENGTH] for slot in stayers]
    known = set(old_keys)
    indices = [n for n, key in enumerate(keys) if key in known]
    kept: list[Slot | None] = [None] * len(keys)
    opcodes = Levenshtein.opcodes(old_keys, [keys[n] for n in indices], score_hint=_EXPECTED_MOVES)
    for i, k, size in opcodes.as_matching_blocks():
        for slot, n in zip(stayers[i : i + size], indices[k : k + size], strict=True):
            kept[n] = slot
    return kept


def _is_wanted_repeat(slot_id: str, wanted: Counter[str], closes_gaps: bool) -> bool:
    number, count = slot_id[DIGEST_LENGTH:], wanted[slot_id[:DIGEST_LENGTH]]
    return number.isdigit() and len(number) < DIGEST_LENGTH and count > (int(number) if closes_gaps else 0)


def place(kept: Sequence[Child | None], device: str, time_ms: int = 0) -> dict[int, Position]:
    """A position for each index that keeps no child. A kept one with no room before it is given one too."""
    tag, least = int(device, 16) % (1 << 31), time_ms * _INDEXES_PER_MS
    placed: dict[int, Position] = {}
    left: Position = ()
    waiting: list[int] = []
    for n, child in enumerate(kept):
        if child is None or (waiting and child.position <= left):
            waiting.append(n)
            continue
        if waiting:
            placed.update(zip(waiting, _between(left, child.position, tag, least, len(waiting)), strict=True))
            waiting = []
        left = child.last_position
    placed.update(zip(waiting, _between(left, None, tag, least, len(waiting)), strict=True))
    return placed


def _between(left: Position, right: Position | None, tag: int, least: int, size: int) -> list[Position]:
    starts = [(*left[:-1], max(left[-1] + 1, least))] if left[-2:-1] == (tag,) else []
    starts += [(*left[:depth], left[depth] + 1, tag, least) for depth in range(0, len(left), _TRIPLE)]
    step = right[len(left)] - 1 if right and right[: len(left)] == left and right != left else 0
    below = (*left, step, tag, least)  # always fits
    *prefix, first = next((s for s in starts if right is None or (*s[:-1], s[-1] + size) <= right), below)
    return [(*prefix, index) for index in range(first, first + size)]
