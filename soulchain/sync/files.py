"""Reading and writing the soul's files from inside the node."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from soulchain.base.errors import StoreFullError, UserError
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, PartLostError
from soulchain.sync.replica.replica import PartsByDigest
from soulchain.sync.versions import FileVersion
from soulchain_crdt import Blob, File
from soulchain_protocol.errors import RecordError

if TYPE_CHECKING:
    from soulchain.sync.core import SyncCore

CONTENT_BYTES_MAX = 256 << 20


class Files:
    def __init__(self, core: "SyncCore") -> None:
        self._core = core
        self._replica = core.replica

    def documents(self) -> Iterator[DocumentHandle]:
        """The document of every file, deleted ones too."""
        return (each for each in self._replica.documents() if each.path and not each.path.startswith(TABLE_PREFIX))

    def paths(self) -> list[str]:
        return sorted(handle.path for handle in self.documents() if handle.document.render())

    def open(self, path: str) -> DocumentHandle:
        """A file's document, with any save that the mirror had yet to notice."""
        path = unicodedata.normalize("NFC", path)
        try:
            check_path(path)
        except RefusedError as error:
            raise UserError(f"Cannot use {path!r}. {error}") from None
        if self._core.mirror:
            self._core.mirror.read_now(path)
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
            with self._core.database.transaction():
                self.put(path, *self._replica.file_of(content, is_executable=bool(old and old.executable)))

    def read_for_editing(self, path: str) -> tuple[bytes | None, str]:
        """For a program that may write it back, however much later. Also gives the name of the version."""
        handle = self.open(path)
        if (file := handle.document.render()) is None:
            return None, FileVersion.of(handle).name
        with suppress(StoreFullError), self._core.database.transaction(is_durable=False):
            self._catch_up(handle)
        return self.bytes_of(handle, file.content), FileVersion.of(handle).name

    def save(self, path: str, content: bytes | None, base_name: str | None) -> str:
        """A program's write, or with None its deletion. Returns the name of the version that it made."""
        current, saves = self.open(path), self._core.saves
        self._check_writable(path := current.path)
        base = current if base_name is None else self._open_version(current, FileVersion.parse(base_name, path))
        old = (base or current).document.render()
        if content is None and not current.document.render():
            raise UserError(f"The soul has no file {path}. Check the path.")
        if content is None and base is None:
            raise UserError(f"{path} has changed since you read it. Read it again, and then delete it.")
        with self._core.database.transaction():
            self._catch_up(current)
            is_executable = bool(old and old.executable)
            file, parts = (None, {}) if content is None else self._replica.file_of(content, is_executable=is_executable)
            if (file := self._core.guard.admit(base or current, file, is_from_folder=False)) is None:
                saves.delete(base or current)
                version = None
            elif base is None:
                version = saves.add_only(current, file, parts)
            else:
                version = saves.save(base, file, parts, "device", is_base_known=base_name is not None)
        self._core.tracker.notice([current.tag])  # a proposal shows in the folder without a record
        made = version and self._replica.open_at(path, version)
        return FileVersion.of(made).name if made else base_name or FileVersion.of(self._replica.open(path)).name

    def edit(self, path: str, change: Callable[[bytes], bytes]) -> None:
        """Read and write in one step. An editor's save that comes meanwhile is merged later, not overwritten."""
        handle = self.open(path)
        content = self.bytes_of(handle, old.content) if (old := handle.document.render()) else b""
        if (changed := change(content)) != content:
            with self._core.database.transaction():
                self._put(handle, *self._replica.file_of(changed, is_executable=bool(old and old.executable)))

    def put(self, path: str, file: File | None, parts: PartsByDigest | None = None) -> None:
        self._put(self.open(path), file, parts)

    def _put(self, handle: DocumentHandle, file: File | None, parts: PartsByDigest | None) -> None:
        self._check_writable(handle.path)
        with self._core.database.transaction():
            self._replica.save(handle, self._core.guard.admit(handle, file, is_from_folder=False), parts)
        self._core.tracker.notice([handle.tag])  # a proposal shows in the folder without a record

    def _check_writable(self, path: str) -> None:
        if self.is_ignored(path):
            raise UserError(
                f'{path} is ignored, so it would not sync. Choose another path, or see "soulchain ignored".'
            )
        self._core.guard.check_thawed()

    def _open_version(self, current: DocumentHandle, wanted: FileVersion) -> DocumentHandle | None:
        if current.document.render() and FileVersion.of(current).content_digest == wanted.content_digest:
            return current
        return self._replica.open_at(current.path, wanted.version)

    def _catch_up(self, handle: DocumentHandle) -> None:
        entry = self._core.mirror.file_index.files.get(handle.path) if self._core.mirror else None
        self._core.saves.catch_up(handle, entry.version if entry else None)

    def is_ignored(self, path: str) -> bool:
        return self._core.ignoring.ignores(path)

    def bytes_of(self, handle: DocumentHandle, content: bytes | Blob) -> bytes:
        if isinstance(content, Blob) and content.size > CONTENT_BYTES_MAX:
            raise UserError(f"{handle.path} is over {CONTENT_BYTES_MAX >> 20} MB. Read it from the folder instead.")
        try:
            return b"".join(self._replica.stream(handle, content))
        except (PartLostError, RecordError):
            raise UserError(f"{handle.path} is damaged here. Sync with another device, and try again.") from None
