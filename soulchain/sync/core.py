"""One device, with no thread, socket or timer of its own.

A running node, a single command and the simulator all drive this same object: they feed it bytes and hints, and call
`work` when `next_due_s` comes. No transaction stays open between calls.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from math import inf

from soulchain.base.errors import StoreFullError
from soulchain.base.events import Event
from soulchain.base.jobs import Job
from soulchain.base.signals import Signal
from soulchain.base.soul_paths import MAIN, inner_of
from soulchain.base.tasks import Scheduler
from soulchain.base.world import World
from soulchain.layout import SEED
from soulchain.sync.broadcasts import Broadcasts
from soulchain.sync.bulk import BulkWrites
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.folder import recovery
from soulchain.sync.folder.changes import FolderChanges
from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.ignore import IGNORE_FILE
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import AttachedFolder, attachments
from soulchain.sync.folder.mirror import Mirror
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.folder.unmatched import UnmatchedCopies
from soulchain.sync.forgetting.names_in_tables import holds_phrase
from soulchain.sync.forgetting.rules import FORGETS, Rule
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.ignoring import Ignoring
from soulchain.sync.leases import Leases
from soulchain.sync.mounts import Mounts
from soulchain.sync.peers import Peers
from soulchain.sync.releasing import Releasing
from soulchain.sync.replica import retention
from soulchain.sync.replica.folders import FOLDERS, FolderTable
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.roster import ROSTER, Roster
from soulchain.sync.replica.saves import Saves
from soulchain.sync.replica.settings import Settings
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.skipping.rules import SkipRules
from soulchain.sync.skipping.selection import Selection
from soulchain.sync.store.database import Database
from soulchain.sync.store.derived import DerivedData
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.records import CHANGED, RecordStore
from soulchain.sync.store.secrets import Secrets
from soulchain_protocol.keys import Signer, SoulKeys
from soulchain_protocol.messages import Facts
from soulchain_protocol.records import Record

DOCUMENTS_PER_TURN = 128
FULL_STORE_RETRY_S = 3.0
SWEEP_S = 60.0
RETENTION_CHECK_S = 6 * 3600.0

_SENT_FIRST = (FORGETS, ROSTER, FOLDERS, IGNORE_FILE, SEED)


class SyncCore:
    """A `Core` that holds the token."""

    def __init__(self, database: Database, secrets: Secrets, world: World) -> None:
        keys = SoulKeys(secrets.token)
        self.database = database
        self.world = world
        self.token, self.access = secrets.token, keys.access
        self.events = Signal[Event](world)
        self.changes = Signal[list[bytes]](world)
        """The tags of documents that have changed, whether here or on a peer."""
        self.tasks = Scheduler(world)
        self.mounts = Mounts()
        self.local_state = LocalState(database, keys.local_secret, world)
        self.store = RecordStore(database, world)
        self.store.first_tags = {keys.tag(path) for path in _SENT_FIRST}
        self.derived = DerivedData(self.store, self.local_state)
        self.replica = Replica(database, self.store, keys, Signer(secrets.device_seed), world)
        self.roster = Roster(self.replica)
        self.folders = FolderTable(self.replica)
        self.unlisted_origins = LocalTable(self.local_state, "origins", str)
        """Of folders that were added before the first sync, when the soul's own list was not known."""
        self.tracker = ChangeTracker(self.replica, self.emit)
        self.selection = Selection(self.replica, self.local_state, self._is_in_folder, self._is_forgotten)
        self._unmatched = UnmatchedCopies(self.replica, self.selection)
        self.peers = Peers(self.replica, self.local_state, self._take, self.emit, self.selection)
        self.broadcasts = Broadcasts(self.replica, self.peers)
        self.leases = Leases(self.replica, self.peers, self.broadcasts, self.events)
        self.tasks.add(self.leases)
        self.saves = Saves(self.replica, self.local_state, self.emit)
        self.settings = Settings(self.replica)
        self.guard = Guard(self.replica, self.settings, self.local_state)
        self.forgetting = ForgetTask(
            self.replica, self.tracker, self.guard, self.mounts, self.local_state, self.emit, self._drop_traces
        )
        self.forgetting.local_erasers.append(self._erase_unlisted_origins)
        self.tracker.vet = self.forgetting.vet
        self.ignoring = Ignoring(self.replica, self.mounts, self.local_state)
        self.files = Files(
            self.replica, self.mounts, self.tracker, self.guard, self.saves, self.ignoring, self.selection
        )
        self.catalog = Catalog(self.replica)
        self.bulk = BulkWrites(self.replica, self.files, self.local_state)
        self.forgetting.other_stores.append(lambda: not self.bulk.is_busy)
        self.tasks.add(self.forgetting)
        self.tasks.add(self.bulk)
        self.releasing = Releasing(
            self.replica, self.selection, self.peers, self.mounts, self.tracker, self.guard, self.bulk, self._let_go
        )
        self.tasks.add(self.releasing)
        self.store_problem = ""
        self.roster_changes = 0
        self._written: list[Record] = []
        self._has_decisions = True
        self._has_synced = False
        self._matched_seq = -1
        self._aged: list[bytes] = []
        self._paused_until_s = -inf
        self._sweep_due_s = self._retention_due_s = world.steady_s() + SWEEP_S
        self.replica.on_written = self._written.append
        self.store.on_loss.append(self._lose)
        database.on_rollback.append(self._doubt_memory)

    def mount(self, attachment: AttachedFolder, disk: Disk) -> None:
        """Begin to mirror an attached folder, which is on this disk."""
        changes = FolderChanges(attachment.name, self.tracker, self._changes_of)
        parts = self.replica, self.tracker, changes, self.guard, self.saves, self._unmatched
        self.mounts.by_name[attachment.name] = Mirror(disk, attachment, *parts, self.local_state, self.emit)

    def mount_all(self, disk_of: Callable[[AttachedFolder], Disk] = lambda each: LocalDisk(each.directory)) -> None:
        for attachment in attachments(self.local_state).values():
            self.mount(attachment, disk_of(attachment))

    def unmount(self, name: str) -> None:
        if mirror := self.mounts.by_name.get(name):
            mirror.close()
            del self.mounts.by_name[name]
            self.tracker.reload()  # for what had been passed on to it

    @property
    def mirror(self) -> Mirror | None:
        """That of the first folder."""
        return self.mounts.by_name.get(MAIN)

    def emit(self, event: Event) -> None:
        """Tell subscribers, but of nothing that is then rolled back."""
        self.database.after_commit(lambda: self._publish(event))

    @property
    def next_due_s(self) -> float:
        due_s = self.mounts.next_due_s if self.mounts else self.tracker.queue.next_due_s
        due_s = min(due_s, self.tasks.next_due_s)
        return max(
            self._paused_until_s,
            -inf if self._written or self._aged or self._has_decisions else min(due_s, self._sweep_due_s),
        )

    @property
    def is_settled(self) -> bool:
        """Whether the folder and the soul agree, as far as they can without the user."""
        if self.store_problem:
            return True
        if self._written or self._has_decisions or self.forgetting.is_busy or self.bulk.is_due:
            return False
        if self.releasing.is_busy:
            return False
        return self.mounts.is_settled if self.mounts else not self.tracker.queue

    @property
    def has_unsent(self) -> bool:
        return bool(self._written)

    @property
    def pending(self) -> int:
        """How many changes this device has yet to receive, read or write."""
        incoming = max((connection.session.we_lack for connection in self.peers.open.values()), default=0)
        return incoming + self.mounts.unread + self.mounts.unwritten

    def work(self) -> None:
        """Take one short turn at whatever is due."""
        now_s = self.world.steady_s()
        if now_s < self._paused_until_s:
            return
        try:
            self.send_written()
            if self._has_decisions:
                self._follow_decisions()
            if self.mounts:
                self.mounts.work(self.world.steady_s)
            else:
                self._track_without_folder(now_s)
            self.tasks.work(now_s)
            self._tidy(now_s)
        except StoreFullError as error:
            if self.store_problem != str(error):
                self.emit(Event("problem", detail=str(error)))
            self.store_problem, self._paused_until_s = str(error), now_s + FULL_STORE_RETRY_S
        else:
            if self.next_due_s > now_s:
                self.store_problem = ""
        self.send_written()
        self.peers.tell_unread(self.mounts.unread if now_s >= self._paused_until_s else 0)

    def send_written(self) -> None:
        """Send the records that were made here, which are durable by now."""
        if written := self._written[:]:
            self._written.clear()
            self._notice(written)
            self.peers.push(self.forgetting.screen(written))

    def catch_up(self) -> Job[None]:
        """Do all that can be done without waiting, so that every finished save is in the soul."""
        while not self.is_settled and self.next_due_s <= self.world.steady_s():
            self.work()
            yield self.pending

    def set_skip_rules(self, rules: SkipRules) -> None:
        was_selective = bool(self.selection.rules)
        self.tracker.notice(self.selection.set_rules(rules))
        if was_selective != bool(rules):
            self.peers.start_over()  # a hello says whether its sender skips

    def stop_awaiting(self) -> None:
        """No more lost records are to be expected from other devices, so take what is missing from the folder."""
        if not (awaited := set(self.store.marked(recovery.AWAITED))):
            return
        with self.database.transaction():
            recovery.read_again(awaited, self.replica, self.local_state)
            for tag in awaited:
                self.store.mark(recovery.AWAITED, tag, is_set=False)
                self.store.mark(CHANGED, tag)
        self._doubt_memory()

    def count_as_sync(self) -> None:
        """All that another copy of the soul holds has come in."""
        self.stop_awaiting()
        self.history_arrived()

    def history_arrived(self, *, is_alone: bool = False) -> None:
        """`is_alone` says that no more of it is to be expected."""
        is_whole = is_alone or self.roster.has_creator
        self.match_copies(is_synced=not self._is_receiving)
        for mirror in self.mounts:
            mirror.history_arrived(is_whole=is_whole)
            if is_whole and mirror.name not in self.folders.origins():  # it was added before there was any list
                self.folders.put(mirror.name, self.unlisted_origins.get(mirror.name) or "")
            if is_whole and self.unlisted_origins.get(mirror.name):
                self.unlisted_origins.remove(mirror.name)

    def match_copies(self, *, is_synced: bool = False) -> None:
        """Read the files that have waited for their history, if it has come or has been given up."""
        if self._unmatched and (ready := self._unmatched.release(is_synced=is_synced)):
            self.tracker.notice(ready)
            self.mounts.scan()

    def close(self) -> None:
        try:
            with suppress(StoreFullError):
                for mirror in self.mounts:
                    mirror.close()
                self.peers.save_contacts()
                self.saves.uptime.note(is_last=True)
                self.derived.close()
                self.store.parts.keep()
        finally:
            self.database.close()

    @property
    def _is_receiving(self) -> bool:
        return any(connection.session.we_lack for connection in self.peers.open.values())

    @property
    def _is_at_rest_with_a_peer(self) -> bool:
        return not self._is_receiving and any(each.session.is_synced for each in self.peers.open.values())

    def _changes_of(self, folder: str) -> FolderChanges | None:
        return mirror.changes if (mirror := self.mounts.by_name.get(folder)) else None

    def _take(self, records: list[Record]) -> None:
        self.replica.take(records)
        self._notice(records)

    def _notice(self, records: list[Record]) -> None:
        tags = list(dict.fromkeys(record.envelope.tag for record in records))
        self.tracker.notice(tags)
        self.roster_changes += self.roster.tag in tags
        self._has_decisions |= self.guard.tag in tags or self.settings.tag in tags
        self.forgetting.follow(tags)
        self.ignoring.follow(tags)
        self.changes.send(tags)

    def _follow_decisions(self) -> None:
        """The owner may have decided on a proposal, or thawed the soul."""
        self.tracker.notice(self.guard.carry_out_decisions())
        self.selection.want_guarded()
        self._has_decisions = False
        if self.mounts and self.guard.has_refused and not self.guard.is_frozen:
            self.guard.has_refused = False
            self.mounts.restart()

    def _track_without_folder(self, now_s: float) -> None:
        if self.tracker.queue.next_due_s > now_s:
            return
        with self.database.transaction():
            for _ in range(DOCUMENTS_PER_TURN):
                if not (tag := self.tracker.queue.take(now_s)):
                    break
                if handle := self.tracker.open(tag):
                    self.tracker.finish_without_file(handle)

    def _end_first_sync(self) -> None:
        if self._has_synced and self.saves.is_first_sync and self.is_settled and not self.store_problem:
            self.saves.end_first_sync()

    def _tidy(self, now_s: float) -> None:
        self.replica.trim_cache()
        self._end_first_sync()
        if self._has_synced and self.mounts.is_unsure and not self.pending:
            self.history_arrived()  # the peer that had only just joined may have caught up since
        if self._unmatched and self._matched_seq != self.store.last_seq and self._is_at_rest_with_a_peer:
            self._matched_seq = self.store.last_seq  # only the first sync of a connection is an event
            self.match_copies(is_synced=True)
        if self._aged and (handle := self.tracker.open(self._aged.pop())):
            retention.fold_if_aged(self.replica, handle, int(self.settings.get("retention-days")))
        if now_s < self._sweep_due_s:
            return
        self._sweep_due_s = now_s + SWEEP_S
        self.peers.save_contacts()
        self.saves.uptime.note()
        if self.mounts.is_running:
            displaced = (entry for mirror in self.mounts for entry in mirror.file_index.displaced.values())
            bases = [(self.replica.keys.tag(entry.path), entry.version or {}) for entry in displaced]
            self.store.sweep(keep={tag for tag, version in bases if self.store.needs_covered(tag, version)})
        if now_s >= self._retention_due_s:
            self._retention_due_s = now_s + RETENTION_CHECK_S
            self._aged = retention.aged_documents(self.replica, int(self.settings.get("retention-days")))

    def _publish(self, event: Event) -> None:
        self._follow(event)
        self.events.send(event)

    def _drop_traces(self, paths: set[str]) -> None:
        self.saves.drop_traces(paths)
        self.selection.erase_forgotten_names()
        if (rules := self.selection.unforgotten_rules()) != self.selection.rules:
            self.set_skip_rules(rules)
        self.derived.drop_outdated()
        if paths:
            self.catalog.clear()

    def _erase_unlisted_origins(self, rules: Collection[Rule]) -> None:
        self.unlisted_origins.remove_if(lambda origin: any(holds_phrase(rule, origin) for rule in rules))

    def _let_go(self, paths: set[str]) -> None:
        """These documents are skipped from now on. A forget would not find what is left of them."""
        tags = [self.replica.keys.tag(path) for path in sorted(paths)]
        self.saves.drop_traces(paths)
        self.ignoring.follow(tags)
        self.database.after_commit(lambda: self.changes.send(tags))

    def _is_in_folder(self, path: str) -> bool:
        with suppress(OSError, RefusedError):
            check_path(path)
            return bool((mirror := self.mounts.of(path)) and mirror.disk.stat(inner_of(path)))
        return False

    def _is_forgotten(self, facts: Facts) -> bool:
        return any(
            facts.time <= rule.time and rule.takes_whole(facts.path) for rule in self.forgetting.book.rules.values()
        )

    def _follow(self, event: Event) -> None:
        if event.kind in ("synced", "stored"):
            self._has_synced = True
            # What is lost here may be among what that peer skips.
            self.count_as_sync() if self.peers.is_synced_with_whole_copy else self.history_arrived()
            self._end_first_sync()  # if it brought nothing, no turn follows

    def _lose(self, tag: bytes) -> None:
        """Only a new reconciliation finds what we have lost, so every connection starts over."""
        self.tracker.notice([tag])
        self.emit(Event("problem", detail="A damaged record was dropped, and will be fetched again."))
        self.peers.start_over()

    def _doubt_memory(self) -> None:
        self.tracker.reload()
        self.forgetting.reload()
        self._has_decisions = True
        self.mounts.restart()
