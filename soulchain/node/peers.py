"""The sessions of one node: what one stores, the others pass on. It also remembers how far each device has come."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from soulchain.events import Emit, Event
from soulchain.replica.replica import Replica, device_id
from soulchain.store.notes import Notes, Shelf
from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import RUN_BYTES
from soulchain_protocol.records import Record
from soulchain_protocol.session import Host, Peer, Session

CROSSED_DIALS_S = 5.0
CLOCK_SKEW_MS_MAX = 5 * 60 * 1000


class DuplicateError(PeerError):
    """Another connection to the same node is kept instead."""


class Contact(Struct, frozen=True):
    last_ms: int = 0
    synced_seq: int = 0  # it has all records that had arrived here by then


@dataclass(eq=False)
class Connection:
    session: Session
    wake: Callable[[], None]
    """Tells the transport to drain the session, and to close the connection if it is superseded."""
    began_s: float
    skew_ms: int = 0
    has_synced: bool = False
    is_superseded: bool = False

    @property
    def device(self) -> str:
        peer = self.session.peer
        return device_id(peer.device_key) if peer and peer.device_key else "keeper"


class Peers:
    def __init__(self, replica: Replica, notes: Notes, on_stored: Callable[[list[Record]], None], emit: Emit) -> None:
        self._replica = replica
        self._store = replica.store
        self._database = replica.database
        self._world = replica.world
        self._on_stored = on_stored
        self._emit = emit
        run = self._world.entropy(RUN_BYTES)
        self._host = Host(replica.keys.access, replica.store, run, replica.device, replica.certificate)
        self._saved_contacts = Shelf(notes, "contacts", Contact)
        self._contacts: dict[bytes, Contact] = {}
        self.open: dict[bytes, Connection] = {}
        """By the peer's run, which tells clones of one device apart."""

    def connect(self, wake: Callable[[], None], *, is_initiator: bool) -> Connection:
        now_s = self._world.steady_s()
        session = Session(self._host, is_initiator=is_initiator, now_s=now_s, clock_ms=self._world.clock_ms())
        return Connection(session, wake, now_s)

    def receive(self, connection: Connection, data: bytes) -> None:
        """After any error the transport must call `disconnect`."""
        session, was_open = connection.session, connection.session.peer is not None
        if stored := session.receive(data, self._world.steady_s()):
            self._on_stored(stored)
            for other in self.open.values():
                if other is not connection:
                    other.session.offer([record.id for record in stored])
                    other.wake()
        connection.wake()
        if (peer := session.peer) is None or connection.is_superseded:
            return
        if not was_open:
            self._admit(connection, peer)
        if peer.device_key:
            has_all = session.is_reconciled and not session.peer_lacks
            synced_seq = self._store.last_seq if has_all else self.contact(peer.device_key).synced_seq
            self._contacts[peer.device_key] = Contact(self._world.clock_ms(), synced_seq)
        if session.is_synced and not connection.has_synced:
            connection.has_synced = True
            self.save_contacts()
            self._emit(Event("synced", device=connection.device))

    def disconnect(self, connection: Connection, reason: str = "") -> None:
        connection.session.close()
        if (peer := connection.session.peer) and self.open.get(peer.run) is connection:
            del self.open[peer.run]
            self._emit(Event("disconnected", device=connection.device, detail=reason))

    def push(self, records: list[Record]) -> None:
        for connection in self.open.values():
            connection.session.push([record.id for record in records])
            connection.wake()

    def to_device(self, device_key: bytes) -> list[Connection]:
        return [each for each in self.open.values() if each.session.peer and each.session.peer.device_key == device_key]

    def contact(self, device_key: bytes) -> Contact:
        return self._contacts.get(device_key) or self._saved_contacts.get(device_key.hex()) or Contact()

    def save_contacts(self) -> None:
        with self._database.transaction(is_durable=False):
            for device_key, contact in self._contacts.items():
                self._saved_contacts.put(device_key.hex(), contact)
        self._contacts.clear()

    def _admit(self, connection: Connection, peer: Peer) -> None:
        self._replica.mend_certificates()
        connection.skew_ms = peer.clock_ms - self._world.clock_ms()
        if (older := self.open.get(peer.run)) is None:
            self._emit(Event("connected", device=connection.device))
        elif self._prefers(older, connection, peer):
            raise DuplicateError
        else:
            older.is_superseded, connection.has_synced = True, older.has_synced
            older.wake()
        self.open[peer.run] = connection

    def _prefers(self, older: Connection, newer: Connection, peer: Peer) -> bool:
        """Of two crossed dials both sides keep the lower run's. Any later connection means that the old one is dead."""
        are_crossed = older.session.is_initiator != newer.session.is_initiator
        is_lower_runs = older.session.is_initiator == (self._host.run < peer.run)
        return are_crossed and abs(newer.began_s - older.began_s) < CROSSED_DIALS_S and is_lower_runs
