"""A simulated device's store: real SQLite in memory, which loses at a power loss what its log would.

That is any number of the latest commits, back to the last durable one that wrote something.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

from soulchain.sync.store.database import Database

PAGE_BYTES = 1024  # small, so that copies are quick and a full store fails soon
PAGES_MAX = 1 << 30


class MemoryStore:
    def __init__(self, name: str) -> None:
        self.name = name
        self.connection = sqlite3.connect(":memory:", check_same_thread=False)
        self.fallbacks: list[bytes] = []
        """The store as it was before each commit that is not yet durable."""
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

    def _configure(self) -> None:
        self.connection.execute("PRAGMA secure_delete = ON")
        self.connection.execute(f"PRAGMA max_page_count = {1 if self._is_full else PAGES_MAX}")


class MemoryDatabase(Database):
    """One run's use of the store. `step` is called before and after each commit that writes something."""

    def __init__(self, store: MemoryStore, step: Callable[[str], None]) -> None:
        super().__init__(store.connection, store.name)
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
