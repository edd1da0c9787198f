"""The SQLite file: its format, its transactions, and what its failures mean to the user."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from soulchain.base.errors import CorruptStoreError, StoreFullError, UserError
from soulchain.sync.store.part_files import LocalPartFiles, PartFiles
from soulchain.system.sqlite import FULL_FLUSH_PRAGMA

FORMAT = 2
"""Format 1 has the same tables. The number keeps its release from misreading the rows and records of format 2."""

APPLICATION_ID = int.from_bytes(b"soul")

SHRINK_BYTES_MAX = 256 << 20

_SCHEMA = f"""
BEGIN;
CREATE TABLE records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of arrival here
    id BLOB NOT NULL UNIQUE,
    tag BLOB NOT NULL,
    writer BLOB NOT NULL,
    counter INTEGER NOT NULL,
    is_checkpoint INTEGER NOT NULL,
    has_parts INTEGER NOT NULL,
    is_live INTEGER NOT NULL,  -- a covered record stays until no file in the folder derives from it
    received_ms INTEGER NOT NULL,
    crc INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE UNIQUE INDEX positions ON records (tag, writer, counter);
CREATE INDEX checkpoints ON records (tag) WHERE is_checkpoint AND is_live;
CREATE INDEX covered ON records (tag) WHERE NOT is_live;
CREATE TABLE parts (hash BLOB PRIMARY KEY, received_ms INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE listed_parts (hash BLOB, seq INTEGER, PRIMARY KEY (hash, seq)) WITHOUT ROWID;
CREATE INDEX listed_by ON listed_parts (seq);
CREATE TABLE certificates (author BLOB PRIMARY KEY, data BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE marks (name TEXT, tag BLOB, PRIMARY KEY (name, tag)) WITHOUT ROWID;
CREATE TABLE notes (shelf TEXT NOT NULL, key BLOB NOT NULL, sealed BLOB NOT NULL, UNIQUE (shelf, key));
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_TUNING = "journal_mode = WAL", "journal_size_limit = 4194304", "wal_autocheckpoint = 4096", "cache_size = -8192"
_UNWRITABLE = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN}

_INNER = nullcontext()

Row = tuple[Any, ...]


class Database:
    def __init__(self, connection: sqlite3.Connection, name: str, part_files: PartFiles | None = None) -> None:
        self.name = name
        self.part_files = part_files
        """Without them, the database holds parts of every size."""
        self._connection = connection
        self._connection.isolation_level = None
        self._is_of_earlier_format = False
        self._is_durable: bool | None = None
        self._after_commit: list[Callable[[], None]] | None = None
        self._before_commit: dict[Callable[[], None], None] = {}
        self.on_rollback: list[Callable[[], None]] = []
        """Called when a transaction fails, so that whatever mirrors the store in memory can read it again."""

    @classmethod
    def open(cls, path: Path, *, create: bool = False) -> "Database":
        try:
            database = cls(sqlite3.connect(path, check_same_thread=False), str(path), LocalPartFiles(path))
        except sqlite3.Error as error:
            raise UserError(f"Cannot open the store {path} ({error}). Check its permissions.") from None
        try:
            # The caller holds the soul's lock, and without shared memory a full disk cannot keep us from reading.
            for pragma in ("locking_mode = EXCLUSIVE", "secure_delete = ON", "temp_store = MEMORY", FULL_FLUSH_PRAGMA):
                database.run(f"PRAGMA {pragma}")
            if create:
                database.create()
            database.check_format()
            for pragma in _TUNING:
                database.run(f"PRAGMA {pragma}")
        except BaseException:
            database.close()
            raise
        return database

    def create(self) -> None:
        try:
            self._connection.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def check_format(self) -> None:
        if self.one("PRAGMA application_id") != APPLICATION_ID:
            raise self.damaged("it is not a soulchain store")
        if (found := self.one("PRAGMA user_version")) > FORMAT:
            raise UserError(f"The store {self.name} has format {found}, from a later release. Upgrade soulchain.")
        self._is_of_earlier_format = found < FORMAT

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, *values: object) -> list[Row]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except UnicodeDecodeError as error:  # SQLite's complaint quotes the damaged bytes
            raise self.damaged("it holds text that is not UTF-8") from error
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def write(self, sql: str, *values: object) -> list[Row]:
        """Run one statement as a transaction, or as part of the open one."""
        if self._after_commit is not None:
            return self.run(sql, *values)
        with self.transaction():
            return self.run(sql, *values)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    def one(self, sql: str, *values: object) -> Any:
        """The first value of the first row, or None."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def transaction(self, *, is_durable: bool = True) -> AbstractContextManager[None]:
        """All or nothing. An inner one joins the outer. One that is not durable becomes so with the next that is."""
        return self._outermost(is_durable=is_durable) if self._after_commit is None else _INNER

    @contextmanager
    def _outermost(self, *, is_durable: bool) -> Iterator[None]:
        if is_durable != self._is_durable:  # SQLite compiles this statement anew each time
            self.run(f"PRAGMA synchronous = {'FULL' if is_durable else 'NORMAL'}")
            self._is_durable = is_durable
        self.run("BEGIN")
        actions: list[Callable[[], None]] = []
        self._after_commit = actions
        try:
            yield
            for action in self._before_commit:
                action()
            # Not on opening, so that a store on a full disk can still be read.
            if self._is_of_earlier_format:
                self.run(f"PRAGMA user_version = {FORMAT}")
            self.commit(is_durable=is_durable)
            self._is_of_earlier_format = False
        except BaseException:
            if self._connection.in_transaction:
                self._connection.rollback()
            for action in self.on_rollback:
                action()
            raise
        finally:
            self._after_commit, self._before_commit = None, {}
        for action in actions:
            action()

    def commit(self, *, is_durable: bool) -> None:
        """The one step at which anything becomes lasting, and so the one at which a simulation crashes."""
        self.run("COMMIT")

    def scrub(self) -> None:
        """Deleted rows are zeroed in the database, but live on in its write-ahead log until that is emptied."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def shrink(self) -> None:
        """Hand free pages back to the disk. That copies the rest through memory, so a large store reuses them."""
        pages, free, page_bytes = (self.one(f"PRAGMA {name}") for name in ("page_count", "freelist_count", "page_size"))
        if free > pages // 4 and (pages - free) * page_bytes <= SHRINK_BYTES_MAX:
            with suppress(StoreFullError):  # the copy needs room of its own
                self.run("VACUUM")
        self.scrub()

    def drop_cache(self) -> None:
        """Free the pages that are kept in memory. The system has them in its own cache."""
        self.run("PRAGMA shrink_memory")

    def before_commit(self, action: Callable[[], None]) -> None:
        """Once, however often it is asked for."""
        self._before_commit[action] = None

    def after_commit(self, action: Callable[[], None]) -> None:
        if self._after_commit is None:
            action()
        else:
            self._after_commit.append(action)

    def damaged(self, cause: str) -> CorruptStoreError:
        return CorruptStoreError(f'The store {self.name} is damaged ({cause}). Run "soulchain verify --repair".')

    def _explain(self, error: sqlite3.Error) -> Exception:
        if isinstance(error, sqlite3.ProgrammingError):
            return RuntimeError(f"the store was misused: {error}")
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _UNWRITABLE:
            return StoreFullError(f"Cannot write the store {self.name} ({error}). Free some space on its disk.")
        if code == sqlite3.SQLITE_BUSY:
            return UserError(f"Another program has the store {self.name} open. Close it, and try again.")
        return self.damaged(str(error))
