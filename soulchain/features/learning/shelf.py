"""Some of the soul's files in parsed form. After the first reading, only a file that has changed is read again."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from soulchain.base.jobs import Job
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

T = TypeVar("T")


class Shelf(Generic[T]):
    def __init__(
        self,
        replica: Replica,
        files: Files,
        catalog: Catalog,
        is_wanted: Callable[[str], object],
        parse: Callable[[str, bytes | None, int], T],
        rank: Callable[[T], int] | None = None,
    ) -> None:
        """`parse` gets the path, the content or None for a deleted file, and the time of its last change in ms."""
        self._replica, self._files, self._catalog = replica, files, catalog
        self._is_wanted, self._parse, self._rank = is_wanted, parse, rank
        self._ranked: list[tuple[int, bytes]] = []
        self.edition = 0
        """Grows with each change."""
        self._parsed: dict[bytes, T] = {}
        self._stale: set[bytes] = set()
        self._seen_seq: int | None = None
        replica.store.on_loss.append(lambda tag: self.clear())
        replica.store.on_release.append(lambda tag: self.clear())

    def values(self) -> list[T]:
        return list(self._parsed.values())

    def highest_first(self) -> Iterator[T]:
        """By `rank`. Taking a few costs the same however many there are."""
        return (self._parsed[tag] for _, tag in reversed(self._ranked))

    @property
    def is_current(self) -> bool:
        return self._seen_seq == self._replica.store.last_seq and not self._stale

    def catch_up(self) -> Job[None]:
        store = self._replica.store
        while not self.is_current:
            if self._seen_seq is None:
                listings = yield from self._catalog.listings()
                self._stale = {self._replica.keys.tag(each.path) for each in listings if self._is_wanted(each.path)}
                self._seen_seq = store.last_seq
            elif self._stale:
                self._read(tag := next(iter(self._stale)))
                self._stale.discard(tag)
                yield len(self._stale)
            else:
                self._stale, self._seen_seq = set(store.tags_since(self._seen_seq)), store.last_seq

    def _read(self, tag: bytes) -> None:
        handle = self._replica.open_file(tag)
        if self._rank and tag in self._parsed:
            del self._ranked[bisect_left(self._ranked, (self._rank(self._parsed[tag]), tag))]
        if handle and self._is_wanted(handle.path) and not self._files.is_ignored(handle.path):
            file = handle.document.render()
            content = None if file is None else file.content if isinstance(file.content, bytes) else b""
            self._parsed[tag] = self._parse(handle.path, content, handle.time_ms)
            self.edition += 1
        elif tag in self._parsed:  # it was forgotten
            del self._parsed[tag]
            self.edition += 1
        if self._rank and tag in self._parsed:
            insort(self._ranked, (self._rank(self._parsed[tag]), tag))

    def clear(self) -> None:
        self._parsed, self._ranked, self._stale, self._seen_seq = {}, [], set(), None
        self.edition += 1
