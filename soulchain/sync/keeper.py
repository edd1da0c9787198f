"""A keeper: a node that stores and forwards records, and holds no key that opens or signs one (docs/keepers.md).

It is driven exactly as an `Engine` is, but has no documents and no folder.
"""

from contextlib import suppress
from math import inf
from pkgutil import resolve_name

from soulchain.base.errors import StoreFullError, UserError
from soulchain.base.events import Emit, Event
from soulchain.base.world import World
from soulchain.features.status.api import Device, Problem, Status, SyncState, time_of
from soulchain.net.settings import peer_id
from soulchain.rpc.router import AREAS
from soulchain.sync.keeper_store import KeeperStore
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Member
from soulchain.sync.store.database import Database
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.secrets import ONLY_A_KEEPER, KeeperSecrets
from soulchain_protocol.keys import Signer, derive
from soulchain_protocol.records import PART_BYTES_MAX, Record

TIDY_S = 60.0
FULL_STORE_RETRY_S = 3.0

_FULL = 'This keeper is full, and turns changes away. Give it more room with "soulchain quota SIZE".'
_TURNED_AWAY = 'Device {} had changes for which there was no room. Give more with "soulchain quota SIZE".'


class KeeperRoster:
    """The soul's roster is sealed, so a keeper knows devices only by their certificates, and names only itself."""

    def __init__(self, store: KeeperStore, local_state: LocalState) -> None:
        self._store = store
        self._names = LocalTable(local_state, "names", str)

    @property
    def own_name(self) -> str:
        return self._names.get("own") or "keeper"

    def set_own_name(self, name: str) -> None:
        self._names.put("own", name)

    def members(self) -> list[Member]:
        return [Member(key, device_id(key), ()) for key in sorted(self._store.certificates())]

    def name_of(self, device: str) -> str:
        return device


class KeeperCore:
    mirror = None
    roster_changes = 0
    is_settled = True

    def __init__(self, database: Database, secrets: KeeperSecrets, world: World) -> None:
        self.database = database
        self.world = world
        self.key = Signer(secrets.device_seed).public_key
        self.subscribers: list[Emit] = []
        self.local_state = LocalState(database, derive(secrets.device_seed, "local"), world)
        self.store = KeeperStore(database, self.local_state, secrets.access)
        self.roster = KeeperRoster(self.store, self.local_state)
        self.peers = Peers(self.store, self.local_state, self._take, self.emit)
        self.store_problem = ""
        self.next_due_s = -inf  # a crash may have come between a checkpoint and its sweep
        self._owes_erasure = False
        self._was_full = False
        self.store.on_loss.append(lambda tag: self.peers.start_over())

    @property
    def pending(self) -> int:
        return max((connection.session.we_lack for connection in self.peers.open.values()), default=0)

    @property
    def is_turning_away(self) -> bool:
        return any(connection.session.declined for connection in self.peers.open.values())

    def emit(self, event: Event) -> None:
        for subscriber in self.subscribers:
            with suppress(Exception):  # one failing subscriber must harm neither the others nor the node
                subscriber(event)

    def work(self) -> None:
        if self._was_full != self.is_turning_away:
            self._was_full = not self._was_full
            if self._was_full:
                self.emit(Event("problem", detail=_FULL))
        if self.next_due_s <= self.world.steady_s():
            self._tidy()

    def set_quota(self, quota_bytes: int) -> None:
        self.store.set_quota(quota_bytes)
        self.peers.ask_again()

    def close(self) -> None:
        try:
            with suppress(StoreFullError):
                self.peers.save_contacts()
        finally:
            self.database.close()

    def _take(self, records: list[Record]) -> None:
        """Erase before the checkpoint is acknowledged, so that "stored" also means that the old records are gone."""
        if any(record.envelope.is_checkpoint for record in records):
            self._owes_erasure = True
            self._tidy()
            if self.store.used_bytes < self.store.quota_bytes:
                self.peers.ask_again()

    def _tidy(self) -> None:
        try:
            self.peers.save_contacts()
            self.store.erase_replaced(with_unlisted_parts=self._owes_erasure and not self.peers.awaits_parts)
            self._owes_erasure &= self.peers.awaits_parts
            self.store_problem, delay_s = "", TIDY_S
        except StoreFullError as error:
            if self.store_problem != str(error):
                self.emit(Event("problem", detail=str(error)))
            self.store_problem, delay_s = str(error), FULL_STORE_RETRY_S
        self.next_due_s = self.world.steady_s() + delay_s


class KeeperService:
    """The few operations that need no token. It stands in for both `Service` and `Operations`."""

    def __init__(self, core: KeeperCore, soul_name: str) -> None:
        self._core = core
        self._soul_name = soul_name
        self.is_running = False

    def call(self, operation: str, arguments: dict[str, object]) -> object:
        match operation, arguments.get("quota_bytes"):
            case "sync.status", _:
                return self.status()
            case "sync.sync_state", _:
                return self.sync_state()
            case "sync.scan", _:
                return None
            case "custody.keepers", _:
                return self._core.peers.keepers()
            case "custody.usage", _:
                return self._core.store.usage()
            case "custody.set_quota", int(quota_bytes):
                self._core.set_quota(quota_bytes)
                return None
            case "doctor.observe", _:
                return resolve_name(AREAS["doctor"])(self._core).observe()
        raise UserError(ONLY_A_KEEPER)

    def status(self) -> Status:
        core = self._core
        problems = [core.store_problem, _FULL if self._is_full() else "", *core.peers.problems()]
        problems += core.peers.compatibility.refusals()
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
            is_running=self.is_running,
            pending=core.pending,
            devices=[self._device(member) for member in core.roster.members()],
            conflicts=[],
            problems=[Problem("", message) for message in problems if message],
        )

    def sync_state(self) -> SyncState:
        core = self._core
        connections = core.peers.open.values()
        is_in_sync = all(connection.session.is_synced for connection in connections)
        blockers = [_FULL] if core.is_turning_away else core.peers.problems()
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
        lacks = self._core.store.count_since(contact.synced_seq, except_author=member.key)
        return Device(
            id=member.name,
            name=member.name,
            peer_id=peer_id(member.key),
            addresses=[],
            is_this_device=False,
            is_connected=bool(self._core.peers.to_device(member.key)),
            is_synced=not lacks,
            lacks=lacks,
            last_contact=time_of(contact.last_ms) if contact.last_ms else None,
        )
