"""What a session needs of the place where records are kept. None of it takes a key, so a keeper has it too."""

from collections.abc import Collection, Sequence
from typing import Protocol

from soulchain_protocol.reconcile import IdSet
from soulchain_protocol.records import Position, Record


class Archive(Protocol):
    @property
    def ids(self) -> IdSet:
        """The live records: all that no checkpoint covers."""

    def in_sending_order(self, ids: Collection[bytes]) -> list[tuple[bytes, bool]]:
        """Those of `ids` that are live, most needed first, each with whether it has parts."""

    def record(self, record_id: bytes) -> Record | None:
        """A live record."""

    def is_covered(self, tag: bytes, position: Position) -> bool: ...

    def certificate(self, author: bytes) -> bytes | None: ...

    def part(self, part_hash: bytes) -> bytes | None: ...

    def has_part(self, part_hash: bytes) -> bool: ...

    def add_part(self, part_hash: bytes, sealed: bytes) -> None: ...

    def add(self, records: Sequence[Record], certificates: Collection[bytes]) -> list[Record]:
        """Make verified records durable, with every part added before. Returns those that are new and live."""
