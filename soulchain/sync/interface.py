"""What a device and a keeper have in common, which is all that a running node needs of either."""

from typing import Protocol

from soulchain.base.events import Event
from soulchain.base.signals import Signal
from soulchain.sync.mounts import Mounts
from soulchain.sync.peers import Peers
from soulchain.sync.store.database import Database
from soulchain.sync.store.local_state import LocalState
from soulchain_protocol.keys import Access


class Names(Protocol):
    def name_of(self, device: str) -> str: ...

    def set_own_name(self, name: str) -> None: ...


class Core(Protocol):
    """It has no thread, socket or timer. Its driver feeds it bytes, and calls `work` when `next_due_s` comes."""

    access: Access
    database: Database
    local_state: LocalState
    mounts: Mounts
    peers: Peers
    events: Signal[Event]
    roster_changes: int
    """Goes up whenever another device's addresses may have changed."""

    @property
    def roster(self) -> Names: ...

    @property
    def next_due_s(self) -> float: ...

    @property
    def is_settled(self) -> bool:
        """Whether nothing is left to do without a peer or the user."""

    @property
    def has_unsent(self) -> bool: ...

    @property
    def pending(self) -> int:
        """How many changes it has yet to receive, read or write."""

    def work(self) -> None:
        """Take one short turn at whatever is due."""

    def emit(self, event: Event) -> None: ...

    def close(self) -> None: ...
