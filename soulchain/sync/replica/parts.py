"""Content too large for one record, sealed and opened a part at a time so that memory stays bounded."""

from collections.abc import Iterable, Iterator

from soulchain.base.world import World
from soulchain.sync.replica.handle import PartLostError
from soulchain.sync.store.records import RecordStore
from soulchain_protocol.bodies import PART_CONTENT_BYTES, open_part, seal_part
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.records import part_hash


class Parts:
    def __init__(self, store: RecordStore, keys: SoulKeys, world: World) -> None:
        self._store = store
        self._keys = keys
        self._world = world

    def put(self, content: bytes) -> tuple[bytes, ...]:
        """Returns the hashes by which a record lists the parts. Until one does, they may be swept away."""
        starts = range(0, len(content), PART_CONTENT_BYTES)
        return tuple(self.put_each(content[at : at + PART_CONTENT_BYTES] for at in starts))

    def put_each(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The same, with a part for each piece."""
        for piece in pieces:
            sealed = seal_part(piece, self._keys, self._world.entropy)
            self._store.add_part(name := part_hash(sealed), sealed)
            yield name
        self._store.parts.keep()

    def get(self, hashes: Iterable[bytes]) -> Iterator[bytes]:
        for wanted in hashes:
            if (sealed := self._store.part(wanted)) is None:
                raise PartLostError
            yield open_part(sealed, self._keys)
