"""Giving up documents that are held here and are to be skipped. None goes while it may be the only copy.

    offered to a device that skips nothing -> which has it all -> the file leaves the folder -> the records become stubs

Only the marks outlast a connection. What a peer has confirmed counts no longer than the connection that it said so on.
"""

from collections.abc import Callable
from math import inf

from soulchain.sync.bulk import BulkWrites
from soulchain.sync.folder.recovery import AWAITED
from soulchain.sync.forgetting.erasure import ERASED
from soulchain.sync.mounts import Mounts
from soulchain.sync.peers import Connection, Peers
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.skipping.facts import describe
from soulchain.sync.skipping.selection import Selection
from soulchain.sync.store.records import CHANGED, WITHDRAWN
from soulchain_protocol.skipping import ANYTHING

DOCUMENTS_PER_TURN = 64
ROUND_S = 0.25
IDLE_ROUND_S = 10.0
PATIENCE_S = 5.0  # longer than a replaced file is kept


class Releasing:
    """A `BackgroundTask`."""

    def __init__(
        self,
        replica: Replica,
        selection: Selection,
        peers: Peers,
        mounts: Mounts,
        tracker: ChangeTracker,
        guard: Guard,
        bulk: BulkWrites,
        on_released: Callable[[set[str]], None],
    ) -> None:
        """`on_released` gets their paths."""
        self._replica = replica
        self._store = replica.store
        self._selection = selection
        self._peers = peers
        self._mounts = mounts
        self._tracker = tracker
        self._guard = guard
        self._bulk = bulk
        self._on_released = on_released
        self._witness: Connection | None = None
        self._offered: dict[bytes, set[bytes]] = {}
        self._confirmed: dict[bytes, set[bytes]] = {}
        self._round: list[bytes] = []
        self._due_s = self._progress_s = -inf
        self._has_freed = False

    @property
    def next_due_s(self) -> float:
        witness = self._find_witness()
        return inf if witness is None else self._due_s if witness is self._witness else -inf

    @property
    def is_busy(self) -> bool:
        """Not for ever: a program may keep a file open, and a folder may be away."""
        witness = self._find_witness()
        is_recent = self._replica.world.steady_s() < self._progress_s + PATIENCE_S
        return witness is not None and (witness is not self._witness or is_recent)

    def work(self) -> None:
        now_s = self._replica.world.steady_s()
        if (witness := self._find_witness()) is None:
            return
        if witness is not self._witness:
            self._witness, self._offered, self._confirmed, self._round, self._progress_s = witness, {}, {}, [], now_s
        if not self._round:
            if witness.session.peer_lacks or witness.session.peer_declined:
                self._due_s = now_s + ROUND_S
                self._progress_s = now_s if witness.session.peer_lacks else self._progress_s
                return
            self._confirmed, self._offered = self._confirmed | self._offered, {}
            self._round = sorted(self._selection.leaving)
        tags, self._round = self._round[:DOCUMENTS_PER_TURN], self._round[DOCUMENTS_PER_TURN:]
        with self._replica.database.transaction():
            released = {
                path for tag in tags if tag in self._selection.leaving and (path := self._advance(tag, witness))
            }
            if released:
                self._on_released(released)
                self._has_freed, self._progress_s = True, now_s
        witness.wake()
        is_idle = now_s >= self._progress_s + PATIENCE_S
        self._due_s = -inf if self._round else now_s + (IDLE_ROUND_S if is_idle else ROUND_S)
        if self._has_freed and (is_idle or not self._selection.leaving):
            self._has_freed = False
            self._replica.database.shrink()

    def _find_witness(self) -> Connection | None:
        if not self._selection.leaving:
            return None
        found = self._peers.full_devices()
        return self._witness if self._witness in found else next(iter(found), None)

    def _advance(self, tag: bytes, witness: Connection) -> str:
        """Take a document's next step. Returns its path if that was the last."""
        facts = describe(self._replica, ANYTHING, tag)
        mirror = self._mounts.of(facts.path) if facts else None
        is_in_folder = bool(facts and mirror and facts.path in mirror.file_index.files)
        if facts is None or self._guard.guards(facts.path) or (mirror and is_in_folder and mirror.ignores(facts.path)):
            self._selection.keep(tag)
            self._tracker.notice([tag])
            return ""
        if self._confirmed.get(tag) != (ids := set(self._store.arrivals(tag))):
            self._offered[tag], self._progress_s = ids, self._replica.world.steady_s()
            witness.session.offer(ids)
            return ""
        if self._bulk.is_busy or self._store.is_marked(ERASED, tag) or self._store.is_marked(AWAITED, tag):
            return ""
        if not self._store.is_marked(WITHDRAWN, tag):
            self._store.mark(WITHDRAWN, tag)
            self._store.mark(CHANGED, tag)
            self._tracker.notice([tag])
            self._progress_s = self._replica.world.steady_s()
        if mirror:
            # A program may still write to the file that has left, and that edit needs its base.
            is_displaced = any(entry.path == facts.path for entry in mirror.file_index.displaced.values())
            if is_in_folder or is_displaced or not mirror.is_running:
                return ""
            mirror.file_index.wipes.remove(facts.path)
        self._selection.release(tag, facts)
        del self._confirmed[tag]
        return facts.path
