"""The Yjs updates that a document accepts (FORMAT.md, "Rows"): plain text put into one root, and deletions.

pycrdt trusts its input. Deep nesting ends the process, and other oddities panic halfway through a change. So every
update is walked here first.
"""

from soulchain_crdt.values import BadUpdateError

ROOT = "rows"
CLIENT_MAX = 2**53 - 1
CLOCK_MAX = 2**32 - 1
_NUMBER_BYTES_MAX = 8

_DELETED, _STRING = 1, 4
_HAS_LEFT, _HAS_RIGHT = 0x80, 0x40


def check_update(update: bytes) -> None:
    reader = _Reader(update)
    clients = set[int]()
    for _ in range(reader.number()):
        count, client, clock = reader.number(), reader.number(CLIENT_MAX), reader.number()
        if client in clients or not count:
            raise BadUpdateError("the update lists a client twice, or with no items")
        clients.add(client)
        for _ in range(count):
            clock += _check_item(reader, client, clock)
        if clock > CLOCK_MAX:
            raise BadUpdateError("the update's clock overflows")
    for _ in range(reader.number()):
        reader.number(CLIENT_MAX)
        for _ in range(reader.number()):
            clock = reader.number()
            if not reader.number(CLOCK_MAX - clock):
                raise BadUpdateError("the update deletes an empty range")
    if reader.offset != len(update):
        raise BadUpdateError("bytes follow the end of the update")


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.offset = 0

    def number(self, most: int = CLOCK_MAX) -> int:
        value = shift = 0
        for byte in self._data[self.offset : self.offset + _NUMBER_BYTES_MAX]:
            self.offset += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                if value > most or (shift and not byte):
                    break
                return value
            shift += 7
        raise BadUpdateError(f"the update has a bad number, or ends early, at byte {self.offset}")

    def take(self, size: int) -> bytes:
        self.offset += size
        if self.offset > len(self._data):
            raise BadUpdateError("the update ends early")
        return self._data[self.offset - size : self.offset]

    def string(self) -> str:
        try:
            return self.take(self.number()).decode()
        except UnicodeDecodeError:
            raise BadUpdateError("the update holds text that is not UTF-8") from None


def _check_item(reader: _Reader, client: int, clock: int) -> int:
    """Pass over one item, and return how far it moves the clock."""
    (info,) = reader.take(1)
    content = info & ~(_HAS_LEFT | _HAS_RIGHT)
    if content not in (_DELETED, _STRING):
        raise BadUpdateError(f"the update holds Yjs content of type {content}, where only plain text belongs")
    for side in (_HAS_LEFT, _HAS_RIGHT):
        if info & side:
            other_client, other_clock = reader.number(CLIENT_MAX), reader.number()
            if other_client == client and other_clock >= clock:
                raise BadUpdateError("the update places an item next to a later one of the same client")
    if info == content and (reader.number() != 1 or reader.string() != ROOT):
        raise BadUpdateError(f'the update writes outside the root "{ROOT}"')
    if content == _DELETED:
        length = reader.number()
    else:
        text = reader.string()
        length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
    if not length:
        raise BadUpdateError("the update holds an empty item")
    return length
