"""What is still to be done in the conversation, as a table that syncs (protocol/TABLES.md, "Conversation").

A message is answered only while it has a row here. So one whose answer was forgotten is not answered again, and a
program that can only write files can neither speak as the owner nor approve a tool.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from soulchain.sync.replica import rows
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

    def next_order(self) -> int:
        return max(self._replica.world.clock_ms(), self._replica.open(AGENDA).time_ms + 1)

    def items(self, duty: Duty) -> list[Item]:
        """Oldest first."""
        found = rows.decoded(self._replica.open(AGENDA), Item).values()
        return sorted((item for item in found if item.duty == duty), key=lambda item: (item.order, item.entry))

    def find(self, duty: Duty, entry: str) -> Item | None:
        return next((item for item in self.items(duty) if item.entry == entry), None)

    def change(self, add: Iterable[Item] = (), remove: Iterable[Item] = ()) -> None:
        removed: dict[str, str | None] = {item.key: None for item in remove}
        self._replica.put(AGENDA, removed | {item.key: rows.encoded(item) for item in add})
