"""Verifying a store that no process has open, and that may be too damaged to open.

The file is examined through a read-only connection, and the folder is not scanned, so a mere check changes nothing.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.jobs import finish
from soulchain.base.world import World
from soulchain.features.verify import audit
from soulchain.features.verify.api import Verdict
from soulchain.features.verify.salvage import salvage
from soulchain.features.verify.structure import header_fault
from soulchain.features.verify.subject import Subject
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.home import Home
from soulchain.sync.store.database import Database
from soulchain.sync.store.part_files import LocalPartFiles
from soulchain.sync.store.secrets import Secrets
from soulchain.system.sqlite import VFS_WITHOUT_LOCKS
from soulchain_protocol.keys import SoulKeys


def verify_closed(
    home: Home, secrets: Secrets, settle: Callable[[], None], *, is_repair: bool, is_alone: bool
) -> Verdict:
    """The caller holds the soul's lock. `settle` opens the store as a command would, to act on the repairs."""
    first = _examine(home.store, secrets)
    if not is_repair or not (first.faults or is_alone):
        return first
    notices = []
    if audit.needs_salvage(first):
        kept = salvage(home.store, secrets, World())
        notices.append(f"The store was salvaged into a new file. Once all is well, delete the damaged one: {kept}")
    with closing(Database.open(home.store)) as database:
        core = SyncCore(database, secrets, World())
        second = finish(audit.examine(Subject(database, core.replica.keys, core.world), core))
        notices += audit.conclude_repair(core, is_alone=is_alone)
        is_awaiting = bool(core.store.marked(AWAITED))
    settle()
    return audit.combined([first, second], _examine(home.store, secrets), notices, is_awaiting=is_awaiting)


def _examine(store: Path, secrets: Secrets) -> Verdict:
    try:
        if fault := header_fault(store):
            return Verdict([fault])
        # The soul's lock keeps others out. SQLite's own, or its shared-memory file, would need write access.
        connection = sqlite3.connect(f"{store.as_uri()}?mode=ro&vfs={VFS_WITHOUT_LOCKS}", uri=True)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    except (sqlite3.Error, OSError) as error:
        raise UserError(f"Cannot open the store {store} ({error}). Check its permissions.") from None
    with closing(Database(connection, str(store), LocalPartFiles(store))) as database:
        return finish(audit.examine(Subject(database, SoulKeys(secrets.token), World())))
