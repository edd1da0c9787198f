"""A simulated device's store: real SQLite in memory, which loses at a power loss what its log would.

That is any number of the latest commits, back to the last durable one that wrote something. The files of its
parts lose any of what is not flushed.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from random import Random

from soulchain.base.errors import StoreFullError
from soulchain.sync.store.database import Database

PAGE_BYTES = 1024  # small, so that copies are quick and a full store fails soon
PAGES_MAX = 1 << 30


class MemoryStore:
    def __init__(self, name: str) -> None:
        self.name = name
        self.connection = sqlite3.connect(":memory:", check_same_thread=False)
        self.fallbacks: list[bytes] = []
        """The store as it was before each commit that is not yet durable."""
        self.part_files: dict[bytes, bytes] = {}
        self.unflushed_parts: set[bytes] = set()
        self.part_bytes_max = 1 << 60
        """How much all part files together can take."""
        self.is_battery_backed = False
        """Then each commit is durable. That spares a long run the copies of a large store."""
        self._is_full = False
        self.connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        Database(self.connection, name).create()
        self._configure()

    @property
    def is_full(self) -> bool:
        return self._is_full

    @is_full.setter
    def is_full(self, is_full: bool) -> None:
        self._is_full = is_full
        self._configure()

    def image(self) -> bytes:
        """The bytes of the file."""
        return self.connection.serialize()

    def load(self, image: bytes) -> None:
        self.connection.deserialize(image)
        self.fallbacks.clear()
        self._configure()

    def lose_power(self, chance: Random) -> None:
        if image := chance.choice([*self.fallbacks, None]):
            self.load(image)
        self.fallbacks.clear()
        for part_hash in sorted(self.unflushed_parts):
            sealed = self.part_files.pop(part_hash)
            if (left := chance.choice([None, b"", bytes(len(sealed)), sealed])) is not None:
                self.part_files[part_hash] = left
        self.unflushed_parts.clear()

    def _configure(self) -> None:
        self.connection.execute("PRAGMA secure_delete = ON")
        self.connection.execute(f"PRAGMA max_page_count = {1 if self._is_full else PAGES_MAX}")


class MemoryPartFiles:
    """`step` is called before each change."""

    part_bytes_min = 1000  # small, so that a run has parts of both kinds

    def __init__(self, store: MemoryStore, step: Callable[[str], None]) -> None:
        self._store = store
        self._step = step

    def absence(self) -> str:
        return ""

    def has_room(self, size_bytes: int) -> bool:
        """A store that `is_full` gives no warning."""
        return size_bytes <= self._store.part_bytes_max - sum(map(len, self._store.part_files.values()))

    def hashes(self) -> list[bytes]:
        return list(self._store.part_files)

    def read(self, part_hash: bytes) -> bytes | None:
        return self._store.part_files.get(part_hash)

    def write(self, part_hash: bytes, sealed: bytes) -> None:
        self._step("write part")
        if self._store.is_full or not self.has_room(len(sealed)):
            raise StoreFullError(f"Cannot write the store {self._store.name}. Free some space on its disk.")
        self._store.part_files[part_hash] = sealed
        self._store.unflushed_parts.add(part_hash)

    def flush(self, hashes: Collection[bytes]) -> None:
        self._step("flush parts")
        self._store.unflushed_parts.difference_update(hashes)

    def erase(self, hashes: Collection[bytes]) -> None:
        for part_hash in hashes:
            self._step("erase part")
            del self._store.part_files[part_hash]
            self._store.unflushed_parts.discard(part_hash)


class MemoryDatabase(Database):
    """One run's use of the store. `step` is called before and after each commit that writes something."""

    def __init__(self, store: MemoryStore, step: Callable[[str], None]) -> None:
        super().__init__(store.connection, store.name, MemoryPartFiles(store, step))
        self._store = store
        self._step = step
        self._changes_before = 0
        self._image_before = b""

    @contextmanager
    def _outermost(self, *, is_durable: bool) -> Iterator[None]:
        self._changes_before = self._connection.total_changes
        self._image_before = b"" if is_durable or self._store.is_battery_backed else self._store.image()
        with super()._outermost(is_durable=is_durable):
            yield

    def commit(self, *, is_durable: bool) -> None:
        if self._connection.total_changes == self._changes_before:
            super().commit(is_durable=is_durable)
            return
        self._step("commit")
        super().commit(is_durable=is_durable)
        if is_durable or self._store.is_battery_backed:
            self._store.fallbacks.clear()
        else:
            self._store.fallbacks.append(self._image_before)
        self._step("committed")

    def close(self) -> None:
        """SQLite makes all durable as it closes. The connection stays, because it is the file."""
        self._store.fallbacks.clear()
