"""What a viewer lists of each file, and what has changed since it last asked.

Listing a file takes rendering it, so the texts of notes are kept. A search then need not render each one again.
"""

from typing import NamedTuple

import soulchain_crdt as crdt
from soulchain.base.jobs import Job
from soulchain.features.viewing.api import ListedFile
from soulchain.sync.replica import guarded
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import Replica, device_id

NOTE_CHARS_MAX = 32 << 10
HELD_CHARS_MAX = 32 << 20

_EPOCH_BYTES = 8


class Changes(NamedTuple):
    is_whole: bool
    files: list[ListedFile]
    gone: list[str]
    moved: dict[str, str]


class _Known(NamedTuple):
    seq: int
    path: str
    listed: ListedFile | None = None  # unless it is deleted
    text: str | None = None
    moved_to: bytes = b""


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
        self._files: dict[bytes, _Known] = {}
        self._held_chars = 0
        self._stale: set[bytes] = set()
        self._seen_seq = 0

    def refresh(self) -> Job[None]:
        store = self._replica.store
        while self.is_behind:
            if not self._stale:
                self._stale, self._seen_seq = set(store.tags_since(self._seen_seq)), store.last_seq
            elif handle := self._replica.open_file(tag := self._stale.pop()):
                self._note(handle)
            elif tag in self._files:  # its very name is forgotten
                self.clear()
            yield len(self._stale)

    def since(self, cursor: str) -> Changes:
        epoch, _, seq = cursor.partition(".")
        is_whole = epoch != self._epoch or not seq.isdecimal()
        news = [each for each in self._files.values() if is_whole or each.seq > int(seq)]
        gone = [] if is_whole else [each for each in news if not each.listed]
        return Changes(
            is_whole,
            files=[each.listed for each in news if each.listed],
            gone=[each.path for each in gone],
            moved={each.path: self._files[each.moved_to].path for each in gone if each.moved_to in self._files},
        )

    def text_of(self, path: str) -> str | None:
        """As of the last refresh, or newer. None if the file is missing or is no text."""
        tag = self._replica.keys.tag(path)
        if (known := self._files.get(tag)) and known.text is not None:
            return known.text
        handle = self._replica.open_file(tag)
        return _text_in(handle.document.render()) if handle else None

    def _note(self, handle: DocumentHandle) -> None:
        if old := self._files.get(handle.tag):
            self._held_chars -= len(old.text or "")
        if (file := handle.document.render()) is None:
            destination = max(handle.applied, key=lambda change: change.body.time).body.moved_to
            self._files[handle.tag] = _Known(
                self._seen_seq, handle.path, moved_to=destination.tag if destination else b""
            )
            return
        content, text = file.content, _text_in(file)
        listed = ListedFile(
            handle.path,
            size_bytes=len(content) if isinstance(content, bytes) else content.size,
            time_ms=handle.time_ms,
            device=device_id(handle.applied[-1].author),
            is_text=text is not None,
            conflicts=len(handle.document.conflicts()),
            is_guarded=guarded.is_guarded(self._replica, handle.path),
        )
        if text and len(text) > min(NOTE_CHARS_MAX, HELD_CHARS_MAX - self._held_chars):
            text = None
        self._held_chars += len(text or "")
        self._files[handle.tag] = _Known(self._seen_seq, handle.path, listed, text)


def _text_in(file: crdt.File | None) -> str | None:
    decoded = crdt.decode(file.content) if file and isinstance(file.content, bytes) else None
    return decoded[0] if decoded else None
