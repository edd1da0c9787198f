"""A keeper: a node that stores and forwards records, and holds no key that opens or signs one (docs/keepers.md).

It is driven exactly as an `Engine` is, but has no documents and no folder.
"""

from contextlib import suppress
from math import inf
from pkgutil import resolve_name

from soulchain.errors import StoreFullError, UserError
from soulchain.events import Emit, Event
from soulchain.net.settings import peer_id
from soulchain.node.keeping import KeeperStore
from soulchain.node.operations import AREAS
from soulchain.node.peers import Peers
from soulchain.replica.replica import device_id
from soulchain.replica.roster import Member
from soulchain.reports import Device, Problem, Status, SyncState, time_of
from soulchain.store.database import Database
from soulchain.store.notes import Notes, Shelf
from soulchain.store.secrets import ONLY_A_KEEPER, KeeperSecrets
from soulchain.world import World
from soulchain_protocol.keys import Signer, derive
from soulchain_protocol.records import PART_BYTES_MAX, Record

TIDY_S = 60.0
FULL_STORE_RETRY_S = 3.0

_FULL = 'This keeper is full, and turns changes away. Give it more room with "soulchain quota SIZE".'
_TURNED_AWAY = 'Device {} had changes for which there was no room. Give more with "soulchain quota SIZE".'


class KeeperRoster:
    """The soul's roster is sealed, so a keeper knows devices only by their certificates, and names only itself."""

    def __init__(self, store: KeeperStore, notes: Notes) -> None:
        self._store = store
        self._names = Shelf(notes, "names", str)

    @property
    def own_name(self) -> str:
        return self._names.get("own") or "keeper"

    def set_own_name(self, name: str) -> None:
        self._names.put("own", name)

    def members(self) -> list[Member]:
        return [Member(key, device_id(key), ()) for key in sorted(self._store.certificates())]

    def name_of(self, device: str) -> str:
        return device


class KeeperEngine:
    mirror = None
    roster_changes = 0
    is_settled = True

    def __init__(self, database: Database, secrets: KeeperSecrets, world: World) -> None:
        self.database = database
        self.world = world
        self.key = Signer(secrets.device_seed).public_key
        self.subscribers: list[Emit] = []
        self.notes = Notes(database, derive(secrets.device_seed, "local"), world)
        self.store = KeeperStore(database, self.notes, secrets.access)
        self.roster = KeeperRoster(self.store, self.notes)
        self.peers = Peers(self.store, self.notes, self._take, self.emit)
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

    def __init__(self, engine: KeeperEngine, soul_name: str) -> None:
        self._engine = engine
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
                return self._engine.peers.keepers()
            case "custody.usage", _:
                return self._engine.store.usage()
            case "custody.set_quota", int(quota_bytes):
                self._engine.set_quota(quota_bytes)
                return None
            case "doctor.observe", _:
                return resolve_name(AREAS["doctor"])(self._engine).observe()
        raise UserError(ONLY_A_KEEPER)

    def status(self) -> Status:
        engine = self._engine
        problems = [engine.store_problem, _FULL if self._is_full() else "", *engine.peers.problems()]
        problems += engine.peers.compatibility.refusals()
        problems += [
            _TURNED_AWAY.format(member.name)
            for member in engine.roster.members()
            if engine.peers.contact(member.key).is_full and not engine.peers.to_device(member.key)
        ]
        return Status(
            soul=self._soul_name,
            device=engine.roster.own_name,
            peer_id=peer_id(engine.key),
            folder=None,
            files=0,
            is_running=self.is_running,
            pending=engine.pending,
            devices=[self._device(member) for member in engine.roster.members()],
            conflicts=[],
            problems=[Problem("", message) for message in problems if message],
        )

    def sync_state(self) -> SyncState:
        engine = self._engine
        connections = engine.peers.open.values()
        is_level = all(connection.session.is_synced for connection in connections)
        obstacles = [_FULL] if engine.is_turning_away else engine.peers.problems()
        return SyncState(
            connected=[connection.device for connection in connections],
            absent=[member.name for member in engine.roster.members() if not engine.peers.to_device(member.key)],
            is_level=is_level,
            pending=engine.pending + sum(connection.session.peer_lacks for connection in connections),
            obstacle=engine.store_problem or (obstacles[0] if obstacles and is_level else ""),
        )

    def _is_full(self) -> bool:
        store = self._engine.store
        margin_bytes = min(PART_BYTES_MAX, store.quota_bytes // 20)
        return self._engine.is_turning_away or store.used_bytes + margin_bytes > store.quota_bytes

    def _device(self, member: Member) -> Device:
        contact = self._engine.peers.contact(member.key)
        lacks = self._engine.store.count_since(contact.synced_seq, except_author=member.key)
        return Device(
            id=member.name,
            name=member.name,
            peer_id=peer_id(member.key),
            addresses=[],
            is_this_device=False,
            is_connected=bool(self._engine.peers.to_device(member.key)),
            is_synced=not lacks,
            lacks=lacks,
            last_contact=time_of(contact.last_ms) if contact.last_ms else None,
        )
