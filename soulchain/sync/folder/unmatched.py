"""Files that may be old copies, and whose history this device lacks because it or another one skips them.

Read now, such a file would count as new, and bring back whatever has been deleted since. So it is left alone until its
history is here, even if the rest of its folder was read long ago. Only tags are kept, so a forget has nothing to erase.

    awaiting its history -> ready to be matched against it -> read
"""

from typing import Protocol

from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.replica.replica import Replica

_MARKS = {True: "copy awaits history", False: "copy has history"}
_WAITS = (
    "It may be an old copy, and its history is not here, so it is left as it is. Sync with a device that skips "
    'nothing. If none is left: "soulchain fetch --give-up".'
)


class Lacking(Protocol):
    def lacks(self, tag: bytes) -> bool: ...

    def ask_for(self, tag: bytes) -> None: ...


class UnmatchedCopies:
    def __init__(self, replica: Replica, lacking: Lacking) -> None:
        self._store, self._tag_of = replica.store, replica.keys.tag
        self._transaction = replica.database.transaction
        self._lacking = lacking
        self._loaded: dict[bytes, bool] | None = None
        replica.database.on_rollback.append(self._doubt_memory)

    def __contains__(self, path: str) -> bool:
        return bool(self._is_waiting) and self._tag_of(path) in self._is_waiting

    def __len__(self) -> int:
        return len(self._is_waiting)

    def require_history(self, path: str) -> None:
        """Raises `RefusedError` while a copy at this path must wait."""
        if self._lacking.lacks(tag := self._tag_of(path)):
            self._set(tag, True)
            self._lacking.ask_for(tag)
        if self._is_waiting.get(tag):
            raise RefusedError(_WAITS)

    def discard(self, path: str) -> None:
        """It has been read, or is gone."""
        if path in self:
            self._set(self._tag_of(path), None)

    def release(self, *, is_synced: bool) -> list[bytes]:
        """Returns the tags of those that can be read now. Before a sync has ended, a history may be partial."""
        arrived = (tag for tag, waits in self._is_waiting.items() if waits and not self._lacking.lacks(tag))
        ready = [tag for tag in arrived if is_synced or not self._store.has_document(tag)]  # or it was given up
        with self._transaction():
            for tag in ready:
                self._set(tag, False)
        return ready

    @property
    def _is_waiting(self) -> dict[bytes, bool]:
        if self._loaded is None:
            self._loaded = {tag: waits for waits, name in _MARKS.items() for tag in self._store.marked(name)}
        return self._loaded

    def _set(self, tag: bytes, is_waiting: bool | None) -> None:
        if is_waiting != self._is_waiting.get(tag):
            with self._transaction():
                for waits, name in _MARKS.items():
                    self._store.mark(name, tag, waits is is_waiting)
            self._is_waiting.pop(tag, None)
            if is_waiting is not None:
                self._is_waiting[tag] = is_waiting

    def _doubt_memory(self) -> None:
        self._loaded = None
