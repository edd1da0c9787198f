"""Checks of the local state. No peer has it, so what a lost entry said must be learnt from the folder again."""

from functools import partial

from soulchain.base.errors import UserError
from soulchain.features.verify.subject import Check, Subject, finding
from soulchain.sync.core import SyncCore
from soulchain.sync.folder import marker, recovery
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import AttachedFolder, attachments, orphaned_tables
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.store.local_state import LocalState
from soulchain_protocol.errors import RecordError

_OF_THE_FOLDER = {"attachment", "files", "journal", "hold"}


def check_local_state(subject: Subject) -> Check:
    suspects = []
    for rowid, key, sealed in subject.rows("notes", "key, sealed"):
        if not is_sound_entry(subject.local_state, key, sealed):
            suspects.append(rowid)
        yield None
    # A running node may have written some of them anew since.
    query = "SELECT rowid, shelf, key, sealed FROM notes WHERE rowid = ?"
    rows = (row for rowid in suspects for row in subject.database.run(query, rowid))
    unsound = {
        rowid: table for rowid, table, key, sealed in rows if not is_sound_entry(subject.local_state, key, sealed)
    }
    subject.has_unsound_local_state = bool(unsound)
    for number, (rowid, table) in enumerate(unsound.items()):
        repair = None if number else partial(_discard, subject, unsound)
        yield finding("note", "", f"Entry {rowid} of the local state ({table}) is damaged.", repair)


def is_sound_entry(local_state: LocalState, key: object, sealed: object) -> bool:
    try:
        return isinstance(key, bytes) and isinstance(sealed, bytes) and bool(local_state.seal.open(sealed, key))
    except RecordError:
        return False


def disk_of(attachment: AttachedFolder) -> LocalDisk | None:
    """None if the folder is not where it was."""
    disk = LocalDisk(attachment.directory)
    return disk if disk.marker() == attachment.marker else None


def doubt_folders(core: SyncCore) -> None:
    """Keep the mirrors from drawing any conclusion from entries that are no longer there."""
    attached = attachments(core.local_state)
    if not attached or orphaned_tables(core.local_state):
        core.store.mark(recovery.FOLDER_LOST, b"")
    for attachment in attached.values():
        if (disk := disk_of(attachment)) is None:
            # With the folder out of reach its files cannot be listed now, so that is left to the next attaching.
            marker.detach(core.local_state, attachment.name)
            core.store.mark(recovery.FOLDER_LOST, b"")
        elif attachment.phase == "mirroring":
            try:
                recovery.doubt_file_index(disk, attachment, core.replica, core.local_state)
            except (OSError, RefusedError) as error:
                raise UserError(f"Cannot read the folder {disk.root} ({error}). Fix that, and try again.") from None


def _discard(subject: Subject, tables: dict[int, str], core: SyncCore) -> None:
    core.database.run_many("DELETE FROM notes WHERE rowid = ?", [(rowid,) for rowid in tables])
    if not _OF_THE_FOLDER.isdisjoint(table.partition(" ")[0] for table in tables.values()):
        doubt_folders(core)
    subject.has_unsound_local_state = False
