"""What is still to be done in the conversation, as a table that syncs (protocol/TABLES.md, "Conversation").

A message is answered only while it has a row here. So one whose answer was forgotten is not answered again, and a
program that can only write files can neither speak as the owner nor approve a tool.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from soulchain.sync.replica import rows
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import Replica

AGENDA = "/chat"

Duty = Literal["answer", "approve", "deliver"]


class Item(Struct, frozen=True, omit_defaults=True):
    duty: Duty
    entry: str
    """The message to answer, the approval, or what to deliver. For a message, its ending is delivered."""
    message: str
    path: str
    order: int
    device: str
    channel: str = ""
    is_approved: bool | None = None

    @property
    def key(self) -> str:
        return f"{self.duty}.{self.entry}"


class Agenda:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._version: Version | None = None
        self._items: dict[str, Item] = {}

    def next_order(self) -> int:
        return max(self._replica.world.clock_ms(), self._replica.open(AGENDA).time_ms + 1)

    def items(self, duty: Duty) -> list[Item]:
        """Oldest first."""
        return [item for item in self._current().values() if item.duty == duty]

    def find(self, duty: Duty, entry: str) -> Item | None:
        return self._current().get(f"{duty}.{entry}")

    def change(self, add: Iterable[Item] = (), remove: Iterable[Item] = ()) -> None:
        removed: dict[str, str | None] = {item.key: None for item in remove}
        self._replica.put(AGENDA, removed | {item.key: rows.encoded(item) for item in add})

    def _current(self) -> dict[str, Item]:
        """Each piece of a draft has it looked at, so it is decoded only when it has changed."""
        if (handle := self._replica.open(AGENDA)).version != self._version:
            found = sorted(rows.decoded(handle, Item).values(), key=lambda item: (item.order, item.entry))
            self._version, self._items = dict(handle.version), {item.key: item for item in found}
        return self._items
