"""Reading and writing the soul's files from inside the node."""

from collections.abc import Callable
from contextlib import suppress

from soulchain.base import soul_paths
from soulchain.base.errors import StoreFullError, UserError
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.ignoring import Ignoring
from soulchain.sync.mounts import Mounts
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import DocumentHandle, PartLostError
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain.sync.replica.saves import Saves
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.skipping.selection import Selection
from soulchain.sync.versions import FileVersion
from soulchain_crdt import Blob, File
from soulchain_protocol.errors import RecordError

CONTENT_BYTES_MAX = 256 << 20


class Files:
    def __init__(
        self,
        replica: Replica,
        mounts: Mounts,
        tracker: ChangeTracker,
        guard: Guard,
        saves: Saves,
        ignoring: Ignoring,
        selection: Selection,
    ) -> None:
        self._replica = replica
        self._database = replica.database
        self._mounts = mounts
        self._tracker = tracker
        self._guard = guard
        self._saves = saves
        self._ignoring = ignoring
        self.selection = selection

    def open(self, path: str) -> DocumentHandle:
        """A file's document, with any save that the mirror had yet to notice."""
        path = soul_paths.resolve(path)
        try:
            check_path(path)
        except RefusedError as error:
            raise UserError(f"Cannot use {path!r}. {error}") from None
        if mirror := self._mounts.of(path):
            mirror.read_now(path)
        self.selection.require_present(path)  # or it would pass for missing
        return self._replica.open(path)

    def read(self, path: str) -> bytes | None:
        handle = self.open(path)
        return self.bytes_of(handle, file.content) if (file := handle.document.render()) else None

    def write(self, path: str, content: bytes | None) -> None:
        """Replace what is there now. None deletes. Writes inside one transaction happen all or not at all."""
        old = self.open(path).document.render()
        if content is None:
            self.put(path, None)
        else:
            with self._database.transaction():
                self.put(path, *self._replica.file_of(content, is_executable=bool(old and old.executable)))

    def read_for_editing(self, path: str) -> tuple[bytes | None, str]:
        """For a program that may write it back, however much later. Also gives the name of the version."""
        handle = self.open(path)
        if (file := handle.document.render()) is None:
            return None, FileVersion.of(handle).name
        with suppress(StoreFullError), self._database.transaction(is_durable=False):
            self._catch_up(handle)
        return self.bytes_of(handle, file.content), FileVersion.of(handle).name

    def read_version(self, path: str, name: str) -> bytes | None:
        """None if that version had no file, or its records are gone."""
        current = self.open(path)
        handle = self._open_version(current, FileVersion.parse(name, current.path))
        return self.bytes_of(handle, file.content) if handle and (file := handle.document.render()) else None

    def save(self, path: str, content: bytes | None, base_name: str | None) -> str:
        """A program's write, or with None its deletion. Returns the name of the version that it made."""
        current, saves = self.open(path), self._saves
        self.check_writable(path := current.path)
        base = current if base_name is None else self._open_version(current, FileVersion.parse(base_name, path))
        old = (base or current).document.render()
        if content is None and not current.document.render():
            raise UserError(f"The soul has no file {path}. Check the path.")
        if content is None and base is None:
            raise UserError(f"{path} has changed since you read it. Read it again, and then delete it.")
        with self._database.transaction():
            self._catch_up(current)
            is_executable = bool(old and old.executable)
            file, parts = (None, {}) if content is None else self._replica.file_of(content, is_executable=is_executable)
            if (file := self._guard.admit(base or current, file, is_from_folder=False)) is None:
                saves.delete(base or current)
                version = None
            elif base is None:
                version = saves.add_only(current, file, parts)
            else:
                version = saves.save(base, file, parts, "device", is_base_known=base_name is not None)
        self._tracker.notice([current.tag])  # a proposal shows in the folder without a record
        made = version and self._replica.open_at(path, version)
        return FileVersion.of(made).name if made else base_name or FileVersion.of(self._replica.open(path)).name

    def edit(self, path: str, change: Callable[[bytes], bytes]) -> None:
        """Read and write in one step. An editor's save that comes meanwhile is merged later, not overwritten."""
        handle = self.open(path)
        content = self.bytes_of(handle, old.content) if (old := handle.document.render()) else b""
        if (changed := change(content)) != content:
            with self._database.transaction():
                self._put(handle, *self._replica.file_of(changed, is_executable=bool(old and old.executable)))

    def append_to_log(self, path: str, title: str, text: str) -> None:
        """A log that is new gets the title as its heading."""
        self.edit(path, lambda old: (old.removesuffix(b"\n") or f"# {title}".encode()) + f"\n{text}".encode())

    def put(self, path: str, file: File | None, parts: PartsByDigest | None = None) -> None:
        self._put(self.open(path), file, parts)

    def _put(self, handle: DocumentHandle, file: File | None, parts: PartsByDigest | None) -> None:
        self.check_writable(handle.path)
        self.record(handle, file, parts)

    def record(self, handle: DocumentHandle, file: File | None, parts: PartsByDigest | None) -> None:
        """A write that has been checked already, against any version of its file."""
        with self._database.transaction():
            self._replica.save(handle, self._guard.admit(handle, file, is_from_folder=False), parts)
        self._tracker.notice([handle.tag])  # a proposal shows in the folder without a record

    def check_writable(self, path: str) -> None:
        if not self._mounts.of(path):
            FolderTable(self._replica).require(soul_paths.folder_of(path))
        if self.is_ignored(path):
            raise UserError(
                f'{path} is ignored, so it would not sync. Choose another path, or see "soulchain ignored".'
            )
        self.check_thawed()

    def check_thawed(self) -> None:
        self._guard.check_thawed()

    def _open_version(self, current: DocumentHandle, wanted: FileVersion) -> DocumentHandle | None:
        if current.document.render() and FileVersion.of(current).content_digest == wanted.content_digest:
            return current
        return self._replica.open_at(current.path, wanted.version)

    def _catch_up(self, handle: DocumentHandle) -> None:
        entry = mirror.file_index.files.get(handle.path) if (mirror := self._mounts.of(handle.path)) else None
        self._saves.catch_up(handle, entry.version if entry else None)

    def is_ignored(self, path: str) -> bool:
        return self._ignoring.ignores(path)

    def bytes_of(self, handle: DocumentHandle, content: bytes | Blob) -> bytes:
        if isinstance(content, Blob) and content.size > CONTENT_BYTES_MAX:
            raise UserError(f"{handle.path} is over {CONTENT_BYTES_MAX >> 20} MB. Read it from the folder instead.")
        try:
            return b"".join(self._replica.stream(handle, content))
        except (PartLostError, RecordError):
            raise UserError(f"{handle.path} is damaged here. Sync with another device, and try again.") from None
