"""Which files to read, and when. Events are only hints: every one leads to reading the path again."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from math import inf

from soulchain.base.errors import CorruptStoreError, StoreFullError
from soulchain.base.events import Emit
from soulchain.base.soul_paths import inner_of
from soulchain.base.work_queue import NotYetError, WorkQueue
from soulchain.sync.folder.disk import Disk, Reading, Stat
from soulchain.sync.folder.file_index import FileIndex, tick_ns
from soulchain.sync.folder.identity import is_identity
from soulchain.sync.folder.ignore import ALLOW_FILE, IGNORE_FILE, IgnoreRules
from soulchain.sync.folder.intake import BATCH_FILES, Intake
from soulchain.sync.folder.layouts import SIGNS
from soulchain.sync.folder.marker import NEVER_SYNCED
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.folder.problems import Problems
from soulchain.sync.folder.reader import NoRoomError, Reader
from soulchain.sync.folder.signs import RULE_FILE_BYTES_MAX, signs_in_store, signs_on_disk
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.local_state import LocalState

FILES_PER_TURN = 128
NAMES_PER_TURN = 2048
NEWCOMERS_SEARCHED_MAX = 32
TURN_S = 0.1
IGNORE_FILE_BYTES_MAX = RULE_FILE_BYTES_MAX
RETRY_S = 30.0


class Inbound:
    def __init__(
        self,
        folder: str,
        disk: Disk,
        replica: Replica,
        file_index: FileIndex,
        reader: Reader,
        intake: Intake,
        emit: Emit,
    ) -> None:
        self._folder = folder
        self._disk = disk
        self._replica = replica
        self._world = replica.world
        self._file_index = file_index
        self._reader = reader
        self._intake = intake
        self._local_state = LocalState(replica.database, replica.keys.local_secret, replica.world)
        self._signs: set[str] = set()  # never fewer, or a file that is being replaced would lift the rules for a moment
        self._tops: OrderedDict[str, None] = OrderedDict()
        self._scan: Iterator[None] | None = None
        self._rule_files = {IGNORE_FILE: b"", ALLOW_FILE: b""}
        self.queue: WorkQueue[str] = WorkQueue()
        self.problems = Problems("read", emit)
        self.rules = IgnoreRules()
        self.unsettled: set[str] = set()
        reader.newcomers = self._newcomers

    @property
    def is_scanning(self) -> bool:
        return bool(self._scan or self._tops)

    @property
    def next_due_s(self) -> float:
        return -inf if self.is_scanning else self.queue.next_due_s

    def hint(self, path: str) -> None:
        if (inner := inner_of(path)) in (IGNORE_FILE, ALLOW_FILE) or (inner in SIGNS and inner not in self._signs):
            self.load_rules()
        if not self.rules.ignores(path):
            self.queue.add(path, self._world.steady_s())

    def scan(self, top: str = "") -> None:
        if not inner_of(top):
            self._tops[""] = None
        elif not self.rules.ignores(top, is_folder=True):
            self._tops[top] = None

    def load_rules(self) -> None:
        try:
            self._signs |= signs_on_disk(self._disk)
        except (OSError, RefusedError):
            return  # the scan reports it, and the rules that we have still hold
        self._signs |= signs_in_store(self._local_state, self._replica.keys, self._folder)
        ignored, allowed = self._read_rules(IGNORE_FILE), self._read_rules(ALLOW_FILE)
        rules = IgnoreRules(ignored, self._signs, allowed, is_sure=not self._replica.store.marked(NEVER_SYNCED))
        if rules.source != self.rules.source:
            self.rules = rules
            self.scan()

    def history_arrived(self) -> None:
        if self._replica.store.marked(NEVER_SYNCED):
            self._replica.store.mark(NEVER_SYNCED, b"", is_set=False)
            self.load_rules()
        elif not self.rules.is_sure:  # another folder's mirror has heard first
            self.load_rules()

    def work(self) -> None:
        self._scan_on()
        began_s, batch = self._world.steady_s(), dict[str, Reading]()
        with self._replica.database.transaction():
            for _ in range(FILES_PER_TURN):
                # While a scan runs the backlog waits, so that a moved file is missed before it is found again.
                if self._scan or self._world.steady_s() > began_s + TURN_S or not (name := self.queue.take(began_s)):
                    break
                if reading := self._read_for_intake(name):
                    batch[name] = reading
                if not reading or len(batch) == BATCH_FILES:
                    self._take_in(batch)
                if not reading:
                    self.look(name)
            self._take_in(batch)

    def look(self, name: str) -> None:
        entry = self._file_index.get(name)
        path = entry.path if entry else name
        self.unsettled.discard(name)
        try:
            # Until the first sync, nothing tells whether the soul has an identity of its own.
            is_left = self.rules.ignores(path) or (not self.rules.is_sure and not entry and is_identity(path))
            if not is_left and (entry := self._reader.look(name)) and entry.is_racy:
                self.queue.add(name, self._world.steady_s() + tick_ns(entry.stat) / 1e9)
        except NotYetError as later:
            self.unsettled.add(name)
            self.queue.add(name, self._world.steady_s() + later.delay_s)
        except (StoreFullError, CorruptStoreError):
            raise
        except Exception as error:  # noqa: BLE001 (one file must not stop the rest)
            self._replica.after_failure(error)
            self.problems.report(path, error)
            if isinstance(error, OSError | NoRoomError):
                self.queue.add(name, self._world.steady_s() + RETRY_S)
        else:
            self.problems.clear(path)

    def _read_for_intake(self, name: str) -> Reading | None:
        if self._file_index.get(name) or name in self.unsettled or name in self.problems.by_path:
            return None
        with self._left_to_look():
            return None if self.rules.ignores(name) else self._intake.read(name)
        return None

    def _take_in(self, batch: dict[str, Reading]) -> None:
        """Leaves the batch empty."""
        if batch:
            with self._left_to_look():
                self._intake.record(batch)
                batch.clear()
        for name in batch:
            self.look(name)
        batch.clear()

    @contextmanager
    def _left_to_look(self) -> Iterator[None]:
        """If the intake fails, `look` meets the same failure, and names the file that causes it."""
        try:
            yield
        except (StoreFullError, CorruptStoreError):
            raise
        except Exception as error:  # noqa: BLE001 (one file must not stop the rest)
            self._replica.after_failure(error)

    def _newcomers(self) -> list[str]:
        """The next few new files that wait to be read, and the last few that have been."""
        unread = (name for name in islice(self.queue, NEWCOMERS_SEARCHED_MAX) if not self._file_index.get(name))
        latest = islice(reversed(self._file_index.arrivals_s), NEWCOMERS_SEARCHED_MAX)
        return [name for name in (*unread, *latest) if not self.rules.ignores(name)]

    def _read_rules(self, name: str) -> bytes:
        """What the file last said, if it cannot be read now or has just been emptied for writing."""
        with suppress(OSError, RefusedError):
            text = self._disk.read(name, RULE_FILE_BYTES_MAX) if self._disk.stat(name) else None
            if not (text and text.is_being_written and not text.content):
                self._rule_files[name] = text.content if text else b""
        return self._rule_files[name]

    def _scan_on(self) -> None:
        if self._scan is None and self._tops:
            self._scan = self._compare(self._tops.popitem(last=False)[0])
        if self._scan and sum(1 for _ in islice(self._scan, NAMES_PER_TURN)) < NAMES_PER_TURN:
            self._scan = None

    def _compare(self, top: str) -> Iterator[None]:
        """Find what differs from the file index, by names and stats alone."""
        self.load_rules()
        self._tops.pop(top, None)
        files, unseen = self._file_index.files, self._file_index.under(top)
        resolved = set(self.problems.under(top))
        for path, found in self._disk.walk(top, lambda folder: self.rules.ignores(folder, is_folder=True)):
            yield
            unseen.discard(path)
            entry = files.get(path)
            if (entry and entry.stat == found and not entry.is_racy) or self.rules.ignores(path):
                self._reader.is_present(path)
            elif isinstance(found, Stat):
                resolved.discard(path)
                self.queue.add_to_backlog(path)
            else:
                resolved.discard(path)
                self.problems.report(path, found)
        for path in resolved:
            self.problems.clear(path)
        for path in sorted(unseen):
            yield
            self.look(path)
