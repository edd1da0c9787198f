"""Replacing the token. The new soul is built beside the old one, which is not touched until the switch."""

from contextlib import closing

from soulchain.base.errors import UserError
from soulchain.base.jobs import Progress
from soulchain.features.rotation.api import Rotation
from soulchain.features.rotation.held import HeldRecords
from soulchain.features.rotation.origin import write_origin
from soulchain.features.rotation.reseal import Resealer, opened
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.home import Home
from soulchain.sync.replica.handle import PartLostError
from soulchain.sync.store.secrets import Secrets
from soulchain_protocol.errors import RecordError
from soulchain_protocol.rotation import successor_of


def stage_successor(
    home: Home, old: SyncCore, progress: Progress, *, drops_unreadable: bool
) -> tuple[Secrets, Rotation]:
    """The caller then switches to the new store, with these secrets."""
    store_switch.require_no_migration(old.local_state)
    if HeldRecords(old).proposals():
        raise UserError(store_switch.DECIDE_FIRST)
    old.selection.require_whole("a rotation here would lose data", extent="everything")
    secrets = Secrets(successor_of(old.token, old.world.entropy), old.replica.device.seed)
    with store_switch.staging(home), closing(store_switch.staged_core(home, secrets)) as new:
        left_out = _Copy(old, new).run(progress)
        if left_out and not drops_unreadable:
            raise UserError(
                f"This release cannot read {left_out:,} of the records, so nothing was rotated. Upgrade soulchain, "
                "or add --drop-unreadable to go on without them."
            )
        records = len(new.store.ids)
        new.database.scrub()
    return secrets, Rotation(secrets.token.words, records, left_out)


class _Copy:
    def __init__(self, old: SyncCore, new: SyncCore) -> None:
        self._old = old
        self._new = new
        self._resealer = Resealer(old.replica, new.replica)
        self._forgotten: dict[bytes, bytes] = {}
        self._left_out = 0

    def run(self, progress: Progress) -> int:
        """Returns how many records were unreadable."""
        tags = self._old.store.tags()
        live_count = len(self._old.store.ids)
        paths = {}
        for done, tag in enumerate(tags):
            progress(len(tags) - done)
            with self._new.database.transaction(is_durable=False):
                if path := self._copy_document(tag):
                    paths[tag] = path
        if len(self._old.store.ids) < live_count:
            raise self._damaged()
        with self._new.database.transaction():
            store_switch.carry_local_state(self._old, self._new, paths)
            write_origin(self._new.replica, self._old.replica.keys.access.soul_key, self._forgotten)
            # Retired, it would send the new soul to nobody.
            self._new.roster.set_retired(self._new.replica.device.public_key, is_retired=False)
        return self._left_out

    def _copy_document(self, tag: bytes) -> str:
        """In the order of arrival, so that the covered records from which files derive linger here too."""
        old = self._old
        query = "SELECT id, received_ms FROM records WHERE tag = ? ORDER BY seq"
        records = {record.id: record for record in old.store.of_document(tag, with_covered=True)}
        arrivals = {key: received_ms for key, received_ms in old.database.run(query, tag) if key in records}
        changes = [change for key in arrivals if (change := opened(old.replica, records[key]))]
        self._left_out += len(arrivals) - len(changes)
        if not (path := next((change.body.path for change in changes if change.body.path), "")):
            if changes:
                self._forgotten[tag] = changes[-1].id
            return ""
        for change in changes:
            try:
                copies = self._resealer.copy(change, path)
            except RecordError:
                self._left_out += 1
            except PartLostError:
                raise self._damaged() from None
            else:  # retention counts from the first arrival
                aged = [(arrivals[change.id], copy.id) for copy in copies]
                self._new.database.run_many("UPDATE records SET received_ms = ? WHERE id = ?", aged)
        return path

    def _damaged(self) -> UserError:
        return UserError('Some records here are damaged, so nothing was rotated. Run "soulchain verify --repair".')
