"""What a directory held when it was detached, so that attaching it again tells what was deleted there meanwhile.

It is kept by tags and holds no name and no text, so a forget has nothing to erase here. The directory gets a new marker
as it leaves. A backup from before then lacks that marker, and what else it lacks is not taken for deleted.
"""

from contextlib import suppress
from functools import partial
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from soulchain.base.jobs import Job
from soulchain.sync.folder import marker
from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.file_index import FileEntry, FileIndex
from soulchain.sync.folder.marker import AttachedFolder
from soulchain.sync.replica.handle import DocumentHandle, includes
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_crdt import Blob

DETACHED_TABLE = "detached"


class _Left(Struct, frozen=True, array_like=True):
    marker_digest: bytes
    files: dict[bytes, FileEntry]  # by tag


class DetachedDirectories:
    """The latest of each folder."""

    def __init__(self, replica: Replica, local_state: LocalState) -> None:
        self._replica = replica
        self._local_state = local_state
        self._table = LocalTable(local_state, DETACHED_TABLE, _Left)

    def detach(self, attachment: AttachedFolder, disk: Disk) -> None:
        """Its mirror is closed. Nothing is kept of a directory that is away, or in which a write was cut short."""
        state, entries = self._local_state, FileIndex(self._local_state, attachment)
        is_known = disk.marker() == attachment.marker and attachment.table(state, "journal", object).is_empty
        entries.load()
        parting = marker.issue(state, self._replica.keys.access, attachment.name)
        files = {
            self._replica.keys.tag(path): replace(entry, name="", path="", old_copy=b"")
            for path, entry in entries.files.items()
            if entry.version is not None
        }
        with state.database.transaction():
            marker.detach(state, attachment.name)
            if is_known:
                self._table.put(self._key(attachment.name), _Left(sha256(parting).digest(), files))
                state.database.after_commit(partial(_mark, disk, parting))

    def entries(self, name: str, disk: Disk) -> Job[list[FileEntry]]:
        """The file index to go on from, if this is the directory that left. It holds until the caller next pauses."""
        store, left = self._replica.store, self._table.get(self._key(name))
        if not left or left.marker_digest != sha256(disk.marker() or b"").digest():
            return []
        found, unseen = dict[bytes, FileEntry | None](), list(left.files)
        while unseen:
            seq = store.last_seq
            for done, tag in enumerate(unseen):
                found[tag] = self._named(tag, left.files[tag])
                yield len(unseen) - done
            unseen = [tag for tag in store.tags_since(seq) if tag in left.files]
        is_still_left = left.marker_digest == sha256(disk.marker() or b"").digest()
        return [entry for tag, entry in found.items() if is_still_left and entry and store.has_document(tag)]

    def drop(self, name: str) -> None:
        self._table.remove(self._key(name))

    def _named(self, tag: bytes, entry: FileEntry) -> FileEntry | None:
        """None for a file that has been forgotten or skipped since, and so is an old copy now."""
        handle = self._replica.open_file(tag)
        if not handle or not any(change.body.path for change in handle.applied):
            return None
        if not includes(handle.version, entry.version or {}):
            return None
        # Its own version may have been folded into a checkpoint, and nothing can be deleted from that.
        is_folded = handle.applied[0].envelope.is_checkpoint and _shows(handle, entry)
        return replace(
            entry, name=handle.path, path=handle.path, version=dict(handle.version) if is_folded else entry.version
        )

    def _key(self, name: str) -> str:
        return self._local_state.hash_name(name).hex()


def _mark(disk: Disk, parting: bytes) -> None:
    with suppress(OSError):  # it is then merged like any other copy
        disk.set_marker(parting)


def _shows(handle: DocumentHandle, entry: FileEntry) -> bool:
    if (file := handle.document.render()) is None or handle.document.conflicts():
        return False
    digest = file.content.digest if isinstance(file.content, Blob) else sha256(file.content).digest()
    return (digest, file.executable) == (entry.digest, entry.is_executable)
