"""Taking, listing and deleting snapshots."""

import math
from collections.abc import Callable

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, finish
from soulchain.base.times import time_of
from soulchain.features.history import api
from soulchain.features.history.api import Snapshot
from soulchain.features.history.past import Past
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.replica import PartsByDigest, Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.snapshots import Label, SnapshotTable
from soulchain.sync.skipping.selection import Selection

NAME_LETTERS_MAX = 64
CHANGED_MEANWHILE_MAX = 64  # as many as are read in the turn that records the snapshot


class SnapshotService:
    def __init__(
        self, replica: Replica, catalog: Catalog, past: Past, selection: Selection, catch_up: Callable[[], Job[None]]
    ) -> None:
        self._replica = replica
        self._catalog = catalog
        self._past = past
        self._selection = selection
        self._catch_up = catch_up

    def routes(self) -> list[Route]:
        return [
            route(api.TakeSnapshot).to(self.take),
            route(api.ListSnapshots).to(self.list_all),
            route(api.DeleteSnapshot).to(self.delete),
        ]

    def take(self, name: str, message: str, changelog: str, scores: dict[str, float]) -> Job[Snapshot]:
        replica = self._replica
        self._check_name(name)
        if not all(map(math.isfinite, scores.values())):
            raise UserError("A score must be a finite number. Correct it.")
        yield from self._catch_up()
        self._require_whole()
        knows, table = replica.knows, SnapshotTable.open(replica, snapshot_id := replica.world.entropy(6).hex())
        parts = yield from self._gather(table)
        self._check_name(name)
        self._require_whole()
        if not all(replica.store.has_part(part) for hashes in parts.values() for part in hashes):
            raise UserError("A forget came while the snapshot was being taken. Take it again.")
        device, now_ms = device_id(replica.device.public_key), replica.world.clock_ms()
        label = Label(name, now_ms, device, len(table.listing), message, changelog, scores)
        with replica.database.transaction(), replica.knowing(knows):
            SnapshotTable.open(replica, snapshot_id).adopt(table.listing, parts)
            snapshots.set_label(replica, snapshot_id, label)
        return self._describe(snapshot_id, label)

    def list_all(self) -> list[Snapshot]:
        return [self._describe(*item) for item in snapshots.labels(self._replica).items()]

    def delete(self, name: str) -> None:
        snapshot_id = self._past.held_snapshot_id(name)
        with self._replica.database.transaction():
            snapshots.set_label(self._replica, snapshot_id, None)
            SnapshotTable.open(self._replica, snapshot_id).delete()

    def _gather(self, table: SnapshotTable) -> Job[PartsByDigest]:
        """Files that change meanwhile are read again, so that the snapshot is of the moment at which this ends."""
        replica, parts = self._replica, dict[bytes, tuple[bytes, ...]]()
        paths, earlier = (yield from self._catalog.existing()), list(snapshots.labels(replica))
        while True:
            seq = replica.store.last_seq
            parts |= yield from table.gather(paths, earlier)
            paths, earlier = self._changed_since(seq), []
            if len(paths) <= CHANGED_MEANWHILE_MAX:
                parts |= finish(table.gather(paths, ()))
                break
        attachments = {listed.attachment for listed in table.listing.values()}
        return {digest: hashes for digest, hashes in parts.items() if digest.hex() in attachments}

    def _require_whole(self) -> None:
        self._selection.require_whole("going back to a snapshot from here would delete them")

    def _changed_since(self, seq: int) -> list[str]:
        return [each.path for each in map(self._replica.open_file, self._replica.store.tags_since(seq)) if each]

    def _check_name(self, name: str) -> None:
        if not (0 < len(name) <= NAME_LETTERS_MAX and name.isprintable()):
            raise UserError(f"A snapshot's name has 1 to {NAME_LETTERS_MAX} printable characters. Choose another.")
        if any(label.name == name for label in snapshots.labels(self._replica).values()):
            raise UserError(f"There is a snapshot {name} already. Choose another name, or delete that one.")

    def _describe(self, key: str, label: Label) -> Snapshot:
        device, time = Roster(self._replica).name_of(label.device), time_of(label.time)
        return Snapshot(key, label.name, time, device, label.files, label.message, label.changelog, label.scores)
