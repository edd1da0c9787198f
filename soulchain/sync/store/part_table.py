"""Parts at rest. The table says which there are, and a row holds either the part or the size of its file.

SQLite would write a large part twice, a page at a time, so that one lies in a file. The file is durable before its row
is written, and is erased after its row has gone. So a file with no row is a stray, unless it is about to be entered.
"""

from collections.abc import Mapping

from soulchain.base.errors import StoreFullError
from soulchain.base.world import World
from soulchain.sync.store.database import Database

UNENTERED_MAX = 8  # files that share a flush, and so the most that a crash takes from a transfer

PART_SIZE = "iif(typeof(parts.data) = 'integer', parts.data, length(parts.data))"
_IN_FILES = "FROM parts WHERE typeof(data) = 'integer'"


def stored_part(database: Database, part_hash: object) -> bytes | None:
    """As it is stored, and so perhaps damaged."""
    data = database.one("SELECT data FROM parts WHERE hash = ?", part_hash)
    if isinstance(data, int) and isinstance(part_hash, bytes) and database.part_files:
        return database.part_files.read(part_hash)
    return data if isinstance(data, bytes) else None


def absence_of_files(database: Database) -> str:
    """Why no part in a file can be read, if all are away together. That is no damage, since they may come back."""
    absence = database.part_files.absence() if database.part_files else ""
    return absence if absence and database.one(f"SELECT 1 {_IN_FILES} LIMIT 1") else ""


class PartTable:
    def __init__(self, database: Database, world: World) -> None:
        self._database = database
        self._files = database.part_files
        self._world = world
        self._unentered: dict[bytes, int] = {}  # the sizes of files that have no row yet
        self._entered_bytes: int | None = None
        database.on_rollback.append(self._doubt_total)

    @property
    def bytes_in_files(self) -> int:
        if self._entered_bytes is None:
            self._entered_bytes = int(self._database.one(f"SELECT total(data) {_IN_FILES}"))
        return self._entered_bytes + sum(self._unentered.values())

    def __contains__(self, part_hash: bytes) -> bool:
        return part_hash in self._unentered or bool(self._database.one("SELECT 1 FROM parts WHERE hash = ?", part_hash))

    def size(self, part_hash: bytes) -> int:
        query = f"SELECT {PART_SIZE} FROM parts WHERE hash = ?"
        return self._unentered.get(part_hash) or self._database.one(query, part_hash) or 0

    def read(self, part_hash: bytes) -> bytes | None:
        if self._files and part_hash in self._unentered:
            return self._files.read(part_hash)
        if (sealed := stored_part(self._database, part_hash)) is None and part_hash in self:
            self._require_files()  # or else its records would be dropped for good
        return sealed

    def has_room(self, size_bytes: int) -> bool:
        """For content of this size. Too little of it for a file is left to the database."""
        return not self._files or size_bytes < self._files.part_bytes_min or self._files.has_room(size_bytes)

    def add(self, part_hash: bytes, sealed: bytes) -> None:
        """It may be lost until `keep` is called."""
        if not self._files or len(sealed) < self._files.part_bytes_min:
            self._insert({part_hash: sealed})
        elif part_hash not in self:
            self._require_files()  # in a new directory, all the others would pass for lost
            self._files.write(part_hash, sealed)
            self.adopt(part_hash, len(sealed))

    def adopt(self, part_hash: bytes, size_bytes: int) -> None:
        """Likewise, for a sound file that is there already."""
        self._unentered[part_hash] = size_bytes
        if len(self._unentered) >= UNENTERED_MAX:
            self._enter()

    def keep(self) -> None:
        """Have all parts that were added last as long as the open transaction, or else the next, does."""
        if self._unentered:
            with self._database.transaction(is_durable=False):
                self._database.before_commit(self._enter)

    def delete(self, where: str, *values: object) -> None:
        """Their files are erased once that is committed."""
        with self._database.transaction():
            self._enter()
            self._database.run(f"DELETE FROM parts WHERE {where}", *values)
            if self._database.one("SELECT changes()"):
                self.erase_strays()

    def erase_strays(self) -> None:
        """Once the open transaction is committed. A crash or a rollback leaves some too."""
        self._doubt_total()
        self._database.before_commit(self._erase_last)

    def _require_files(self) -> None:
        if absence := absence_of_files(self._database):
            raise StoreFullError(absence)

    def _erase_last(self) -> None:
        self._database.after_commit(self._erase)  # behind all other actions, since it can fail

    def _erase(self) -> None:
        if self._files and (present := self._files.hashes()):
            known = {*self._unentered, *self._database.column(f"SELECT hash {_IN_FILES}")}
            if strays := [part_hash for part_hash in present if part_hash not in known]:
                self._files.erase(strays)

    def _enter(self) -> None:
        if self._files and self._unentered:
            # A flush that has failed must not be tried again: the system may have dropped what it could not write.
            sizes, self._unentered = self._unentered, {}
            self._files.flush(sizes)
            self._insert(sizes)
            if self._entered_bytes is not None:
                self._entered_bytes += sum(sizes.values())

    def _insert(self, data: Mapping[bytes, bytes | int]) -> None:
        now_ms = self._world.clock_ms()
        with self._database.transaction(is_durable=False):
            rows = [(part_hash, now_ms, each) for part_hash, each in data.items()]
            self._database.run_many("INSERT OR IGNORE INTO parts VALUES (?, ?, ?)", rows)

    def _doubt_total(self) -> None:
        self._entered_bytes = None
