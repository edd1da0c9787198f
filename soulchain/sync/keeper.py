"""A keeper: a node that stores and forwards records, and holds no key that opens or signs one (docs/guides/keepers.md).

It is driven exactly as a `SyncCore` is, but has no documents and no folder.
"""

from contextlib import suppress
from math import inf

from soulchain.base.errors import StoreFullError
from soulchain.base.events import Event
from soulchain.base.signals import Signal
from soulchain.base.world import World
from soulchain.sync.keeper_store import KeeperStore
from soulchain.sync.mounts import Mounts
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Member
from soulchain.sync.store.database import Database
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.secrets import KeeperSecrets
from soulchain_protocol.keys import Signer, derive
from soulchain_protocol.records import Record

TIDY_S = 60.0
FULL_STORE_RETRY_S = 3.0

KEEPER_FULL = 'This keeper is full, and turns changes away. Give it more room with "soulchain quota SIZE".'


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
    """A `Core` without the token."""

    roster_changes = 0
    is_settled = True
    has_unsent = False

    def __init__(self, database: Database, secrets: KeeperSecrets, world: World) -> None:
        self.database = database
        self.mounts = Mounts()
        self.world = world
        self.key = Signer(secrets.device_seed).public_key
        self.access = secrets.access
        self.events = Signal[Event](world)
        self.local_state = LocalState(database, derive(secrets.device_seed, "local"), world)
        self.store = KeeperStore(database, self.local_state, secrets.access)
        self.roster = KeeperRoster(self.store, self.local_state)
        self.peers = Peers(
            self.store, self.local_state, self._take, self.emit, keeper_name=lambda: self.roster.own_name
        )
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
        self.events.send(event)

    def work(self) -> None:
        if self._was_full != self.is_turning_away:
            self._was_full = not self._was_full
            if self._was_full:
                self.emit(Event("problem", detail=KEEPER_FULL))
        if self.next_due_s <= self.world.steady_s():
            self._tidy()

    def set_quota(self, quota_bytes: int) -> None:
        self.store.set_quota(quota_bytes)
        self.peers.ask_again()

    def close(self) -> None:
        try:
            with suppress(StoreFullError):
                self.peers.save_contacts()
                self.store.parts.keep()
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
