"""Which files to write, and when. They go in batches, because a flush costs as much for one as for a hundred."""

from hashlib import sha256
from typing import NamedTuple

from soulchain.base.errors import CorruptStoreError, StoreFullError
from soulchain.base.events import Emit, Event
from soulchain.base.soul_paths import inner_of
from soulchain.base.work_queue import NotYetError
from soulchain.sync.folder.changes import FolderChanges
from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.file_index import FileEntry
from soulchain.sync.folder.ignore import IGNORE_FILE
from soulchain.sync.folder.inbound import Inbound
from soulchain.sync.folder.journal import Journal, Outcome, Write
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.folder.problems import Problems
from soulchain.sync.folder.writer import Writer
from soulchain.sync.replica.guarded import is_or_was_guarded
from soulchain.sync.replica.handle import DocumentHandle, Version
from soulchain.sync.replica.replica import HEAD_BYTES, Replica, device_id
from soulchain.sync.replica.saves import Saves, Shown, Trail
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain_crdt import File, is_blob

FILES_PER_TURN = 240
TURN_S = 0.1
RETRY_FIRST_S = 1.0
RETRY_MAX_S = 30.0


class _Planned(NamedTuple):
    handle: DocumentHandle
    write: Write
    trail: Trail | None  # from before the write was noted in it


class Outbound:
    def __init__(
        self,
        disk: Disk,
        replica: Replica,
        tracker: ChangeTracker,
        changes: FolderChanges,
        inbound: Inbound,
        writer: Writer,
        journal: Journal,
        saves: Saves,
        emit: Emit,
    ) -> None:
        self._disk = disk
        self._replica = replica
        self._world = replica.world
        self._tracker = tracker
        self._changes = changes
        self._inbound = inbound
        self._writer = writer
        self._journal = journal
        self._saves = saves
        self._emit = emit
        self._retry_s: dict[bytes, float] = {}
        self.problems = Problems("write", emit)
        self.unsettled: set[str] = set()

    def work(self) -> None:
        planned: dict[bytes, _Planned] = {}
        began_s = self._world.steady_s()
        with self._replica.database.transaction():
            for _ in range(FILES_PER_TURN):
                if self._world.steady_s() > began_s + TURN_S or self._changes.next_due_s > began_s:
                    break
                # One that comes up again while it is being planned is staged already.
                if (
                    (handle := self._changes.take(began_s))
                    and handle.tag not in planned
                    and (plan := self._plan(handle))
                ):
                    planned[handle.tag] = plan
        self._saves.trails.store_held_back()
        if not planned:
            return
        # Deletions go first, to make room for a name that differs only by case, or for a folder of the same name.
        plans = sorted(planned.values(), key=lambda plan: plan.write.new is not None)
        outcomes = self._journal.carry_out([plan.write for plan in plans])
        with self._replica.database.transaction():
            for plan, outcome in zip(plans, outcomes, strict=True):
                self._conclude(plan, outcome)
        if any(outcome is True and not plan.write.new for plan, outcome in zip(plans, outcomes, strict=True)):
            for tag in self._retry_s:  # what was in their way may be gone
                self._tracker.queue.add(tag, began_s)

    def _plan(self, handle: DocumentHandle) -> _Planned | None:
        path = handle.path
        self.unsettled.discard(path)
        try:
            if not self._changes.is_own(handle):
                self._tracker.finish_without_file(handle)
                return None
            check_path(path)
            if self._inbound.rules.ignores(path):
                self.problems.clear(path)
                return None  # it stays marked as changed, for the day when the rules change
            handle, write = self._writer.prepare(path)
            if write:
                plan = _Planned(handle, write, self._saves.trails.get(path))
                if write.new:
                    with self._saves.trails.holding_back():
                        self._note_arrival(handle, write.old)
                return plan
            self._succeed(handle)
        except NotYetError as later:
            self.unsettled.add(path)
            self._tracker.queue.add(handle.tag, self._world.steady_s() + later.delay_s)
        except (StoreFullError, CorruptStoreError):
            raise
        except Exception as error:  # noqa: BLE001 (whatever a peer wrote, one file must not stop the rest)
            self._replica.after_failure(error)
            self._fail(handle, error)
        return None

    def _conclude(self, plan: _Planned, outcome: Outcome) -> None:
        (handle, write, trail), now_s = plan, self._world.steady_s()
        if outcome is not True:
            self._saves.trails.restore(write.path, trail)  # no save can come from a version that never showed
        if isinstance(outcome, FileExistsError) and self._is_file(write.path):
            outcome = False  # a program has just made it, and we read that first
        if isinstance(outcome, Exception):
            self._fail(handle, outcome)
        elif not outcome:
            self._tracker.queue.add(handle.tag, now_s + 0.01)
        else:
            author = device_id(handle.latest_author(other_than=self._replica.device.public_key))
            self._emit(Event("received" if write.new else "removed", write.path, author))
            self._succeed(handle)
            if inner_of(write.path) == IGNORE_FILE:
                self._inbound.load_rules()
        if write.old:
            self._inbound.queue.add(write.aside, now_s)

    def _note_arrival(self, handle: DocumentHandle, old: FileEntry | None) -> None:
        """Before the swap, so that no crash can leave a file that shows a change of which there is no trace."""
        if old is None:
            self._saves.show(handle, None)
        elif (before := old.version and self._read(old, old.version)) and self._is_as_recorded(handle.path, before):
            self._saves.show(handle, before)
        else:
            self._saves.catch_up(handle, old.version)

    def _is_as_recorded(self, path: str, shown: Shown) -> bool:
        """A file may show a change that is only proposed."""
        if not is_or_was_guarded(self._replica, path):
            return True
        return bool((trail := self._saves.trails.get(path)) and trail.ends_at(shown))

    def _read(self, entry: FileEntry, version: Version) -> Shown | None:
        """Far quicker than to replay the document up to that version."""
        try:
            reading = self._disk.read(entry.name, HEAD_BYTES)
            if is_blob(entry.stat.size, reading.content):
                return Shown(version, None)
            if entry.stat.size > HEAD_BYTES:
                reading = self._disk.read(entry.name, entry.stat.size)
        except (OSError, RefusedError):
            return None
        is_unchanged = reading.stat == entry.stat and not entry.is_racy and not reading.is_being_written
        if is_unchanged or sha256(reading.content).digest() == entry.digest:
            return Shown(version, File(reading.content))
        return None

    def _is_file(self, path: str) -> bool:
        try:
            return self._disk.stat(path) is not None
        except (OSError, RefusedError):
            return False

    def _succeed(self, handle: DocumentHandle) -> None:
        self._retry_s.pop(handle.tag, None)
        self.problems.clear(handle.path)
        self._tracker.finish(handle)

    def _fail(self, handle: DocumentHandle, error: Exception) -> None:
        self.problems.report(handle.path, error)
        if isinstance(error, OSError | RefusedError):  # any other may be the document's own, and would come again
            self._tracker.list_conflicts(handle)
        delay_s = self._retry_s.get(handle.tag, RETRY_FIRST_S)
        self._retry_s[handle.tag] = min(2 * delay_s, RETRY_MAX_S)
        self._tracker.queue.add(handle.tag, self._world.steady_s() + delay_s)
