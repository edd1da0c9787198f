"""Files whose past the store has lost (docs/recovery.md).

Such a file is left alone until a sync has had the chance to bring that past back: saying it again in new records would
set it against whatever other devices have done since. Only then is the file read as an edit of what remains.
"""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from soulchain.folder.disk import Disk, Stat
from soulchain.folder.ledger import Entry, Ledger
from soulchain.folder.paths import RefusedError, check_path
from soulchain.folder.signs import rules_of, signs_in_store
from soulchain.replica.ancestry import UNKNOWN
from soulchain.replica.replica import Replica
from soulchain.store.notes import Notes

AWAITED = "awaited"
"""The mark of a document that waits for lost records."""
FOLDER_LOST = "folder lost"
"""Marks the empty tag from when the note of the folder's location is lost until a folder is attached."""


def doubt_ledger(disk: Disk, replica: Replica, notes: Notes) -> None:
    """Notes were lost or set back. So no file that differs from them need be an edit, and none that is gone deleted."""
    ledger, rules = Ledger(notes), rules_of(disk, signs_in_store(notes, replica.keys))
    ledger.load()
    unseen = dict(ledger.files)
    with notes.database.transaction():
        for path, stat in disk.walk("", lambda folder: rules.ignores(folder, is_folder=True)):
            entry = unseen.pop(path, None)
            if not isinstance(stat, Stat) or (entry and entry.stat == stat) or rules.ignores(path):
                continue
            with suppress(RefusedError):
                check_path(path)
                version = UNKNOWN | (entry.version or {} if entry else {})
                ledger.put(Entry(path, path, b"", stat.is_executable, version, stat, is_racy=False))
                replica.store.mark(AWAITED, replica.keys.tag(path))
        for path in unseen:
            ledger.remove(path)


def read_again(tags: Collection[bytes], replica: Replica, notes: Notes) -> None:
    """Make the files of these documents look edited. The mirror must start over afterwards."""
    ledger = Ledger(notes)
    ledger.load()
    for entry in list(ledger.files.values()):
        if replica.keys.tag(entry.path) in tags:
            ledger.put(replace(entry, digest=b"", is_racy=True))
