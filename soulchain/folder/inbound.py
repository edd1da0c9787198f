"""Which files to read, and when. Events are only hints: every one leads to reading the path again."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice
from math import inf

from soulchain.agenda import Agenda, NotYetError
from soulchain.errors import CorruptStoreError, StoreFullError
from soulchain.events import Emit
from soulchain.folder.disk import Disk, Stat
from soulchain.folder.ignore import IGNORE_FILE, LAYOUT_NAMES, IgnoreRules
from soulchain.folder.ledger import Ledger, tick_ns
from soulchain.folder.paths import RefusedError
from soulchain.folder.problems import Problems
from soulchain.folder.reader import Reader
from soulchain.replica.replica import Replica

FILES_PER_TURN = 128
NAMES_PER_TURN = 2048
TURN_S = 0.1
IGNORE_FILE_BYTES_MAX = 1 << 20
RETRY_S = 30.0


class Inbound:
    def __init__(self, disk: Disk, replica: Replica, ledger: Ledger, reader: Reader, emit: Emit) -> None:
        self._disk = disk
        self._replica = replica
        self._world = replica.world
        self._ledger = ledger
        self._reader = reader
        self._tops: OrderedDict[str, None] = OrderedDict()
        self._scan: Iterator[None] | None = None
        self.agenda: Agenda[str] = Agenda()
        self.problems = Problems("read", emit)
        self.rules = IgnoreRules()
        self.unsettled: set[str] = set()

    @property
    def is_scanning(self) -> bool:
        return bool(self._scan or self._tops)

    @property
    def next_due_s(self) -> float:
        return -inf if self.is_scanning else self.agenda.next_due_s

    def hint(self, path: str) -> None:
        if path == IGNORE_FILE or path in LAYOUT_NAMES:
            self.load_rules()
        if not self.rules.ignores(path):
            self.agenda.add(path, self._world.steady_s())

    def scan(self, top: str = "") -> None:
        if not (top and self.rules.ignores(top, is_folder=True)):
            self._tops[top] = None

    def load_rules(self) -> None:
        try:
            text = self._disk.read(IGNORE_FILE, IGNORE_FILE_BYTES_MAX) if self._disk.stat(IGNORE_FILE) else None
            top_names = LAYOUT_NAMES.intersection(self._disk.names(""))
        except (OSError, RefusedError):
            return  # the scan reports it, and the rules that we have still hold
        if text and text.is_being_written and not text.content:
            return
        rules = IgnoreRules(text.content if text else b"", top_names)
        if rules.source != self.rules.source:
            self.rules = rules
            self.scan()

    def work(self) -> None:
        self._scan_on()
        began_s = self._world.steady_s()
        with self._replica.database.transaction():
            for _ in range(FILES_PER_TURN):
                # While a scan runs the backlog waits, so that a moved file is missed before it is found again.
                if self._scan or self._world.steady_s() > began_s + TURN_S or not (name := self.agenda.take(began_s)):
                    break
                self.look(name)

    def look(self, name: str) -> None:
        entry = self._ledger.get(name)
        path = entry.path if entry else name
        self.unsettled.discard(name)
        try:
            if not self.rules.ignores(path) and (entry := self._reader.look(name)) and entry.is_racy:
                self.agenda.add(name, self._world.steady_s() + tick_ns(entry.stat) / 1e9)
        except NotYetError as later:
            self.unsettled.add(name)
            self.agenda.add(name, self._world.steady_s() + later.delay_s)
        except (StoreFullError, CorruptStoreError):
            raise
        except Exception as error:  # noqa: BLE001 (one file must not stop the rest)
            self._replica.after_failure(error)
            self.problems.report(path, error)
            if isinstance(error, OSError):
                self.agenda.add(name, self._world.steady_s() + RETRY_S)
        else:
            self.problems.clear(path)

    def _scan_on(self) -> None:
        if self._scan is None and self._tops:
            self._scan = self._compare(self._tops.popitem(last=False)[0])
        if self._scan and sum(1 for _ in islice(self._scan, NAMES_PER_TURN)) < NAMES_PER_TURN:
            self._scan = None

    def _compare(self, top: str) -> Iterator[None]:
        """Find what differs from the ledger, by names and stats alone."""
        self.load_rules()
        self._tops.pop(top, None)
        files, unseen = self._ledger.files, self._ledger.under(top)
        mended = set(self.problems.under(top))
        for path, found in self._disk.walk(top, lambda folder: self.rules.ignores(folder, is_folder=True)):
            yield
            unseen.discard(path)
            entry = files.get(path)
            if (entry and entry.stat == found and not entry.is_racy) or self.rules.ignores(path):
                self._reader.is_present(path)
            elif isinstance(found, Stat):
                mended.discard(path)
                self.agenda.add_to_backlog(path)
            else:
                mended.discard(path)
                self.problems.report(path, found)
        for path in mended:
            self.problems.clear(path)
        for path in sorted(unseen):
            yield
            self.look(path)
