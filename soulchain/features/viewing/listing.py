"""What a viewer lists of each file, and what has changed since it last asked."""

import soulchain_crdt as crdt
from soulchain.base.jobs import Job
from soulchain.features.viewing.api import ListedFile
from soulchain.sync.replica import guarded
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import Replica, device_id

_EPOCH_BYTES = 8


class FileListing:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.clear()
        replica.store.on_loss.append(lambda tag: self.clear())
        replica.store.on_release.append(lambda tag: self.clear())

    @property
    def cursor(self) -> str:
        return f"{self._epoch}.{self._seen_seq}"

    @property
    def is_behind(self) -> bool:
        return bool(self._stale) or self._seen_seq != self._replica.store.last_seq

    def clear(self) -> None:
        """Every viewer then gets the whole list again."""
        self._epoch = self._replica.world.entropy(_EPOCH_BYTES).hex()
        self._files: dict[bytes, tuple[int, str, ListedFile | None]] = {}
        self._stale: set[bytes] = set()
        self._seen_seq = 0

    def refresh(self) -> Job[None]:
        store = self._replica.store
        while self.is_behind:
            if not self._stale:
                self._stale, self._seen_seq = set(store.tags_since(self._seen_seq)), store.last_seq
            elif handle := self._replica.open_file(tag := self._stale.pop()):
                self._files[tag] = self._seen_seq, handle.path, self._entry_of(handle)
            elif tag in self._files:  # its very name is forgotten
                self.clear()
            yield len(self._stale)

    def since(self, cursor: str) -> tuple[bool, dict[str, ListedFile | None]]:
        """Whether that is all, and the entries by path. A deleted file has None."""
        epoch, _, seq = cursor.partition(".")
        if epoch != self._epoch or not seq.isdecimal():
            return True, {path: entry for _, path, entry in self._files.values() if entry}
        return False, {path: entry for at, path, entry in self._files.values() if at > int(seq)}

    def _entry_of(self, handle: DocumentHandle) -> ListedFile | None:
        if (file := handle.document.render()) is None:
            return None
        content = file.content
        return ListedFile(
            handle.path,
            size_bytes=len(content) if isinstance(content, bytes) else content.size,
            time_ms=handle.time_ms,
            device=device_id(handle.applied[-1].author),
            is_text=isinstance(content, bytes) and crdt.decode(content) is not None,
            conflicts=len(handle.document.conflicts()),
            is_guarded=guarded.is_guarded(self._replica, handle.path),
        )
