"""Reading and writing the soul's files from inside the node. A write here counts exactly as an editor's save does."""

import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulchain.errors import UserError
from soulchain.folder.ignore import IgnoreRules
from soulchain.folder.paths import RefusedError, check_path
from soulchain.replica.replay import TABLE_PREFIX, PartLostError, Replay
from soulchain_crdt import Blob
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
        replay = self.open(path)
        if (self._engine.mirror or IgnoreRules()).ignores(replay.path):
            raise UserError(f"{path} is ignored, so it would not sync. Choose another path, or change .soulignore.")
        old = replay.document.render()
        if content is None:
            self._replica.save(replay, None)
        else:
            self._replica.save_bytes(replay, content, is_executable=bool(old and old.executable))

    def bytes_of(self, replay: Replay, content: bytes | Blob) -> bytes:
        if isinstance(content, Blob) and content.size > CONTENT_BYTES_MAX:
            raise UserError(f"{replay.path} is over {CONTENT_BYTES_MAX >> 20} MB. Read it from the folder instead.")
        try:
            return b"".join(self._replica.stream(replay, content))
        except (PartLostError, RecordError):
            raise UserError(f"{replay.path} is damaged here. Sync with another device, and try again.") from None
