"""The "custody" area of `operations`: keepers, the roster, and the store's end of bundles."""

from soulchain.base.errors import UserError
from soulchain.features.bundles.file import BATCH_BYTES
from soulchain.features.rotation.migration import Migration
from soulchain.sync.core import SyncCore
from soulchain.sync.keeper_reports import Keeper
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Member, checked_name
from soulchain.sync.store_switch import predecessor_of
from soulchain_protocol.credential import write_credential
from soulchain_protocol.errors import PeerError, RecordError
from soulchain_protocol.records import Record, part_hash

RECORDS_PER_PAGE = 512
ID_LETTERS_MIN = 4

_NOT_A_KEEPER = "This node is a device, and only a keeper has a quota. Run this on the keeper."


class CustodyService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._store = core.store
        self._access = core.replica.keys.access
        if predecessor := predecessor_of(core.local_state):
            Migration(core, predecessor).enlist()

    def resume(self) -> None:
        """Called when a store that has a predecessor is opened. Making this object has seen to it."""

    def credential(self) -> str:
        return write_credential(self._access)

    def keepers(self) -> list[Keeper]:
        return self._core.peers.keepers()

    def usage(self) -> None:
        """Only a keeper has any."""

    def set_quota(self, quota_bytes: int) -> None:
        raise UserError(_NOT_A_KEEPER)

    def rename(self, device: str, name: str) -> str:
        self._core.roster.set_name((member := self._find(device)).key, checked_name(name))
        return member.name

    def retire(self, device: str) -> str:
        member = self._find(device)
        if member.key == self._core.replica.device.public_key:
            raise UserError("A device cannot retire itself. Run this on one that stays.")
        self._core.roster.set_retired(member.key, is_retired=True)
        return member.name

    def retired(self) -> dict[str, str]:
        return {device_id(member.key): member.name for member in self._core.roster.retired()}

    def page(self, after: int) -> tuple[int, list[bytes], list[bytes]]:
        """Where the next page begins, the next live records if there are any, and their authors' certificates."""
        query = "SELECT seq, id FROM records WHERE seq > ? AND is_live ORDER BY seq LIMIT ?"
        records, size = [], 0
        for seq, record_id in self._core.database.run(query, after, RECORDS_PER_PAGE):
            if (record := self._store.record(record_id)) is None:
                raise self._core.database.damaged("a record does not read back")
            records.append(record)
            after, size = seq, size + len(record.data)
            if size >= BATCH_BYTES:
                break
        authors = sorted({record.envelope.author for record in records})
        return after, [record.data for record in records], list(map(self._core.replica.keys.certify, authors))

    def part(self, part_hash: bytes, record_id: bytes) -> bytes:
        """Empty if the record that lists it has been replaced."""
        if record_id not in self._store.ids:
            return b""
        if (sealed := self._store.part(part_hash)) is None:
            raise self._core.database.damaged("a part does not read back")
        return sealed

    def lacking_parts(self, records: list[bytes]) -> list[bytes]:
        listed = (part for record in self._new(records) for part in record.envelope.parts)
        return [part for part in dict.fromkeys(listed) if not self._store.has_part(part)]

    def take_part(self, sealed: bytes) -> None:
        self._store.add_part(part_hash(sealed), sealed)

    def take(self, records: list[bytes], certificates: list[bytes]) -> int:
        """The caller has checked these, but the file may have changed since. Returns how many are new."""
        certified = {self._access.certified_device(each): each for each in certificates}
        try:
            for record in (new := self._new(records)):
                record.verify(self._access.soul_key)
            stored = self._store.add(new, {certified[record.envelope.author] for record in new})
        except (RecordError, PeerError, KeyError):
            raise UserError("The bundle or the store changed while it was applied. Apply it again.") from None
        self._core.peers.pass_on(stored)
        return len(stored)

    def finish_applying(self) -> None:
        """A whole bundle counts as a sync, for files that wait for one."""
        self._core.stop_awaiting()
        self._core.history_arrived()

    def _new(self, records: list[bytes]) -> list[Record]:
        unheld = (record for record in map(Record.parse, records) if record.id not in self._store.ids)
        return [each for each in unheld if not self._store.is_covered(each.envelope.tag, each.envelope.position)]

    def _find(self, device: str) -> Member:
        roster = self._core.roster
        for members in (roster.members(), roster.retired()):
            found = [member for member in members if member.name == device]
            if not found and len(device) >= ID_LETTERS_MIN:
                found = [member for member in members if device_id(member.key).startswith(device.lower())]
            if len(found) > 1:
                raise UserError(f'Several devices match "{device}". Give the id of one: {_listed(found)}.')
            if found:
                return found[0]
        raise UserError(f'There is no device "{device}". Choose one of {_listed(roster.members())}.')


def _listed(members: list[Member]) -> str:
    return ", ".join(f"{member.name} ({device_id(member.key)})" for member in members)
