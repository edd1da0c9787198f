"""Which changes were made elsewhere. A clone, or this device before a restore, signs with the same key."""

from collections.abc import Callable, Iterable

from soulchain.sync.replica.handle import OpenedRecord
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_protocol.records import Record


class Authors:
    def __init__(self, local_state: LocalState, own_key: bytes) -> None:
        self._own_key = own_key
        # By tag: for each writer under our key, the first of its records that came from a peer.
        self._received = LocalTable(local_state, "own records received", dict[bytes, int])

    def note_received(self, records: Iterable[Record]) -> None:
        for envelope in (record.envelope for record in records if record.envelope.author == self._own_key):
            firsts = self._received.get(envelope.tag.hex()) or {}
            if envelope.counter < firsts.get(envelope.writer, envelope.counter + 1):
                self._received.put(envelope.tag.hex(), firsts | {envelope.writer: envelope.counter})

    def test_for(self, tag: bytes) -> Callable[[OpenedRecord], bool]:
        """Tells whether a change of this document was made elsewhere."""
        firsts = self._received.get(tag.hex()) or {}

        def is_from_elsewhere(change: OpenedRecord) -> bool:
            writer, counter = change.envelope.position
            return change.author != self._own_key or counter >= firsts.get(writer, counter + 1)

        return is_from_elsewhere
