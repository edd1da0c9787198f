"""Building a new store from whatever still proves itself in a damaged one.

The new store takes the old one's name only when it is whole, and already knows that its local state may have gaps. The
damaged file is never written, and is kept until the next forget.
"""

import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.world import World
from soulchain.features.verify.local_state import doubt_folders, is_sound_entry
from soulchain.features.verify.pages import SqlitePages, Value
from soulchain.features.verify.records import path_of, signed_record
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.forgetting import set_aside
from soulchain.sync.skipping.stubs import STUBS_TABLE
from soulchain.sync.store.database import Database
from soulchain.sync.store.derived import is_derived
from soulchain.sync.store.part_files import LocalPartFiles
from soulchain.sync.store.secrets import Secrets
from soulchain.system import renaming
from soulchain_protocol.records import HASH_BYTES, part_hash

# Contacts count in the old store's order of arrival, as derived data does. An outdated stub would keep a lost record
# from returning.
_NOT_SALVAGED = {"contacts", STUBS_TABLE}


def salvage(store: Path, secrets: Secrets, world: World) -> Path:
    """The caller holds the soul's lock. Returns where the damaged file now is."""
    staged = store.with_suffix(".new")
    try:
        _discard(staged)
        with ExitStack() as stack:
            database = stack.enter_context(closing(Database.open(staged, create=True)))
            database.part_files = part_files = LocalPartFiles(store)  # they stay where they are
            main = stack.enter_context(store.open("rb"))
            log = stack.enter_context(_log_of(store).open("rb")) if _log_of(store).exists() else None
            core = SyncCore(database, secrets, world)
            _take_part_files(core, part_files)
            _fill(core, SqlitePages(main, log, database.one("PRAGMA page_size")))
            database.run("PRAGMA wal_checkpoint(TRUNCATE)")  # closing would, but keeps quiet if it cannot
        return _swap(store, staged)
    except OSError as error:
        raise UserError(f"Cannot salvage the store {store}: {error.strerror}. Fix that, and try again.") from None
    finally:
        _discard(staged)


def _take_part_files(core: SyncCore, files: LocalPartFiles) -> None:
    for name in files.hashes():
        if (sealed := files.read(name)) and part_hash(sealed) == name:
            core.store.parts.adopt(name, len(sealed))


def _fill(core: SyncCore, pages: SqlitePages) -> None:
    """Records go last, because each needs its parts, and in their old order, so that covered ones stay as such."""
    first_rowids: dict[int, int] = {}
    with core.database.transaction():
        for number in pages:
            for rowid, row in pages.rows(number):
                if rowid and not _take_small_row(core, row):
                    first_rowids.setdefault(number, rowid)
                elif not rowid:
                    _take_certificate(core, row)
        for number in sorted(first_rowids, key=first_rowids.__getitem__):
            for _, row in pages.rows(number):
                _take_record(core, row)
        core.store.parts.keep()
        doubt_folders(core)


def _take_small_row(core: SyncCore, row: list[Value]) -> bool:
    """Returns whether it has the shape of a part or of local state."""
    match row:
        case [bytes(name), _, bytes(sealed)] if len(name) == HASH_BYTES:
            if part_hash(sealed) == name:
                core.store.add_part(name, sealed)
        case [str(table), key, sealed]:
            if table not in _NOT_SALVAGED and not is_derived(table) and is_sound_entry(core.local_state, key, sealed):
                core.database.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", table, key, sealed)
        case _:
            return False
    return True


def _take_certificate(core: SyncCore, row: list[Value]) -> None:
    match row:
        case [_, bytes(certificate)] if core.replica.keys.access.certified_device(certificate):
            core.store.add([], [certificate])


def _take_record(core: SyncCore, row: list[Value]) -> None:
    keys, store = core.replica.keys, core.store
    if not row or (record := signed_record(row[-1], keys)) is None:
        return
    author = record.envelope.author
    if not store.certificate(author):
        if not path_of(record, keys):
            return
        store.add([], [keys.certify(author)])
    if all(map(store.has_part, record.envelope.parts)):
        store.add([record], [])


def _swap(store: Path, staged: Path) -> Path:
    kept = set_aside.free_name(store)
    try:
        os.link(store, kept)
    except OSError:  # not every file system has links
        shutil.copyfile(store, kept)
    # SQLite would play the old log into the new file.
    if _log_of(store).exists():
        _log_of(store).rename(_log_of(kept))
    disk = LocalDisk(store.parent)
    disk.flush([kept.name, staged.name], with_content=True)
    renaming.replace(staged, store)
    disk.flush([store.name], with_content=False)
    return kept


def _log_of(store: Path) -> Path:
    return store.with_name(f"{store.name}-wal")


def _discard(staged: Path) -> None:
    for leftover in staged.parent.glob(f"{staged.name}*"):
        leftover.unlink()
