"""Reading and writing the soul's files from inside the node. A write here counts exactly as an editor's save does."""

import unicodedata
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from soulchain.errors import UserError
from soulchain.folder.ignore import IgnoreRules
from soulchain.folder.paths import RefusedError, check_path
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
        """None deletes. Writes inside one `database.transaction()` cost one flush, and happen all or not at all."""
        old = self.open(path).document.render()
        if content is None:
            self.put(path, None)
        else:
            with self._engine.database.transaction():
                self.put(path, *self._replica.file_of(content, is_executable=bool(old and old.executable)))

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
        path = replay.path
        if self.is_ignored(replay.path):
            raise UserError(f"{path} is ignored, so it would not sync. Choose another path, or change .soulignore.")
        self._engine.guard.check_thawed()
        with self._engine.database.transaction():
            self._replica.save(replay, self._engine.guard.admit(replay, file, is_from_folder=False), parts)
        self._engine.review.notice([replay.tag])  # a proposal shows in the folder without a record

    def is_ignored(self, path: str) -> bool:
        return (self._engine.mirror or IgnoreRules()).ignores(path)

    def bytes_of(self, replay: Replay, content: bytes | Blob) -> bytes:
        if isinstance(content, Blob) and content.size > CONTENT_BYTES_MAX:
            raise UserError(f"{replay.path} is over {CONTENT_BYTES_MAX >> 20} MB. Read it from the folder instead.")
        try:
            return b"".join(self._replica.stream(replay, content))
        except (PartLostError, RecordError):
            raise UserError(f"{replay.path} is damaged here. Sync with another device, and try again.") from None
