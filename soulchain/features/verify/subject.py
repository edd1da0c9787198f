"""What the checks share.

A check only reads, and so never goes through `RecordStore`, which drops what it finds damaged. It is a generator that
pauses often, and a running node may change anything during a pause. A finding's repair is run before the next pause.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from soulchain.base.world import World
from soulchain.features.verify.api import Area, Fault, Verdict
from soulchain.sync.core import SyncCore
from soulchain.sync.store.database import Database, Row
from soulchain.sync.store.local_state import LocalState
from soulchain_protocol.keys import SoulKeys

Repair = Callable[[SyncCore], object]


@dataclass(frozen=True)
class Defect:
    fault: Fault
    repair: Repair | None


Check = Iterator[Defect | None]


def finding(area: Area, path: str, message: str, repair: Repair | None = None) -> Defect:
    return Defect(Fault(area, path, message), repair)


@dataclass
class Subject:
    """A store under examination, and what has been learnt about it so far."""

    database: Database
    keys: SoulKeys
    world: World
    is_node_running: bool = False
    """Whether others are waiting for the thread on which the checks run."""
    unsound_parts: set[bytes] = field(default_factory=set)
    unsound_seqs: set[int] = field(default_factory=set)
    has_unsound_local_state: bool = False
    notices: list[str] = field(default_factory=list)
    records: int = 0
    parts: int = 0
    files: int = 0
    pending: int = 0

    def __post_init__(self) -> None:
        self.local_state = LocalState(self.database, self.keys.local_secret, self.world)

    def rows(self, table: str, columns: str) -> Iterator[Row]:
        """The rows that a table has now, each with its rowid in front. Each is read only when it is asked for."""
        rowid, last = -(1 << 63), self.database.one(f"SELECT max(rowid) FROM {table}")
        query = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? AND rowid <= ? ORDER BY rowid LIMIT 1"
        while found := self.database.run(query, rowid, last):
            if found[0][0] <= rowid:
                raise self.database.damaged(f"the rows of {table} are out of order")
            rowid = found[0][0]
            yield found[0]

    def is_marked(self, name: str, tag: bytes) -> bool:
        return bool(self.database.one("SELECT 1 FROM marks WHERE (name, tag) = (?, ?)", name, tag))

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def verdict(self, faults: list[Fault]) -> Verdict:
        return Verdict(faults, [], self.notices, self.records, self.parts, self.files, self.pending)
