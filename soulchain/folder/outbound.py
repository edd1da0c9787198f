"""Which files to write, and when. They go in batches, because a flush costs as much for one as for a hundred."""

from hashlib import sha256

from soulchain.agenda import NotYetError
from soulchain.errors import CorruptStoreError, StoreFullError
from soulchain.events import Emit, Event
from soulchain.folder.disk import Disk
from soulchain.folder.ignore import IGNORE_FILE
from soulchain.folder.inbound import Inbound
from soulchain.folder.journal import Journal, Outcome, Write
from soulchain.folder.ledger import Entry
from soulchain.folder.paths import RefusedError, check_path
from soulchain.folder.problems import Problems
from soulchain.folder.writer import Writer
from soulchain.replica.guard import AXIOM_PATHS
from soulchain.replica.replay import TABLE_PREFIX, Replay, Version
from soulchain.replica.replica import HEAD_BYTES, Replica, device_id
from soulchain.replica.review import Review
from soulchain.replica.saves import Saves, Shown, text_of
from soulchain_crdt import File, is_blob

FILES_PER_TURN = 240
TURN_S = 0.1
RETRY_FIRST_S = 1.0
RETRY_MAX_S = 30.0


class Outbound:
    def __init__(
        self,
        disk: Disk,
        replica: Replica,
        review: Review,
        inbound: Inbound,
        writer: Writer,
        journal: Journal,
        saves: Saves,
        emit: Emit,
    ) -> None:
        self._disk = disk
        self._replica = replica
        self._world = replica.world
        self._review = review
        self._inbound = inbound
        self._writer = writer
        self._journal = journal
        self._saves = saves
        self._emit = emit
        self._retry_s: dict[bytes, float] = {}
        self.problems = Problems("write", emit)
        self.unsettled: set[str] = set()

    def work(self) -> None:
        planned: dict[bytes, tuple[Replay, Write]] = {}
        began_s = self._world.steady_s()
        with self._replica.database.transaction():
            for _ in range(FILES_PER_TURN):
                if self._world.steady_s() > began_s + TURN_S or not (tag := self._review.agenda.take(began_s)):
                    break
                if tag in planned:  # it came up again while it was being planned, and is staged already
                    continue
                if (replay := self._review.open(tag)) and (plan := self._plan(replay)):
                    planned[tag] = plan
        if not planned:
            return
        # Deletions go first, to make room for a name that differs only by case, or for a folder of the same name.
        plans = sorted(planned.values(), key=lambda plan: plan[1].new is not None)
        outcomes = self._journal.carry_out([write for _, write in plans])
        with self._replica.database.transaction():
            for (replay, write), outcome in zip(plans, outcomes, strict=True):
                self._conclude(replay, write, outcome)
        if any(outcome is True and not write.new for (_, write), outcome in zip(plans, outcomes, strict=True)):
            for tag in self._retry_s:  # what was in their way may be gone
                self._review.agenda.add(tag, began_s)

    def _plan(self, replay: Replay) -> tuple[Replay, Write] | None:
        path = replay.path
        self.unsettled.discard(path)
        try:
            if path.startswith(TABLE_PREFIX) or not path:
                self._review.finish(replay)
                return None
            check_path(path)
            if self._inbound.rules.ignores(path):
                self.problems.clear(path)
                return None  # it stays marked as changed, for the day when the rules change
            replay, write = self._writer.prepare(path)
            if write and write.new:
                self._note_arrival(replay, write.old)
            if write:
                return replay, write
            self._succeed(replay)
        except NotYetError as later:
            self.unsettled.add(path)
            self._review.agenda.add(replay.tag, self._world.steady_s() + later.delay_s)
        except (StoreFullError, CorruptStoreError):
            raise
        except Exception as error:  # noqa: BLE001 (whatever a peer wrote, one file must not stop the rest)
            self._replica.after_failure(error)
            self._fail(replay, error)
        return None

    def _conclude(self, replay: Replay, write: Write, outcome: Outcome) -> None:
        now_s = self._world.steady_s()
        if isinstance(outcome, FileExistsError) and self._is_file(write.path):
            outcome = False  # a program has just made it, and we read that first
        if isinstance(outcome, Exception):
            self._fail(replay, outcome)
        elif not outcome:
            self._review.agenda.add(replay.tag, now_s + 0.01)
        else:
            author = device_id(replay.latest_author(other_than=self._replica.device.public_key))
            self._emit(Event("received" if write.new else "removed", write.path, author))
            self._succeed(replay)
            if write.path == IGNORE_FILE:
                self._inbound.load_rules()
        if write.old:
            self._inbound.agenda.add(write.aside, now_s)

    def _note_arrival(self, replay: Replay, old: Entry | None) -> None:
        """Before the swap, so that no crash can leave a file that shows a change of which there is no note."""
        if old is None:
            self._saves.show(replay, None)
        elif old.version is not None and replay.path not in AXIOM_PATHS and (before := self._read(old, old.version)):
            self._saves.show(replay, before)
        else:  # the file equals no version, or may show axioms that are only proposed
            self._saves.catch_up(replay, old.version)

    def _read(self, entry: Entry, version: Version) -> Shown | None:
        """Far quicker than to replay the document up to that version."""
        try:
            content = self._disk.read(entry.name, HEAD_BYTES).content
            if is_blob(entry.stat.size, content):
                return Shown(version, None)
            if entry.stat.size > HEAD_BYTES:
                content = self._disk.read(entry.name, entry.stat.size).content
        except (OSError, RefusedError):
            return None
        return Shown(version, text_of(File(content))) if sha256(content).digest() == entry.digest else None

    def _is_file(self, path: str) -> bool:
        try:
            return self._disk.stat(path) is not None
        except (OSError, RefusedError):
            return False

    def _succeed(self, replay: Replay) -> None:
        self._retry_s.pop(replay.tag, None)
        self.problems.clear(replay.path)
        self._review.finish(replay)

    def _fail(self, replay: Replay, error: Exception) -> None:
        self.problems.report(replay.path, error)
        if isinstance(error, OSError | RefusedError):  # any other may be the document's own, and would come again
            self._review.list_conflicts(replay)
        delay_s = self._retry_s.get(replay.tag, RETRY_FIRST_S)
        self._retry_s[replay.tag] = min(2 * delay_s, RETRY_MAX_S)
        self._review.agenda.add(replay.tag, self._world.steady_s() + delay_s)
