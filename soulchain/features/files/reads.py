"""Which version a write was made from, as far as the reads and writes of one `Soul` tell."""

import threading
from dataclasses import dataclass


@dataclass
class _Open:
    version: str | None  # None once they are of different versions
    count: int = 0


class Reads:
    """The reads of each path that no write has answered yet.

    While they are all of one version, the next write was made from it. Otherwise several writers, or a writer and
    an indexer, may share this object, and the node tells from the content as it does for a save in the folder.
    """

    def __init__(self) -> None:
        self._open: dict[str, _Open] = {}
        self._lock = threading.Lock()

    def note(self, path: str, version: str) -> None:
        with self._lock:
            reads = self._open.setdefault(path, _Open(version))
            reads.count += 1
            if reads.version != version:
                reads.version = None

    def answer(self, path: str) -> str | None:
        """A write has come. Returns its base, if that is certain."""
        with self._lock:
            if (reads := self._open.get(path)) is None:
                return None
            reads.count -= 1
            if not reads.count:
                del self._open[path]
            return reads.version
