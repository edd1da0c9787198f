"""The sessions of one node: what one stores, the others pass on. It also remembers how far each device has come.

A keeper proves nothing about itself, so what it confirms is kept apart, and is called "stored" and never "synced".
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256

from msgspec import Struct

from soulchain.base.errors import StoreFullError
from soulchain.base.events import Emit, Event
from soulchain.base.times import time_of
from soulchain.sync.compatibility import Compatibility
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.keeper_reports import A_KEEPER, Keeper
from soulchain.sync.keeper_store import KeeperStore
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster, default_keeper_name, is_name
from soulchain.sync.skipping.facts import describe
from soulchain.sync.skipping.selection import Selection
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import RUN_BYTES, Skipped
from soulchain_protocol.records import Record
from soulchain_protocol.session import Host, Peer, Session

CROSSED_DIALS_S = 5.0
CLOCK_SKEW_MS_MAX = 5 * 60 * 1000
STORE_FAULT_SHOWN_S = 60.0  # a peer that is still there tries again well within that
KEEPERS_REMEMBERED_MAX = 32
BROADCASTS_REMEMBERED_MAX = 4096

_FULL = 'A keeper is full, and has not stored all changes. Run "soulchain quota SIZE" there, or delete large files.'
_RETIRED = (
    "This device has been retired, so it sends nothing, and its changes stay here. To make it a member again, stop the "
    'node and run "soulchain join".'
)


class DuplicateError(PeerError):
    """Another connection to the same node is kept instead."""


class Contact(Struct, frozen=True):
    last_ms: int = 0
    synced_seq: int = 0  # it has all records that had arrived here by then
    is_full: bool = False  # whether either side had to turn records away
    skipped_documents: int = 0  # of which it holds no copy
    skipped_files: int = 0
    heard_seq: int = 0  # as `synced_seq`, but it may have skipped some
    name: str = ""  # that a keeper gives itself

    @property
    def caught_up_seq(self) -> int:
        return max(self.synced_seq, self.heard_seq)


@dataclass(eq=False)
class Connection:
    session: Session
    wake: Callable[[], None]
    """Tells the transport to drain the session, and to close the connection if it is superseded."""
    began_s: float
    peer_id: str = ""
    """As the transport knows the other side. It is all that tells keepers apart."""
    skew_ms: int = 0
    has_synced: bool = False
    was_full: bool = False
    is_superseded: bool = False
    lacks_awaited: bool = False
    """Whether the peer has said that it lacks a document whose records were lost here."""

    @property
    def device(self) -> str:
        peer = self.session.peer
        return device_id(peer.device_key) if peer and peer.device_key else A_KEEPER


class Peers:
    def __init__(
        self,
        holder: Replica | KeeperStore,
        local_state: LocalState,
        on_stored: Callable[[list[Record]], None],
        emit: Emit,
        selection: Selection | None = None,
        keeper_name: Callable[[], str] = lambda: "",
    ) -> None:
        self._keeper_name = keeper_name
        self._holder = holder
        self._selection = selection
        self._store = holder.store if isinstance(holder, Replica) else holder
        self._database = local_state.database
        self._world = local_state.world
        self._on_stored = on_stored
        self._emit = emit
        self._unread = 0
        self._store_faults: dict[str, tuple[str, float]] = {}  # why and when the store refused what a device sent
        self._roster = Roster(holder) if isinstance(holder, Replica) else None
        self._is_retired = False
        self.compatibility = Compatibility(self._store, self._roster, emit)
        self.run = run = self._world.entropy(RUN_BYTES)
        if isinstance(holder, Replica):
            access, device = holder.keys.access, holder.device
            host = Host(access, holder.store, run, device, holder.certificate, unread=lambda: self._unread)
            host = replace(host, describe=partial(describe, holder))
        else:
            host = Host(holder.access, holder, run, has_room=holder.has_room)
        self._host = replace(host, admits=self.compatibility.admits, may_send=lambda: not self._is_retired)
        self._host = replace(self._host, is_coming=self._is_coming)
        self.is_download_capped = False
        self.take_broadcast: Callable[[bytes], bool] = lambda sealed: True
        """Says whether to pass it on."""
        self._broadcast_digests: dict[bytes, None] = {}
        self._saved_keepers = LocalTable(local_state, "keepers", dict[str, Contact])
        self._keepers: dict[str, Contact] = {}
        self._saved_contacts = LocalTable(local_state, "contacts", Contact)
        self._contacts: dict[bytes, Contact] = {}
        self.open: dict[bytes, Connection] = {}
        """By the peer's run, which tells clones of one device apart."""
        if selection:
            selection.on_wanted, selection.on_missing = self._ask_for, self._tell_missing
            self._host = replace(self._host, missing=selection.missing_of)

    @property
    def awaits_parts(self) -> bool:
        return any(connection.session.awaits_parts for connection in self.open.values())

    @property
    def is_synced_with_whole_copy(self) -> bool:
        sessions = (connection.session for connection in self.open.values() if not connection.lacks_awaited)
        return any(session.is_synced and not session.peer_skipped.documents for session in sessions)

    def connect(self, wake: Callable[[], None], *, is_initiator: bool, peer_id: str = "") -> Connection:
        now_s, clock_ms = self._world.steady_s(), self._world.clock_ms()
        # An older node that hears our hello dials again at once, however often it has been refused.
        is_told = peer_id in self.compatibility.told
        host = replace(self._host, selector=self._selection) if self._is_selective else self._host
        host = replace(host, name=self._keeper_name(), take_missing=lambda found: self._take_missing(connection, found))
        host = replace(host, take_broadcast=lambda sealed: self.broadcast(sealed, source=connection))
        session = Session(host, is_initiator=is_initiator, now_s=now_s, clock_ms=clock_ms, listens_first=is_told)
        connection: Connection = Connection(session, wake, now_s, peer_id)
        return connection

    def receive(self, connection: Connection, data: bytes) -> None:
        """After any error the transport must call `disconnect`."""
        session, was_open = connection.session, connection.session.peer is not None
        try:
            stored = session.receive(data, self._world.steady_s())
        except StoreFullError as error:
            if session.peer:
                self._store_faults[connection.device] = str(error), self._world.steady_s()
            raise
        if stored:
            self.pass_on(stored, source=connection)
        connection.wake()
        if (refused := session.refused) and refused.device_key:
            self._list(refused)
            self.compatibility.refuse(session, refused.device_key, refused.format, connection.peer_id)
        if (peer := session.peer) is None or connection.is_superseded:
            return
        if not was_open:
            self._admit(connection, peer)
        if peer.device_key:
            self._contacts[peer.device_key] = self._updated(self.contact(peer.device_key), session)
        else:
            known = self._keepers.get(connection.peer_id) or self._known_keepers().get(connection.peer_id)
            self._keepers[connection.peer_id] = self._updated(known or Contact(), session)
        self._announce(connection)

    def pass_on(self, stored: list[Record], source: Connection | None = None) -> None:
        """Follow up on records from elsewhere that the store has just added."""
        self._on_stored(stored)
        if self._roster and any(record.envelope.tag == self._roster.tag for record in stored):
            self._follow_roster()
        for other in self.open.values():
            if other is not source:
                other.session.offer([record.id for record in stored])
                other.wake()

    def disconnect(self, connection: Connection, reason: str = "") -> None:
        connection.session.close()
        if (peer := connection.session.peer) and self.open.get(peer.run) is connection:
            del self.open[peer.run]
            self._emit(Event("disconnected", device=connection.device, detail=reason))

    def push(self, records: list[Record]) -> None:
        for connection in self.open.values():
            connection.session.push([record.id for record in records])
            connection.wake()

    def broadcast(self, sealed: bytes, source: Connection | None = None) -> None:
        """Every node passes each one on once, so that it also reaches devices with no connection of their own."""
        if (digest := sha256(sealed).digest()) in self._broadcast_digests:
            return
        self._broadcast_digests[digest] = None
        if len(self._broadcast_digests) > BROADCASTS_REMEMBERED_MAX:
            del self._broadcast_digests[next(iter(self._broadcast_digests))]
        if source is None or self.take_broadcast(sealed):
            for other in self.open.values():
                if other is not source:
                    other.session.broadcast(sealed)
                    other.wake()

    def tell_unread(self, count: int) -> None:
        """So many files here have yet to be read."""
        if count != self._unread:
            self._unread = count
            for connection in self.open.values():
                connection.wake()

    def ask_again(self) -> None:
        """There is room now for records that were declined."""
        for connection in self.open.values():
            connection.session.ask_again()
            connection.wake()

    def start_over(self) -> None:
        for connection in self.open.values():
            connection.is_superseded = True
            connection.wake()

    def full_devices(self) -> list[Connection]:
        """To members that skip nothing, and know that we may. So no two devices can each rely on the other."""
        if self._roster is None or self._is_retired:
            return []
        members = {member.key for member in self._roster.members()}
        return [
            each
            for each in self.open.values()
            if (peer := each.session.peer) and peer.device_key in members and not peer.skips
            if each.session.is_selective and each.session.is_reconciled and not each.is_superseded
        ]

    def keepers(self) -> list[Keeper]:
        found = []
        for peer_id, contact in sorted(self._known_keepers().items()):
            sessions = [each.session for each in self.open.values() if each.peer_id == peer_id]
            if sessions and sessions[0].is_reconciled:
                lacks = sessions[0].peer_lacks + sessions[0].peer_declined
            else:
                lacks = self._store.count_since(contact.synced_seq, except_author=b"")
            name, last_contact = contact.name or default_keeper_name(peer_id), time_of(contact.last_ms)
            found.append(Keeper(peer_id, bool(sessions), not lacks, contact.is_full, lacks, last_contact, name))
        return found

    def problems(self) -> list[str]:
        """Why a sync that has come to rest is not complete."""
        if self._roster and self._roster.is_self_retired:
            return [_RETIRED]
        found = [_FULL] if any(connection.session.peer_declined for connection in self.open.values()) else []
        since_s = self._world.steady_s() - STORE_FAULT_SHOWN_S
        return found + sorted({fault for fault, at_s in self._store_faults.values() if at_s > since_s})

    def to_device(self, device_key: bytes) -> list[Connection]:
        return [each for each in self.open.values() if each.session.peer and each.session.peer.device_key == device_key]

    def contact(self, device_key: bytes) -> Contact:
        return self._contacts.get(device_key) or self._saved_contacts.get(device_key.hex()) or Contact()

    def save_contacts(self) -> None:
        with self._database.transaction(is_durable=False):
            for device_key, contact in self._contacts.items():
                self._saved_contacts.put(device_key.hex(), contact)
            if self._keepers:
                latest = sorted(self._known_keepers().items(), key=lambda item: item[1].last_ms)
                self._saved_keepers.put("all", dict(latest[-KEEPERS_REMEMBERED_MAX:]))
        self._contacts.clear()
        self._keepers.clear()

    @property
    def _is_selective(self) -> bool:
        return bool(self._selection and self._selection.rules)

    def _is_coming(self, part: bytes) -> bool:
        """Without a cap the faster peer wins. Under one, asking both halves the rate. A keeper might stall for ever."""
        devices = (each.session for each in self.open.values() if each.device != A_KEEPER)
        return self.is_download_capped and any(session.is_fetching(part) for session in devices)

    def _ask_for(self, ids: list[bytes]) -> None:
        for connection in self.open.values():
            connection.session.ask_for(ids)
            connection.wake()

    def _tell_missing(self, documents: Mapping[bytes, bool]) -> None:
        for connection in self.open.values():
            connection.session.tell_missing(documents)
            connection.wake()

    def _take_missing(self, source: Connection, documents: Mapping[bytes, bool]) -> None:
        if self._selection and isinstance(self._holder, Replica):
            source.lacks_awaited |= not documents.keys().isdisjoint(self._holder.store.marked(AWAITED))
            self._selection.take_missing(documents)

    def _known_keepers(self) -> dict[str, Contact]:
        return (self._saved_keepers.get("all") or {}) | self._keepers

    def _updated(self, contact: Contact, session: Session) -> Contact:
        has_all = session.is_reconciled and not (session.peer_lacks or session.peer_declined or self._is_retired)
        # Until it is reconciled, it may not have said what it skips.
        known = Skipped(contact.skipped_documents, contact.skipped_files)
        skipped = session.peer_skipped if session.is_reconciled else known
        heard_seq = self._store.last_seq if has_all else contact.heard_seq
        synced_seq = heard_seq if has_all and not skipped.documents else contact.synced_seq
        is_full = bool(session.peer_declined or session.declined)
        name = session.keeper_name if is_name(session.keeper_name) else contact.name
        return Contact(self._world.clock_ms(), synced_seq, is_full, skipped.documents, skipped.files, heard_seq, name)

    def _announce(self, connection: Connection) -> None:
        session = connection.session
        if session.peer_declined and not connection.was_full:
            self._emit(Event("problem", detail=_FULL))
        connection.was_full = bool(session.peer_declined)
        if session.is_synced:
            self._store_faults.pop(connection.device, None)
        if session.is_synced and not connection.has_synced and not (session.declined or session.peer_declined):
            connection.has_synced = True
            self.save_contacts()
            self._emit(Event("stored" if connection.device == A_KEEPER else "synced", device=connection.device))

    def _admit(self, connection: Connection, peer: Peer) -> None:
        if isinstance(self._holder, Replica):
            self._holder.repair_certificates()
        if connection.session.is_selective != self._is_selective:
            raise DuplicateError  # the rules changed during the handshake, so our hello is wrong
        connection.skew_ms = peer.clock_ms - self._world.clock_ms()
        if (older := self.open.get(peer.run)) is None:
            self._emit(Event("connected", device=connection.device))
        elif self._prefers(older, connection, peer):
            raise DuplicateError
        else:
            older.is_superseded, connection.has_synced = True, older.has_synced
            older.wake()
        self.open[peer.run] = connection
        if self._selection:
            connection.session.tell_missing(self._selection.awaited())
            connection.wake()
        if peer.device_key:
            self.compatibility.note_admitted(peer.device_key, connection.peer_id)
        self._follow_roster()

    def _follow_roster(self) -> None:
        if self._roster is None:
            return
        was_retired, self._is_retired = self._is_retired, self._roster.is_self_retired
        if self._is_retired and not was_retired:
            self._emit(Event("problem", detail=_RETIRED))
        elif was_retired and not self._is_retired:
            self.start_over()  # only a new reconciliation finds what was held back
        for connection in self.open.values():
            if connection.session.peer:
                self._list(connection.session.peer)

    def _list(self, peer: Peer) -> None:
        if self._roster and peer.device_key:
            with suppress(StoreFullError):  # the core reports that, and a full node still serves
                self._roster.note_connected(peer.device_key, peer.format)

    def _prefers(self, older: Connection, newer: Connection, peer: Peer) -> bool:
        """Of two crossed dials both sides keep the lower run's. Any later connection means that the old one is dead."""
        are_crossed = older.session.is_initiator != newer.session.is_initiator
        is_lower_runs = older.session.is_initiator == (self.run < peer.run)
        return are_crossed and abs(newer.began_s - older.began_s) < CROSSED_DIALS_S and is_lower_runs
