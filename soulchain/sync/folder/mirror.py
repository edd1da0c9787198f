"""Keeps a folder and the soul equal, a short turn at a time.

The mirror has no thread, timer or watcher of its own. Its driver passes on hints, and calls `work` when `next_due_s`
comes. All that it must not forget is in the store, so after any failure it simply starts over from there.
"""

from collections.abc import Container
from math import inf

from soulchain.base.events import Emit, Event
from soulchain.base.soul_paths import folder_of, inner_of
from soulchain.sync.folder.changes import FolderChanges
from soulchain.sync.folder.deletions import Deletions
from soulchain.sync.folder.disk import Disk
from soulchain.sync.folder.displaced import Displaced
from soulchain.sync.folder.file_index import FileIndex
from soulchain.sync.folder.ignore import IGNORE_FILE, IgnoreRules
from soulchain.sync.folder.inbound import Inbound
from soulchain.sync.folder.intake import Intake
from soulchain.sync.folder.journal import Journal
from soulchain.sync.folder.marker import AttachedFolder, FolderGoneError, Marker
from soulchain.sync.folder.named_disk import named
from soulchain.sync.folder.outbound import Outbound
from soulchain.sync.folder.paths import MARKER, RefusedError
from soulchain.sync.folder.problems import Problems
from soulchain.sync.folder.reader import Reader
from soulchain.sync.folder.recorder import Recorder
from soulchain.sync.folder.unflushed import Unflushed
from soulchain.sync.folder.unmatched import UnmatchedCopies
from soulchain.sync.folder.writer import Writer
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.saves import Saves
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.store.local_state import LocalState

RETURN_CHECK_S = 1.0
DISPLACED_CHECK_S = 0.5
DISPLACED_KEPT_S = 2.0

_GONE = (
    f"The folder or its {MARKER} marker is missing, so it is not synced, and nothing is deleted. Put it back, or run "
    '"soulchain {command}" to use another.'
)
_WAITING = (
    "The folder's files are left as they are until this device has synced once. Start another device of the soul."
)
_HELD = (
    '{}, so other devices keep what was there. Run "soulchain deletions --restore" or "soulchain deletions --confirm".'
)
_UNERASED = (
    "A replaced copy of it holds forgotten text. It cannot be emptied, since it has another hard link or another "
    "owner, and a program may still append to it. Delete the other link, or once no program has it open, delete {}."
)


