"""Reading and writing the soul's files from inside the node."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from soulchain.errors import StoreFullError, UserError
from soulchain.folder.paths import RefusedError, check_path
from soulchain.node.versions import FileVersion
from soulchain.replica.replay import TABLE_PREFIX, PartLostError, Replay
from soulchain.replica.replica import PartsByDigest
from soulchain_crdt import Blob, File
from soulchain_protocol.errors import RecordError

if TYPE_CHECKING:
    from soulchain.node.engine import Engine

CONTENT_BYTES_MAX = 256 << 20


class Files:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._replica = engine.replica

    def documents(self) -> Iterator[Replay]:
        """The document of every file, deleted ones too."""
        return (each for each in self._replica.documents() if each.path and not each.path.startswith(TABLE_PREFIX))

    def paths(self) -> list[str]:
        return sorted(replay.path for replay in self.documents() if replay.document.render())

    def open(self, path: str) -> Replay:
        """A file's document, with any save that the mirror had yet to notice."""
        path = unicodedata.normalize("NFC", path)
        try:
            check_path(path)
        except RefusedError as error:
            raise UserError(f"Cannot use {path!r}. {error}") from None
        if self._engine.mirror:
            self._engine.mirror.read_now(path)
        return self._replica.open(path)

    def read(self, path: str) -> bytes | None:
        replay = self.open(path)
        return self.bytes_of(replay, file.content) if (file := replay.document.render()) else None

    def write(self, path: str, content: bytes | None) -> None:
        """Replace what is there now. None deletes. Writes inside one transaction happen all or not at all."""
        old = self.open(path).document.render()
        if content is None:
            self.put(path, None)
        else:
            with self._engine.database.transaction():
                self.put(path, *self._replica.file_of(content, is_executable=bool(old and old.executable)))

    def read_for_editing(self, path: str) -> tuple[bytes | None, str]:
        """For a program that may write it back, however much later. Also gives the name of the version."""
        replay = self.open(path)
        if (file := replay.document.render()) is None:
            return None, FileVersion.of(replay).name
        with suppress(StoreFullError), self._engine.database.transaction(is_durable=False):
            self._catch_up(replay)
        return self.bytes_of(replay, file.content), FileVersion.of(replay).name

    def save(self, path: str, content: bytes | None, base_name: str | None) -> str:
        """A program's write, or with None its deletion. Returns the name of the version that it made."""
        current, saves = self.open(path), self._engine.saves
        self._check_writable(path := current.path)
        base = current if base_name is None else self._open_version(current, FileVersion.parse(base_name, path))
        old = (base or current).document.render()
        if content is None and not current.document.render():
            raise UserError(f"The soul has no file {path}. Check the path.")
        if content is None and base is None:
            raise UserError(f"{path} has changed since you read it. Read it again, and then delete it.")
        with self._engine.database.transaction():
            self._catch_up(current)
            is_executable = bool(old and old.executable)
            file, parts = (None, {}) if content is None else self._replica.file_of(content, is_executable=is_executable)
            if (file := self._engine.guard.admit(base or current, file, is_from_folder=False)) is None:
                saves.delete(base or current)
                version = None
            elif base is None:
                version = saves.add_only(current, file, parts)
            else:
                version = saves.save(base, file, parts, "device", is_base_known=base_name is not None)
        self._engine.review.notice([current.tag])  # a proposal shows in the folder without a record
        made = version and self._replica.open_at(path, version)
        return FileVersion.of(made).name if made else base_name or FileVersion.of(self._replica.open(path)).name

    def edit(self, path: str, change: Callable[[bytes], bytes]) -> None:
        """Read and write in one step. An editor's save that comes meanwhile is merged later, not overwritten."""
        replay = self.open(path)
        content = self.bytes_of(replay, old.content) if (old := replay.document.render()) else b""
        if (changed := change(content)) != content:
            with self._engine.database.transaction():
                self._put(replay, *self._replica.file_of(changed, is_executable=bool(old and old.executable)))

    def put(self, path: str, file: File | None, parts: PartsByDigest | None = None) -> None:
        self._put(self.open(path), file, parts)

    def _put(self, replay: Replay, file: File | None, parts: PartsByDigest | None) -> None:
        self._check_writable(replay.path)
        with self._engine.database.transaction():
            self._replica.save(replay, self._engine.guard.admit(replay, file, is_from_folder=False), parts)
        self._engine.review.notice([replay.tag])  # a proposal shows in the folder without a record

    def _check_writable(self, path: str) -> None:
        if self.is_ignored(path):
            raise UserError(
                f'{path} is ignored, so it would not sync. Choose another path, or see "soulchain ignored".'
            )
        self._engine.guard.check_thawed()

    def _open_version(self, current: Replay, wanted: FileVersion) -> Replay | None:
        if current.document.render() and FileVersion.of(current).content_digest == wanted.content_digest:
            return current
        return self._replica.open_at(current.path, wanted.version)

    def _catch_up(self, replay: Replay) -> None:
        entry = self._engine.mirror.ledger.files.get(replay.path) if self._engine.mirror else None
        self._engine.saves.catch_up(replay, entry.version if entry else None)

    def is_ignored(self, path: str) -> bool:
        return self._engine.ignoring.ignores(path)

    def bytes_of(self, replay: Replay, content: bytes | Blob) -> bytes:
        if isinstance(content, Blob) and content.size > CONTENT_BYTES_MAX:
            raise UserError(f"{replay.path} is over {CONTENT_BYTES_MAX >> 20} MB. Read it from the folder instead.")
        try:
            return b"".join(self._replica.stream(replay, content))
        except (PartLostError, RecordError):
            raise UserError(f"{replay.path} is damaged here. Sync with another device, and try again.") from None
