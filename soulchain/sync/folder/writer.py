"""From the soul to the folder: decide what one document's file should become, and stage it.

A file is replaced only after it has been read, and only by a version that includes the one it holds.
"""

from collections.abc import Generator, Iterator
from hashlib import sha256

from msgspec.structs import replace

from soulchain.base.hashing import Hasher
from soulchain.base.work_queue import Jobs, NotYetError
from soulchain.sync.folder.deletions import GRACE_S, Deletions
from soulchain.sync.folder.disk import Disk, Stat
from soulchain.sync.folder.file_index import FileEntry, FileIndex
from soulchain.sync.folder.journal import Write, staged_name
from soulchain.sync.folder.paths import RefusedError, check_size
from soulchain.sync.folder.reader import Reader
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import DocumentHandle, PartLostError, includes
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.records import WITHDRAWN
from soulchain_crdt import Blob, File
from soulchain_protocol.errors import RecordError

_CHANGES_LOST = (
    "Some of its changes are missing from the store, so the file is left as it is. They return with the next sync; "
    'if no other device has them, run "soulchain verify --repair".'
)


class Writer:
    def __init__(
        self, disk: Disk, replica: Replica, guard: Guard, file_index: FileIndex, deletions: Deletions, reader: Reader
    ) -> None:
        self._disk = disk
        self._replica = replica
        self._guard = guard
        self._file_index = file_index
        self._deletions = deletions
        self._reader = reader
        self._jobs: Jobs[tuple[str, Stat]] = Jobs()

    def prepare(self, path: str) -> tuple[DocumentHandle, Write | None]:
        """The write that brings a file up to date, if one is needed."""
        entry = self._reader.look(path, is_urgent=True)
        if path in self._deletions.missing or (entry is None and self._deletions.may_return_as(path)):
            raise NotYetError(GRACE_S)
        handle = self._replica.open(path)
        self._deletions.follow_move(handle)
        is_recorded = entry is None or includes(handle.version, entry.version or {})
        if is_recorded and self._replica.store.is_marked(WITHDRAWN, handle.tag):
            return handle, Write(self._new_id(), path, entry, None) if entry else None
        if entry and entry.version == handle.version and not self._guard.guards(path):
            return handle, None
        if entry and entry.version and not includes(handle.version, entry.version):
            raise RefusedError(_CHANGES_LOST)
        if (file := self._guard.overlay(path, handle.document.render())) is None:
            return handle, Write(self._new_id(), path, entry, None) if entry else None
        digest = file.content.digest if isinstance(file.content, Blob) else sha256(file.content).digest()
        if entry and (entry.digest, entry.is_executable) == (digest, file.executable):
            self._file_index.put(replace(entry, version=dict(handle.version), old_copy=b""))
            return handle, None
        check_size(file.content.size if isinstance(file.content, Blob) else len(file.content))
        mode, now_s = entry.stat.mode if entry else None, self._replica.world.steady_s()
        subject = digest, mode, file.executable
        write_id, stat = self._jobs.result(path, subject, lambda: self._stage(handle, file, mode), now_s)
        new = FileEntry(path, path, digest, file.executable, dict(handle.version), stat, is_racy=True)
        return handle, Write(write_id, path, entry, new)

    def _stage(self, handle: DocumentHandle, file: File, mode: int | None) -> Generator[None, None, tuple[str, Stat]]:
        write_id = self._new_id()
        name = staged_name(write_id)
        try:
            yield from self._disk.stage(name, self._checked(handle, file.content), mode, file.executable)
            if (stat := self._disk.stat(name)) is None:
                raise NotYetError(GRACE_S)  # the folder has just gone
        except (OSError, RefusedError, GeneratorExit):
            self._disk.remove(name)
            raise
        return write_id, stat

    def _checked(self, handle: DocumentHandle, content: bytes | Blob) -> Iterator[bytes]:
        if isinstance(content, bytes):
            yield content
            return
        hasher, size = Hasher(), 0
        try:
            for piece in hasher.passing(self._replica.stream(handle, content)):
                if (size := size + len(piece)) > content.size:
                    raise RecordError("its content is larger than it says")
                yield piece
            if hasher.digest() != content.digest:
                raise RecordError("its content does not match its hash")
        except PartLostError:
            raise RefusedError(_CHANGES_LOST) from None
        except RecordError as error:
            raise RefusedError(f"A device sent a malformed change: {error}. Save the file again there.") from None

    def _new_id(self) -> str:
        return self._replica.world.entropy(8).hex()