class Mirror:
    def __init__(
        self,
        disk: Disk,
        attachment: AttachedFolder,
        replica: Replica,
        tracker: ChangeTracker,
        changes: FolderChanges,
        guard: Guard,
        saves: Saves,
        unmatched: UnmatchedCopies,
        local_state: LocalState,
        emit: Emit,
    ) -> None:
        self.name, self.top = attachment.name, attachment.top
        self.disk = disk
        """With the names that its files have inside the folder. All else here goes by the soul's paths."""
        self.changes = changes
        self._disk = named(disk, attachment.name)
        self._replica = replica
        self._tracker = tracker
        self._guard = guard
        self._saves = saves
        self._unmatched = unmatched
        self._local_state = local_state
        self._world = replica.world
        self._emit = emit
        self._marker = Marker(self._disk, local_state, attachment)
        self._halt = Problems("use", emit)
        self._is_running = False
        self._retry_s = self._displaced_due_s = -inf
        self._writes_next = self._has_scanned = False
        self._counted_by: IgnoreRules | None = None
        self._left_out: list[str] = []
        self._unerased: list[str] = []  # the names of replaced files that a forget could not empty
        self.epoch = 0
        """Counts up when there may be other directories to watch: the folder has returned, or the rules changed."""
        self._assemble()

    @property
    def next_due_s(self) -> float:
        if self._marker.phase == "waiting":
            return inf
        if not self._is_running:
            return self._retry_s
        due_s = min(self._inbound.next_due_s, self.changes.next_due_s, self.deletions.due_s)
        return min(due_s, self._displaced_due_s) if self.file_index.displaced else due_s

    @property
    def is_settled(self) -> bool:
        """Whether all that is left to do is to retry, or to wait for the user."""
        if not self._is_running:
            return self.next_due_s > self._world.steady_s()
        unsettled = self._inbound.unsettled | self._outbound.unsettled.difference(self.deletions.held)
        return not unsettled and self.deletions.due_s == inf and self.next_due_s > self._world.steady_s()

    @property
    def is_running(self) -> bool:
        return self._is_running

    @property
    def halt(self) -> str:
        """Why the whole folder is not synced, if it is not."""
        return self._halt.by_path.get(self.top, "")

    @property
    def rules(self) -> IgnoreRules:
        return self._inbound.rules

    @property
    def file_count(self) -> int:
        """How many files sync."""
        return len(self.file_index.files) - len(self.left_out)

    @property
    def left_out(self) -> list[str]:
        """The files that synced under earlier rules, and that the file index still remembers."""
        if self._counted_by is not self.rules:
            self._counted_by, self._left_out = self.rules, list(filter(self.ignores, self.file_index.files))
        return [path for path in self._left_out if path in self.file_index.files]

    @property
    def is_scanning(self) -> bool:
        return self._is_running and self._inbound.is_scanning

    @property
    def unread(self) -> int:
        """How many files a scan has found changed, and left to wait their turn."""
        return self._inbound.queue.backlog if self._is_running else 0

    def problems(self) -> dict[str, str]:
        """What does not sync, by path. The folder as a whole goes by `top`."""
        if self._marker.phase == "waiting":
            return {self.top: _WAITING}
        if not self._is_running:
            return dict(self._halt.by_path)
        found = self._outbound.problems.by_path | self._inbound.problems.by_path
        if fault := self._inbound.rules.fault:
            found[self.top + IGNORE_FILE] = fault
        for entry in filter(None, map(self.file_index.get, self._unerased)):
            found[entry.path] = _UNERASED.format(inner_of(entry.name))
        if self.deletions.held:
            found[self.top] = self._describe_hold()
        return found

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        return self._inbound.rules.ignores(path, is_folder=is_folder)

    def hint(self, path: str) -> None:
        """Something may have happened to this file."""
        self._inbound.hint(path)

    def scan(self, top: str = "") -> None:
        """Something may have happened anywhere under this folder."""
        self._inbound.scan(top)

    def read_now(self, path: str) -> None:
        """Take in a finished save at once, rather than when its hint comes."""
        if self._is_running:
            with self._replica.database.transaction():
                self._inbound.look(path)

    def history_arrived(self, *, is_whole: bool) -> None:
        """This device has synced, so files that it held when it joined can be matched against their past.

        Identity files wait on, unless the history `is_whole`: it goes back to the device that created the soul.
        """
        if is_whole:
            self._inbound.history_arrived()
        if self._marker.phase == "waiting":
            self._marker.enter("adopting")

    def restart(self) -> None:
        """Drop all that is only in memory, after a failed transaction has made it doubtful."""
        self._is_running, self._retry_s = False, -inf

    def work(self) -> None:
        try:
            with self._disk.turn():
                self._marker.check()
                if self._is_running:
                    self._take_turn()
                else:
                    self._start()  # a turn of its own, so that a watcher can begin first, and needs no second scan
        except (FolderGoneError, OSError, RefusedError) as error:
            self._halt.report(
                self.top, RefusedError(self._describe_absence()) if isinstance(error, FolderGoneError) else error
            )
            self._is_running, self._retry_s = False, self._world.steady_s() + RETURN_CHECK_S

    def decide_held(self, *, is_confirmed: bool) -> list[str]:
        """End the hold on a wipe, one way or the other. Returns the files concerned."""
        self._check_missing()
        held = self.deletions.held
        with self._replica.database.transaction():
            if is_confirmed:
                self._read_again(self.deletions.confirm())
            else:
                self.deletions.restore()
        self._tracker.reload()
        return held

    def may_hold(self, path: str) -> bool:
        """Whether the folder may have a file at this path that stands for some version of its document."""
        if folder_of(path) != self.name:
            return False
        return not self._is_running or (path in self.file_index.files and not self.ignores(path))

    def drop_traces(self, paths: set[str]) -> set[str]:
        """Erase what the mirror keeps of these files' past. Returns those of which a replaced file may hold some."""
        paths = {path for path in paths if folder_of(path) == self.name}
        if not self._is_running:
            return paths
        self.close(paths)
        with self._replica.database.transaction():
            self.file_index.forget(paths)
        displaced = (entry for entry in self.file_index.displaced.values() if entry.path in paths)
        return {entry.path for entry in displaced if entry.stat.size or self._is_name_forgotten(entry.path)}

    def close(self, forgotten: Container[str] = ()) -> None:
        """Leave no copy of a replaced file behind, unless a program may still write to it."""
        if self._is_running and self.file_index.displaced:
            try:
                self._tend_displaced(list(self.file_index.displaced), 0)
                self._erase_spared(forgotten)
            except (FolderGoneError, OSError):
                self._is_running = False  # the next start takes them up

    def _assemble(self) -> None:
        disk, replica, emit = self._disk, self._replica, self._emit
        attachment = self._marker.attachment
        self.file_index = file_index = FileIndex(self._local_state, attachment)
        recorder = Recorder(replica, self._tracker, self._saves, emit)
        hold = attachment.table(self._local_state, "hold", bool)
        self.deletions = Deletions(replica, self._guard, file_index, recorder, hold, emit)
        self._displaced = Displaced(disk, self._world)
        self._journal = Journal(disk, self._marker, file_index, self._local_state)
        unflushed = Unflushed(disk, replica)
        self._reader = reader = Reader(
            disk, replica, self._guard, file_index, self.deletions, recorder, self._unmatched, unflushed
        )
        intake = Intake(disk, replica, file_index, reader, unflushed, emit)
        self._inbound = inbound = Inbound(self.name, disk, replica, file_index, reader, intake, emit)
        writer = Writer(disk, replica, self._guard, file_index, self.deletions, reader)
        self._outbound = Outbound(
            disk, replica, self._tracker, self.changes, inbound, writer, self._journal, self._saves, emit
        )

    def _start(self) -> None:
        self._reader.abandon()
        self._assemble()
        self.file_index.load()
        self._journal.recover()
        self._reader.is_adopting = self._marker.phase == "adopting"
        self._reader.is_first_scan = not self.file_index.files
        self._inbound.load_rules()
        self._inbound.scan()
        self._rules = self._inbound.rules
        self._tracker.reload()
        self._is_running, self._has_scanned = True, False
        self.epoch += 1
        if self._halt.by_path:
            self._halt.clear(self.top)
            self._emit(Event("notice", self.top, detail="The folder syncs again."))

    def _take_turn(self) -> None:
        now_s, inbound = self._world.steady_s(), self._inbound
        self._has_scanned = self._has_scanned or not inbound.is_scanning
        if self._rules is not inbound.rules:
            self._rules = inbound.rules
            self.epoch += 1
            self._tracker.reload()
        can_read = inbound.next_due_s <= now_s
        can_write = self._has_scanned and self.changes.next_due_s <= now_s
        # One of the two in each turn, so that a saved edit is on its way before anything else is done.
        if can_write and (self._writes_next or not can_read):
            self._writes_next = False
            self._outbound.work()
        elif can_read:
            self._writes_next = True
            inbound.work()
        if self.file_index.displaced and self._displaced_due_s <= now_s:
            self._tend_displaced(self._displaced.due(self.file_index.displaced), DISPLACED_KEPT_S)
        if not inbound.is_scanning and not inbound.queue.backlog:
            self._when_all_is_read(now_s)

    def _when_all_is_read(self, now_s: float) -> None:
        self._reader.is_first_scan = False
        if self.deletions.due_s <= now_s and not (self._has_unread_newcomer() and self.deletions.postpone()):
            self._check_missing()
            was_held = self.deletions.is_held
            with self._replica.database.transaction():
                self._read_again(self.deletions.decide())
            if self._guard.is_frozen:
                self._tracker.reload()
            if self.deletions.is_held and not was_held:
                self._emit(Event("problem", self.top, detail=self._describe_hold()))
        self.deletions.lift_empty_hold()
        if self._marker.phase == "adopting" and not self._inbound.unsettled:
            self._marker.enter("mirroring")
            self._reader.is_adopting = False

    def _has_unread_newcomer(self) -> bool:
        return any(not self.file_index.get(name) for name in self._inbound.unsettled)

    def _read_again(self, paths: list[str]) -> None:
        for path in paths:
            self._inbound.look(path)

    def _describe_absence(self) -> str:
        return _GONE.format(command=f"folder attach {self.name} PATH" if self.top else "attach FOLDER")

    def _describe_hold(self) -> str:
        emptied = len(self.deletions.emptied)
        missing = len(self.deletions.held) - emptied
        losses = [f"{missing} {'file' if missing == 1 else 'files'} went missing"] if missing else []
        losses += [f"{emptied} {'file was' if emptied == 1 else 'files were'} emptied"] if emptied else []
        return _HELD.format(" and ".join(losses) + (" at once" if missing + emptied > 1 else ""))

    def _check_missing(self) -> None:
        for path in list(self.deletions.missing):
            try:
                found = self.deletions.emptied.get(path)
                is_missing = self._disk.stat(path) == (found and found.stat) and not self.ignores(path)
            except (OSError, RefusedError):
                is_missing = False
            if not is_missing:
                self.deletions.cancel(path)
                self._inbound.hint(path)
        self._marker.check()

    def _tend_displaced(self, names: list[str], kept_s: float) -> None:
        """Read what programs still write to the files that we replaced, and delete those that none has open."""
        self._displaced_due_s = self._world.steady_s() + DISPLACED_CHECK_S
        with self._replica.database.transaction():
            for name in names:
                self._inbound.look(name)
        abandoned = self._displaced.abandoned(list(filter(None, map(self.file_index.get, names))), kept_s)
        self._marker.check()
        self._journal.release(abandoned)

    def _erase_spared(self, forgotten: Container[str]) -> None:
        self._unerased = []
        for entry in [each for each in self.file_index.displaced.values() if each.path in forgotten]:
            if not self._displaced.is_spared(entry):
                continue
            if self._is_name_forgotten(entry.path):
                self._journal.release([entry.name])
            elif entry.stat.size and not self._journal.empty(entry):
                self._unerased.append(entry.name)

    def _is_name_forgotten(self, path: str) -> bool:
        return not any(change.body.path for change in self._replica.open(path).applied)
