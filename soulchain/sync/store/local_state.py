"""What a device remembers for itself and never syncs, such as which version each file came from.

Entries name files, so they are sealed like records and found by keyed hash.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any, Generic, TypeVar, cast

from msgspec import DecodeError, msgpack

from soulchain.base.world import World
from soulchain.sync.store.database import Database
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import Seal, derive, keyed_names
from soulchain_protocol.packing import pack

T = TypeVar("T")


class LocalState:
    def __init__(self, database: Database, secret: bytes, world: World) -> None:
        self.database = database
        self.world = world
        self.seal = Seal(derive(secret, "notes"))
        self.hash_name = keyed_names(derive(secret, "note names"))

    def table_names(self) -> list[str]:
        return self.database.column("SELECT DISTINCT shelf FROM notes")

    def copy_to(self, other: "LocalState", *, but: Callable[[str], bool]) -> None:
        """Seal the entries of all but some tables anew, in the store of the soul's successor."""
        for table in (name for name in self.table_names() if not but(name)):
            for name, value in LocalTable(self, table, object).items():
                LocalTable(other, table, object).put(name, value)


class LocalTable(Generic[T]):
    """The entries of one type, by name."""

    def __init__(self, local_state: LocalState, name: str, holds: type[T]) -> None:
        self._local_state = local_state
        self._database = local_state.database
        self._name = name
        self._decode: Callable[[bytes], tuple[str, T]] = _decoder_of(cast(Hashable, holds)).decode

    def __iter__(self) -> Iterator[T]:
        return (value for _, value in self.items())

    @property
    def is_empty(self) -> bool:
        return not self._database.one("SELECT 1 FROM notes WHERE shelf = ?", self._name)

    def items(self) -> Iterator[tuple[str, T]]:
        rows = self._database.run("SELECT key, sealed FROM notes WHERE shelf = ? ORDER BY rowid", self._name)
        return (self._open(key, sealed) for key, sealed in rows)

    def get(self, name: str) -> T | None:
        key = self._key(name)
        sealed = self._database.one("SELECT sealed FROM notes WHERE (shelf, key) = (?, ?)", self._name, key)
        return None if sealed is None else self._open(key, sealed)[1]

    def put(self, name: str, value: T) -> None:
        key = self._key(name)
        sealed = self._local_state.seal.close(pack((name, value)), key, self._local_state.world.entropy)
        upsert = "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET sealed = ?3"
        self._database.write(upsert, self._name, key, sealed)

    def remove(self, name: str) -> None:
        self._database.write("DELETE FROM notes WHERE (shelf, key) = (?, ?)", self._name, self._key(name))

    def remove_if(self, is_unwanted: Callable[[T], bool]) -> None:
        with self._database.transaction():
            for key, sealed in self._database.run("SELECT key, sealed FROM notes WHERE shelf = ?", self._name):
                if is_unwanted(self._open(key, sealed)[1]):
                    self._database.run("DELETE FROM notes WHERE (shelf, key) = (?, ?)", self._name, key)

    def clear(self) -> None:
        self._database.write("DELETE FROM notes WHERE shelf = ?", self._name)

    def _key(self, name: str) -> bytes:
        return self._local_state.hash_name(f"{self._name}/{name}")

    def _open(self, key: bytes, sealed: bytes) -> tuple[str, T]:
        try:
            return self._decode(self._local_state.seal.open(sealed, key))
        except (RecordError, DecodeError, ValueError, TypeError):
            raise self._database.damaged(f"its local state about {self._name} cannot be decrypted") from None


@cache
def _decoder_of(holds: Any) -> msgpack.Decoder[Any]:
    """What opens under our own seal needs none of the limits that a peer's bytes do, and decodes in one step."""
    return msgpack.Decoder(tuple[str, holds])
