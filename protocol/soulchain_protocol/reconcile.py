"""Finding the difference between two sets of record ids (SPEC.md, "Reconciliation").

The sides take turns to compare fingerprints of ever smaller ranges, as in Negentropy. Ids are hashes and so evenly
spread, which lets a range be simply a hexadecimal prefix. Nothing is remembered about a peer between connections, so
restores, clones and damage all heal alike.
"""

from bisect import bisect_left
from collections.abc import Iterable
from hashlib import sha256
from typing import Protocol

from msgspec import Struct

from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import FAN_OUT, FINGERPRINT_BYTES, Listing, Reconcile, Split

LISTING_IDS_MAX = 32
TURN_BYTES = 32 << 10

_ID_BITS = 256


class IdSet:
    """Record ids. Changing them is cheap, because they are put in order only when a range is asked for."""

    def __init__(self, ids: Iterable[bytes] = ()) -> None:
        self._numbers = {int.from_bytes(record_id) for record_id in ids}
        self._ordered: list[int] | None = None

    def __len__(self) -> int:
        return len(self._numbers)

    def __contains__(self, record_id: bytes) -> bool:
        return int.from_bytes(record_id) in self._numbers

    def add(self, record_id: bytes) -> None:
        if (number := int.from_bytes(record_id)) not in self._numbers:
            self._numbers.add(number)
            if self._ordered is not None:
                self._ordered.append(number)

    def discard(self, record_id: bytes) -> None:
        self._numbers.discard(int.from_bytes(record_id))
        self._ordered = None

    def snapshot(self) -> "Ranges":
        if self._ordered is None:
            self._ordered = list(self._numbers)
        self._ordered.sort()  # linear where only the tail is new
        return Ranges(self._ordered)


class Ranges(Struct, frozen=True):
    """An id set by prefix. It holds until the set changes."""

    ordered: list[int]

    def fingerprint(self, prefix: str) -> bytes:
        numbers = self._within(prefix)
        total = sum(numbers) % (1 << _ID_BITS)
        return sha256(total.to_bytes(32) + len(numbers).to_bytes(8)).digest()[:FINGERPRINT_BYTES]

    def ids(self, prefix: str) -> list[bytes]:
        return [number.to_bytes(32) for number in self._within(prefix)]

    def describe(self, prefix: str) -> Split | Listing:
        if len(self._within(prefix)) <= LISTING_IDS_MAX:
            return Listing(prefix, self.ids(prefix))
        return Split(prefix, b"".join(self.fingerprint(inner) for inner in _inside(prefix)))

    def _within(self, prefix: str) -> list[int]:
        first, shift = int(prefix or "0", 16), _ID_BITS - 4 * len(prefix)
        return self.ordered[bisect_left(self.ordered, first << shift) : bisect_left(self.ordered, (first + 1) << shift)]


class Turn(Struct, frozen=True):
    """What the peer's turn showed, and our answer unless that was the last."""

    they_lack: set[bytes]
    we_lack: list[bytes]
    answer: Reconcile | None


class Reconcilable(Protocol):
    def __contains__(self, record_id: bytes) -> bool: ...

    def snapshot(self) -> Ranges: ...


class Reconciler:
    def __init__(self, ids: Reconcilable) -> None:
        self._ids = ids
        self._open_to_peer = {""}  # the ranges that it may still describe
        self._differing: list[str] = []
        self._was_silent = False
        self.is_done = False

    def begin(self) -> Reconcile:
        self._open_to_peer.clear()
        return Reconcile([self._describe(self._ids.snapshot(), "")])

    def take(self, theirs: Reconcile) -> Turn:
        if self.is_done:
            raise PeerError("it went on reconciling after the end")
        ours, they_lack, we_lack = self._ids.snapshot(), set[bytes](), list[bytes]()
        for described in theirs.ranges:
            # So the size of our own set bounds the work and the memory, whatever the peer says.
            if described.prefix not in self._open_to_peer:
                raise PeerError("it described a range twice, or one that is not inside a split")
            self._open_to_peer.remove(described.prefix)
            if isinstance(described, Listing):
                they_lack |= set(ours.ids(described.prefix)).difference(described.ids)
                we_lack += [record_id for record_id in described.ids if record_id not in self._ids]
                continue
            for n, inner in enumerate(_inside(described.prefix)):
                if not described.fingerprints.startswith(ours.fingerprint(inner), n * FINGERPRINT_BYTES):
                    self._differing.append(inner)
        answer = self._answer(ours)
        # Two empty turns in a row end it, and both sides see both of them.
        self.is_done = not theirs.ranges and not answer.ranges
        if self.is_done:
            self._open_to_peer.clear()
        is_last = self.is_done and self._was_silent
        self._was_silent = not answer.ranges
        return Turn(they_lack, we_lack, None if is_last else answer)

    def _answer(self, ours: Ranges) -> Reconcile:
        """Deepest ranges first, so that records flow early and even a short-lived connection makes progress."""
        ranges, size = list[Split | Listing](), 0
        while self._differing and size < TURN_BYTES:
            ranges.append(described := self._describe(ours, self._differing.pop()))
            size += 16 + (32 * len(described.ids) if isinstance(described, Listing) else len(described.fingerprints))
        return Reconcile(ranges)

    def _describe(self, ours: Ranges, prefix: str) -> Split | Listing:
        if isinstance(described := ours.describe(prefix), Split):
            self._open_to_peer.update(_inside(prefix))
        return described


def _inside(prefix: str) -> list[str]:
    return [f"{prefix}{digit:x}" for digit in range(FAN_OUT)]
