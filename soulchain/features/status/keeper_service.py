"""A keeper's status. It can read nothing, so it tells only of devices and of room."""

from collections.abc import Callable

from soulchain.base.times import time_of
from soulchain.features.devices.api import Device
from soulchain.features.status import api
from soulchain.features.status.api import DeviceIdentity, Problem, Status, SyncState
from soulchain.net.settings import peer_id
from soulchain.rpc.router import Route, route
from soulchain.sync.keeper import KEEPER_FULL, KeeperCore
from soulchain.sync.replica.roster import Member
from soulchain.sync.skipping.notices import shortfall
from soulchain_protocol.records import PART_BYTES_MAX

_TURNED_AWAY = 'Device {} had changes for which there was no room. Give more with "soulchain quota SIZE".'


class KeeperStatusService:
    def __init__(
        self, core: KeeperCore, soul_name: str, is_running: Callable[[], bool], refusals: Callable[[], list[str]]
    ) -> None:
        self._core = core
        self._soul_name = soul_name
        self._is_running = is_running
        self._refusals = refusals

    def routes(self) -> list[Route]:
        return [
            route(api.GetStatus).to(self.status),
            route(api.GetSyncState).to(self.sync_state),
            route(api.ScanFolder).to(self.scan),
        ]

    def scan(self) -> None:
        """It has no folder."""

    def identity(self) -> DeviceIdentity:
        return DeviceIdentity(self._core.roster.own_name, peer_id(self._core.key), None)

    def status(self) -> Status:
        core = self._core
        problems = [core.store_problem, KEEPER_FULL if self._is_full() else "", *core.peers.problems()]
        problems += core.peers.compatibility.refusals() + self._refusals()
        problems += [
            _TURNED_AWAY.format(member.name)
            for member in core.roster.members()
            if core.peers.contact(member.key).is_full and not core.peers.to_device(member.key)
        ]
        return Status(
            soul=self._soul_name,
            device=core.roster.own_name,
            peer_id=peer_id(core.key),
            folder=None,
            files=0,
            is_running=self._is_running(),
            pending=core.pending,
            devices=[self._device(member) for member in core.roster.members()],
            conflicts=[],
            problems=[Problem("", message) for message in problems if message],
        )

    def sync_state(self) -> SyncState:
        core = self._core
        connections = core.peers.open.values()
        is_in_sync = all(connection.session.is_synced for connection in connections)
        blockers = [KEEPER_FULL] if core.is_turning_away else core.peers.problems()
        return SyncState(
            connected=[connection.device for connection in connections],
            absent=[member.name for member in core.roster.members() if not core.peers.to_device(member.key)],
            is_in_sync=is_in_sync,
            pending=core.pending + sum(connection.session.peer_lacks for connection in connections),
            blocker=core.store_problem or (blockers[0] if blockers and is_in_sync else ""),
        )

    def _is_full(self) -> bool:
        store = self._core.store
        margin_bytes = min(PART_BYTES_MAX, store.quota_bytes // 20)
        return self._core.is_turning_away or store.used_bytes + margin_bytes > store.quota_bytes

    def _device(self, member: Member) -> Device:
        contact = self._core.peers.contact(member.key)
        lacks = self._core.store.count_since(contact.caught_up_seq, except_author=member.key)
        return Device(
            id=member.name,
            name=member.name,
            peer_id=peer_id(member.key),
            addresses=[],
            is_this_device=False,
            is_connected=bool(self._core.peers.to_device(member.key)),
            is_synced=not (lacks or contact.skipped_documents),
            shortfall=shortfall(contact.skipped_documents, contact.skipped_files),
            lacks=lacks,
            last_contact=time_of(contact.last_ms) if contact.last_ms else None,
        )
