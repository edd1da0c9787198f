"""The Yjs updates that a document accepts (FORMAT.md, "Rows"): plain text put into one root, and deletions.

pycrdt trusts its input. Deep nesting ends the process, a change inside a surrogate pair corrupts the text, and an
update that builds on a missing one leaves a gap in the state. So every update is walked here first.
"""

from itertools import compress

from soulchain_crdt.values import BadUpdateError

ROOT = "rows"
CLIENT_MAX = 2**53 - 1
CLOCK_MAX = 2**32 - 1
_NUMBER_BYTES_MAX = 8

_DELETED, _STRING = 1, 4
_HAS_LEFT, _HAS_RIGHT = 0x80, 0x40
_IS_LOW_SURROGATE = bytes(0xDC <= high_byte <= 0xDF for high_byte in range(256))

Id = int


def _id(client: int, clock: int) -> Id:
    """A clock counts UTF-16 code units."""
    return client << 64 | clock


class Gate:
    """Knows which clocks a document holds, and admits only updates that follow on from them."""

    def __init__(self) -> None:
        self._ends: dict[int, int] = {}  # by client, the first clock that is not held
        self._low_surrogates = set[Id]()

    def admit(self, data: bytes) -> None:
        """Raise `BadUpdateError`, or count the update as held."""
        update = _Update(data, self._ends)
        if not (self._low_surrogates.isdisjoint(update.cuts) and update.low_surrogates.isdisjoint(update.cuts)):
            raise BadUpdateError("the update splits a character")
        self._check_order(update)
        self._ends.update(update.ends)
        self._low_surrogates |= update.low_surrogates

    def _check_order(self, update: "_Update") -> None:
        """The items must fit in one after another, each behind its neighbours and its client's earlier items."""
        waits = {client: needs[::-1] for client, needs in update.needs.items()}
        for first in waits:
            stack = {first: CLOCK_MAX}  # each client waits for the next to get past a clock
            while stack:
                client, goal = next(reversed(stack.items()))
                if not waits[client] or waits[client][-1][0] > goal:
                    del stack[client]
                    continue
                _, other, clock = waits[client][-1]
                is_blocked = bool(waits.get(other)) and waits[other][-1][0] <= clock
                if clock >= update.ends.get(other, 0) or (is_blocked and other in stack):
                    raise BadUpdateError("the update builds on one that is missing")
                if is_blocked:
                    stack[other] = clock
                else:
                    waits[client].pop()


class _Update:
    """One update in the first Yjs encoding, read against the clocks that are `held`."""

    def __init__(self, data: bytes, held: dict[int, int]) -> None:
        self._data, self._offset, self._held = data, 0, held
        self.ends: dict[int, int] = {}
        self.needs: dict[int, list[tuple[int, int, int]]] = {}  # by client: an item's clock, and a neighbour not held
        self.cuts: list[Id] = []  # clocks before which the text is divided
        self.low_surrogates = set[Id]()
        for _ in range(self._number()):
            self._read_items()
        for _ in range(self._number()):
            self._read_deletions()
        if self._offset != len(data):
            raise BadUpdateError("bytes follow the end of the update")

    def _read_items(self) -> None:
        count, client, clock = self._number(), self._number(CLIENT_MAX), self._number()
        held = self._held.get(client, 0)
        if client in self.ends or not count:
            raise BadUpdateError("the update lists a client twice, or with no items")
        if clock > held:
            raise BadUpdateError("the update builds on one that is missing")
        self.cuts.append(_id(client, held))
        for _ in range(count):
            clock += self._read_item(client, clock)
        if clock > CLOCK_MAX:
            raise BadUpdateError("the update's clock overflows")
        self.ends[client] = max(clock, held)

    def _read_item(self, client: int, clock: int) -> int:
        """Returns the item's length."""
        (info,) = self._take(1)
        content = info & ~(_HAS_LEFT | _HAS_RIGHT)
        if content not in (_DELETED, _STRING):
            raise BadUpdateError(f"the update holds Yjs content of type {content}, where only plain text belongs")
        for side in (_HAS_LEFT, _HAS_RIGHT):
            if info & side:
                other, at = self._number(CLIENT_MAX), self._number()
                self.cuts.append(_id(other, at + (side == _HAS_LEFT)))
                if at >= (clock if other == client else self._held.get(other, 0)):
                    self.needs.setdefault(client, []).append((clock, other, at))
        if info == content and (self._number() != 1 or self._string() != ROOT):
            raise BadUpdateError(f'the update writes outside the root "{ROOT}"')
        length = self._number() if content == _DELETED else self._measure(self._string(), client, clock)
        if not length:
            raise BadUpdateError("the update holds an empty item")
        if content == _DELETED:
            self.cuts += [_id(client, clock), _id(client, clock + length)]
        return length

    def _measure(self, text: str, client: int, clock: int) -> int:
        if text.isascii():
            return len(text)
        marks, first = text.encode("utf-16-le")[1::2].translate(_IS_LOW_SURROGATE), _id(client, clock)
        if len(marks) > len(text):
            self.low_surrogates.update(map(first.__add__, compress(range(len(marks)), marks)))
        return len(marks)

    def _read_deletions(self) -> None:
        client = self._number(CLIENT_MAX)
        for _ in range(self._number()):
            clock, length = self._number(), self._number()
            if not length or clock + length > self.ends.get(client, self._held.get(client, 0)):
                raise BadUpdateError("the update deletes nothing, or text that is missing")
            self.cuts += [_id(client, clock), _id(client, clock + length)]

    def _number(self, most: int = CLOCK_MAX) -> int:
        value = shift = 0
        for byte in self._data[self._offset : self._offset + _NUMBER_BYTES_MAX]:
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                if value > most or (shift > 7 and not byte):
                    break
                self._offset += shift // 7
                return value
        raise BadUpdateError(f"the update has a bad number, or ends early, at byte {self._offset}")

    def _take(self, size: int) -> bytes:
        self._offset += size
        if self._offset > len(self._data):
            raise BadUpdateError("the update ends early")
        return self._data[self._offset - size : self._offset]

    def _string(self) -> str:
        try:
            return self._take(self._number()).decode()
        except UnicodeDecodeError:
            raise BadUpdateError("the update holds text that is not UTF-8") from None
