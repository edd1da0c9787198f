"""A keeper's store: bounded by a quota, and holding nothing that a checkpoint has replaced.

A device lets covered records linger as the bases of its files. A keeper has no files, so it erases them at once.
"""

from collections.abc import Collection, Sequence

from soulchain.base.errors import UserError
from soulchain.sync.keeper_reports import Usage
from soulchain.sync.store.database import Database
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.part_table import PART_SIZE
from soulchain.sync.store.records import CHANGED, RecordStore
from soulchain_protocol.keys import Access
from soulchain_protocol.records import PART_BYTES_MAX, Record

DEFAULT_QUOTA_BYTES = 10 * 10**9
QUOTA_BYTES_MIN = 10**6
QUOTA_BYTES_MAX = 10**15
HEADROOM_BYTES = 4 * PART_BYTES_MAX


def check_quota(quota_bytes: int) -> None:
    if not QUOTA_BYTES_MIN <= quota_bytes <= QUOTA_BYTES_MAX:
        raise UserError("A keeper's quota is from 1 MB to 1,000 TB. Choose another.")


class KeeperStore(RecordStore):
    def __init__(self, database: Database, local_state: LocalState, access: Access) -> None:
        super().__init__(database, local_state.world)
        self.access = access
        self._limits = LocalTable(local_state, "limits", int)
        self.quota_bytes = self._limits.get("quota") or DEFAULT_QUOTA_BYTES

    @property
    def used_bytes(self) -> int:
        query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
        return int(self._database.one(query + "pragma_page_size")) + self.parts.bytes_in_files

    def usage(self) -> Usage:
        return Usage(len(self.ids), self.used_bytes, self.quota_bytes)

    def set_quota(self, quota_bytes: int) -> None:
        check_quota(quota_bytes)
        self._limits.put("quota", quota_bytes)
        self.quota_bytes = quota_bytes

    def has_room(self, record: Record, missing_parts: int) -> bool:
        """A part's size is unknown until it has come, so each counts as the largest."""
        needed = len(record.data) + missing_parts * PART_BYTES_MAX
        if (used := self.used_bytes) + needed <= self.quota_bytes:
            return True
        # A checkpoint that forgets can be a little larger than what it replaces, and must get in all the same.
        freed = self._freed_by(record)
        return freed > 0 and used + needed - freed <= max(used, self.quota_bytes + HEADROOM_BYTES)

    def add(self, records: Sequence[Record], certificates: Collection[bytes]) -> list[Record]:
        with self._database.transaction():
            stored = super().add(records, certificates)
            self._database.run("DELETE FROM marks WHERE name = ?", CHANGED)  # no folder will ever catch up
        return stored

    def erase_replaced(self, *, with_unlisted_parts: bool) -> None:
        """Unlisted parts are of transfers that broke off, and may belong to a record that is covered by now."""
        with self._database.transaction():
            self.sweep(keep=())
            if with_unlisted_parts:
                self.erase_covered(())
        self._database.scrub()

    def _freed_by(self, checkpoint: Record) -> int:
        freed, parts = 0, dict[bytes, int]()
        covered = "tag = ? AND writer = ? AND counter <= ?"
        sizes = f"SELECT hash, {PART_SIZE} FROM records JOIN listed_parts USING (seq) JOIN parts USING (hash)"
        for position in checkpoint.envelope.covers.items():
            place = (checkpoint.envelope.tag, *position)
            freed += self._database.one(f"SELECT sum(length(data)) FROM records WHERE {covered}", *place) or 0
            parts.update(self._database.run(f"{sizes} WHERE {covered}", *place))
        kept = set(checkpoint.envelope.parts)
        return freed + sum(size for part, size in parts.items() if part not in kept)
