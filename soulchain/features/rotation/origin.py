"""The table in which a soul names those that it succeeds (SPEC.md, "Rotation")."""

from collections.abc import Mapping

from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import Replica
from soulchain.sync.skipping.stubs import SkippedDocument
from soulchain.sync.store.records import RecordStore
from soulchain.sync.store_switch import ROTATIONS, predecessor_row
from soulchain_protocol.skipping import stub_of


def write_origin(new: Replica, old_soul_key: bytes, forgotten: Mapping[bytes, bytes]) -> None:
    """`forgotten` has, by their old tags, the ids of the checkpoints whose path is unknown."""
    rows = {f"forgotten.{tag.hex()}": checkpoint.hex() for tag, checkpoint in forgotten.items()}
    new.put(ROTATIONS, rows | {predecessor_row(old_soul_key): str(reach(new.store, {}))})


class Origin:
    def __init__(self, replica: Replica) -> None:
        self._store = replica.store
        self._rows = replica.open(ROTATIONS).table.items()

    def has_all_of(self, old_soul_key: bytes, skipped: Mapping[bytes, SkippedDocument]) -> bool:
        """Whether this soul succeeds that one, and has as many changes here as it began with."""
        began_with = self._rows.get(predecessor_row(old_soul_key), "")
        return began_with.isdecimal() and reach(self._store, skipped) >= int(began_with)

    def forgetting_of(self, old_tag: bytes) -> str | None:
        """The old id, in hex, of the checkpoint by which this document was forgotten."""
        return self._rows.get(f"forgotten.{old_tag.hex()}")


def reach(store: RecordStore, skipped: Mapping[bytes, SkippedDocument]) -> int:
    """How many positions the live records and the stubs hold or cover. No checkpoint makes this fall."""
    total = 0
    for tag in {*store.tags(), *skipped}:
        version = Version()
        for stub in (*map(stub_of, store.of_document(tag)), *(skipped[tag].stubs if tag in skipped else ())):
            for writer, counter in (stub.position, *stub.covers):
                version[writer] = max(counter, version.get(writer, 0))
        total += sum(version.values())
    return total
