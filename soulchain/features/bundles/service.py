"""The store's end of bundles."""

from collections.abc import Callable

from soulchain.base.errors import UserError
from soulchain.features.bundles import api
from soulchain.features.bundles.api import BATCH_BYTES
from soulchain.rpc.router import Route, route
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import Replica
from soulchain.sync.skipping.selection import Selection
from soulchain_protocol.errors import PeerError, RecordError
from soulchain_protocol.records import Record, part_hash

RECORDS_PER_PAGE = 512


class BundleService:
    def __init__(self, replica: Replica, peers: Peers, selection: Selection, count_as_sync: Callable[[], None]) -> None:
        self._selection = selection
        self._replica = replica
        self._store = replica.store
        self._access = replica.keys.access
        self._peers = peers
        self._count_as_sync = count_as_sync

    def routes(self) -> list[Route]:
        return [
            route(api.ReadPage).to(self.page),
            route(api.ReadPart).to(self.part),
            route(api.ListLackingParts).to(self.lacking_parts),
            route(api.AddPart).to(self.take_part),
            route(api.AddRecords).to(self.take),
            route(api.FinishBundle).to(self._count_as_sync),
        ]

    def page(self, after: int) -> tuple[int, list[bytes], list[bytes]]:
        self._selection.require_whole("a bundle would be no backup of the soul", extent="everything")
        query = "SELECT seq, id FROM records WHERE seq > ? AND is_live ORDER BY seq LIMIT ?"
        records, size = [], 0
        for seq, record_id in self._replica.database.run(query, after, RECORDS_PER_PAGE):
            if (record := self._store.record(record_id)) is None:
                raise self._replica.database.damaged("a record does not read back")
            records.append(record)
            after, size = seq, size + len(record.data)
            if size >= BATCH_BYTES:
                break
        authors = sorted({record.envelope.author for record in records})
        return after, [record.data for record in records], list(map(self._replica.keys.certify, authors))

    def part(self, part_hash: bytes, record_id: bytes) -> bytes:
        if record_id not in self._store.ids:
            return b""
        if (sealed := self._store.part(part_hash)) is None:
            raise self._replica.database.damaged("a part does not read back")
        return sealed

    def lacking_parts(self, records: list[bytes]) -> list[bytes]:
        listed = (part for record in self._new(records) for part in record.envelope.parts)
        return [part for part in dict.fromkeys(listed) if not self._store.has_part(part)]

    def take_part(self, sealed: bytes) -> None:
        self._store.add_part(part_hash(sealed), sealed)

    def take(self, records: list[bytes], certificates: list[bytes]) -> int:
        """The caller has checked these, but the file may have changed since."""
        certified = {self._access.certified_device(each): each for each in certificates}
        try:
            for record in (new := self._new(records)):
                record.verify(self._access.soul_key)
            stored = self._store.add(new, {certified[record.envelope.author] for record in new})
        except (RecordError, PeerError, KeyError):
            raise UserError("The bundle or the store changed while it was applied. Apply it again.") from None
        self._peers.pass_on(stored)
        return len(stored)

    def _new(self, records: list[bytes]) -> list[Record]:
        unheld = (record for record in map(Record.parse, records) if record.id not in self._store.ids)
        return [each for each in unheld if not self._store.is_covered(each.envelope.tag, each.envelope.position)]
