"""Work under way, as a table that syncs (protocol/TABLES.md). It holds no text of the soul.

So a run outlives a message, a kill and a change of thinker. And a program that can only write files orders none.
"""

from typing import Literal, TypeVar

from msgspec import Struct

from soulchain.features.drift.api import EvalMethod
from soulchain.features.drift.ledger import Marks
from soulchain.sync.replica import rows
from soulchain.sync.replica.replica import Replica

T = TypeVar("T")

DESK = "/eval"
_ORDER, _SEEN = "order", "seen"


class EvalOrder(Struct, frozen=True):
    """What the owner has asked of the device that thinks."""

    id: str
    work: Literal["draft", "run"]
    failure: str = ""


class Sitting(Struct, frozen=True):
    """A run that is not over."""

    id: str
    """It changes with the model and the character, since answers from before and after a change must not mix."""
    grades: dict[str, Marks]


class Desk:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @property
    def order(self) -> EvalOrder | None:
        return self._row(_ORDER, EvalOrder)

    @property
    def seen(self) -> set[int] | None:
        """A checksum for each line of the character and the axioms, as they were when the suite last followed them."""
        return self._row(_SEEN, set[int])

    def sitting(self, method: EvalMethod) -> Sitting | None:
        return self._row(method, Sitting)

    def put_order(self, order: EvalOrder | None) -> None:
        self._put(_ORDER, order)

    def put_sitting(self, method: EvalMethod, sitting: Sitting | None) -> None:
        self._put(method, sitting)

    def put_seen(self, checksums: set[int]) -> None:
        self._put(_SEEN, sorted(checksums))

    def _row(self, key: str, shape: type[T]) -> T | None:
        return rows.decoded(self._replica.open(DESK), shape).get(key)

    def _put(self, key: str, row: object) -> None:
        self._replica.put(DESK, {key: rows.encoded(row) if row else None})
