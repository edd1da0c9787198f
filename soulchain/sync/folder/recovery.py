"""Files whose past the store has lost (docs/guides/recovery.md).

Such a file is left alone until a sync has had the chance to bring that past back: saying it again in new records would
set it against whatever other devices have done since. Only then is the file read as an edit of what remains.
"""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from soulchain.sync.folder.disk import Disk, Stat
from soulchain.sync.folder.file_index import FileEntry, FileIndex
from soulchain.sync.folder.marker import AttachedFolder, attachments
from soulchain.sync.folder.named_disk import named
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.folder.signs import rules_of, signs_in_store
from soulchain.sync.replica.ancestry import UNKNOWN
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.local_state import LocalState

AWAITED = "awaited"
"""The mark of a document that waits for lost records."""
FOLDER_LOST = "folder lost"
"""Marks the empty tag from when the folder's location is lost until a folder is attached."""


def doubt_file_index(disk: Disk, attachment: AttachedFolder, replica: Replica, local_state: LocalState) -> None:
    """The file index is incomplete or too old. So a differing file may be no edit, and a missing one no deletion."""
    rules = rules_of(disk, signs_in_store(local_state, replica.keys, attachment.name))
    (file_index := FileIndex(local_state, attachment)).load()
    unseen = dict(file_index.files)
    with local_state.database.transaction():
        for path, stat in named(disk, attachment.name).walk("", lambda folder: rules.ignores(folder, is_folder=True)):
            entry = unseen.pop(path, None)
            if not isinstance(stat, Stat) or (entry and entry.stat == stat) or rules.ignores(path):
                continue
            with suppress(RefusedError):
                check_path(path)
                version = UNKNOWN | (entry.version or {} if entry else {})
                file_index.put(FileEntry(path, path, b"", stat.is_executable, version, stat, is_racy=False))
                replica.store.mark(AWAITED, replica.keys.tag(path))
        for path in unseen:
            file_index.remove(path)


def read_again(tags: Collection[bytes], replica: Replica, local_state: LocalState) -> None:
    """Make the files of these documents look edited. The mirror must start over afterwards."""
    for attachment in attachments(local_state).values():
        (file_index := FileIndex(local_state, attachment)).load()
        for entry in list(file_index.files.values()):
            if replica.keys.tag(entry.path) in tags:
                file_index.put(replace(entry, digest=b"", is_racy=True))
