"""Checks of the SQLite file itself. Only a salvage repairs these faults."""

import sqlite3
from contextlib import closing
from pathlib import Path

from soulchain.base.errors import CorruptStoreError, StoreFullError
from soulchain.features.verify.api import Fault
from soulchain.features.verify.subject import Check, Defect, Subject, finding
from soulchain.sync.store.database import APPLICATION_ID, FORMAT, Database, Row

LIVE_CHECK_BYTES_MAX = 128 << 20  # SQLite checks its pages in one call, during which a node does nothing else
COMPLAINTS_MAX = 20
LATER_FORMATS_MAX = 7  # a number further off than this is damage, and no later release's

_WRITE_VERSION_AT = 18
_FOREIGN_HEADER = "its header is not a soulchain store's"
_UNTYPED = "SELECT count(*) FROM marks WHERE typeof(name) != 'text' OR typeof(tag) != 'blob'"


def check_structure(subject: Subject) -> Check:
    database = subject.database
    found_format = database.one("PRAGMA user_version")
    if database.one("PRAGMA application_id") != APPLICATION_ID or not 0 < found_format <= FORMAT + LATER_FORMATS_MAX:
        yield _broken(_FOREIGN_HEADER)
        return
    database.check_format()
    with closing(_blank_store()) as blank:
        if not _schema(blank) <= _schema(database):
            yield _broken("its tables are not a soulchain store's")
            return
    if subject.is_node_running and _size_bytes(database) > LIVE_CHECK_BYTES_MAX:
        subject.notice("SQLite's own check of so large a store would stall the node. Stop the node to include it.")
    else:
        for complaint in database.column(f"PRAGMA integrity_check({COMPLAINTS_MAX})"):
            lines = (line for line in complaint.splitlines() if line != "ok" and not line.startswith("***"))
            yield from map(_broken, lines)
    if database.one(_UNTYPED):
        yield _broken("a mark is garbled")


def header_fault(store: Path) -> Fault | None:
    """SQLite takes a wrong write version for a later SQLite's, and finds nothing amiss, but will no longer write.

    This is only for a closed store: closing a second descriptor of a file ends the process's locks on it.
    """
    with store.open("rb") as file:
        write_version = file.read(_WRITE_VERSION_AT + 1)[_WRITE_VERSION_AT:]
    return None if write_version in (b"\1", b"\2") else _broken(_FOREIGN_HEADER).fault


def unreadable(error: CorruptStoreError | StoreFullError | UnicodeDecodeError) -> Defect:
    return _broken(str(error.__cause__ or "it holds what no store can"))


def _blank_store() -> Database:
    database = Database(sqlite3.connect(":memory:"), "")
    database.create()
    return database


def _broken(cause: str) -> Defect:
    return finding("database", "", f"The store's file is damaged: {cause}.")


def _schema(database: Database) -> set[Row]:
    return set(database.run("SELECT type, name, tbl_name, CAST(sql AS BLOB) FROM sqlite_master"))


def _size_bytes(database: Database) -> int:
    return int(database.one("PRAGMA page_count") * database.one("PRAGMA page_size"))
