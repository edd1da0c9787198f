"""Seeing a forget through on this device.

    the rule arrives -> the folder is scanned and every document examined -> the folder is rewritten
                     -> a further rule takes what was derived from anything that the rule's author had not seen
                     -> old records, copies and the write-ahead log are erased -> this device confirms

Each step can be repeated, and what is left to do follows from the store. So a crash only delays it. Until then,
this device's own saves count as written without knowledge of the rule.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from math import inf

from soulchain.base.errors import StoreFullError
from soulchain.base.events import Emit, Event
from soulchain.base.jobs import TURN_S, Job, Paused, take_turn
from soulchain.base.work_queue import WorkQueue
from soulchain.sync.forgetting import set_aside
from soulchain.sync.forgetting.erasure import ERASED, Erasure
from soulchain.sync.forgetting.fingerprints import Fingerprints
from soulchain.sync.forgetting.incarnations import following
from soulchain.sync.forgetting.proposals import Proposals
from soulchain.sync.forgetting.renames import Renames
from soulchain.sync.forgetting.rules import Name, Rule, RuleBook
from soulchain.sync.forgetting.sequels import Sequels
from soulchain.sync.mounts import Mounts
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.records import CHANGED
from soulchain_protocol.records import Record

DOCUMENTS_PER_TURN = 128
RETRY_S = 2.0
RETURN_SHOWN_MS = 3 * 24 * 3600 * 1000

_RETURNED = (
    "Forgotten text came back from an old copy, such as git, a backup or a stale save, and was erased again. To keep "
    "it after all, word it differently."
)


class ForgetTask:
    def __init__(
        self,
        replica: Replica,
        tracker: ChangeTracker,
        guard: Guard,
        mounts: Mounts,
        local_state: LocalState,
        emit: Emit,
        drop_local_traces: Callable[[set[str]], None],
    ) -> None:
        """`drop_local_traces` gets the paths of erased files, before the database is scrubbed."""
        self._replica = replica
        self._store = replica.store
        self._world = replica.world
        self._tracker = tracker
        self._guard = guard
        self._device = device_id(replica.device.public_key)
        self._table = LocalTable(local_state, "forgetting", list[bytes])
        self.book = RuleBook(replica)
        guard.without_forgotten = self._without_forgotten
        self._erasure = Erasure(replica, self.book, local_state)
        self._erasure.on_return = self._note_return
        self._sequels = Sequels(replica, self.book, local_state)
        self._erasure.on_loss = self._sequels.note
        self._returns = LocalTable(local_state, "returns", int)  # when, by tag: the name may be forgotten too
        self._names_applied = LocalTable(local_state, "forgotten names", int)
        self.proposed = Proposals(replica)
        self._emit = emit
        self._queue: WorkQueue[bytes] = WorkQueue()
        self._mounts = mounts
        self._drop_local_traces = drop_local_traces
        self.other_stores: list[Callable[[], bool]] = []
        """Each says whether a store that is kept beside this one has been through the rules."""
        self.local_erasers: list[Callable[[Collection[Rule]], None]] = []
        """Each applies new rules to text in the local state, before the database is scrubbed."""
        self._tried_seq, self._retry_s = -1, inf
        self._is_unfinished = False
        self._applied: set[bytes] = set()
        self._begun: set[bytes] = set()
        self._names_begun = 0
        self._screening: Job[None] | None = None
        self._following: Job[None] | None = None
        self.reload()

    @property
    def next_due_s(self) -> float:
        if self._queue or self._following:
            return -inf
        if not self._is_unfinished or not self._mounts.is_settled:
            return inf
        return self._retry_s if self._tried_seq == self._store.last_seq else -inf

    @property
    def is_busy(self) -> bool:
        return self.next_due_s == -inf

    def reload(self) -> None:
        """Find out from the store what is left to do."""
        self._applied, self._begun = set(self._table.get("applied") or ()), set()
        self._names_begun = self._names_applied.get("count") or 0
        self._erasure.new_packs.clear()
        self._screening = self._following = None
        self._follow_rules()
        self._is_unfinished |= self._sequels.is_due
        if self.book.rules:
            self.follow(self._store.marked(CHANGED) + self._store.marked(ERASED))

    def follow(self, tags: list[bytes]) -> None:
        if self.book.tag in tags:
            self._follow_rules()
        for tag in tags if self.book.rules else ():
            self._queue.add_to_backlog(tag)

    def vet(self, handle: DocumentHandle, passed: Collection[bytes] = ()) -> DocumentHandle:
        """The document as it may be shown, written or folded."""
        if self.book.rules and self._erasure.cleanse(handle, passed):
            self._is_unfinished = True
            return self._replica.open_tag(handle.tag) or handle
        return handle

    def screen(self, written: list[Record]) -> list[Record]:
        """Those of this device's new records that may be sent: forgotten text is erased before it can leave."""
        if not self.book.rules:
            return written
        ids: dict[bytes, list[bytes]] = {}
        for record in written:
            ids.setdefault(record.envelope.tag, []).append(record.id)
        try:
            with self._replica.database.transaction():
                for handle in filter(None, map(self._replica.open_tag, ids)):
                    self.vet(handle, ids[handle.tag][:-1] if len(handle.heads) == 1 else ids[handle.tag])
        except StoreFullError:
            return []  # the next reconciliation sends them
        return [each for each in written if not self._store.is_covered(each.envelope.tag, each.envelope.position)]

    def other_names(self, rule: Rule) -> Job[dict[str, Name]]:
        """The paths to which the rule follows renames here."""
        return (yield from Renames(self._replica).names(rule)) if rule.kind == "path" else {}

    def enact(self, rule: Rule, names: Mapping[str, Name]) -> bytes:
        """Returns the rule's id. What tells a renamed file from its successors goes out together with the rule."""
        with self._replica.database.transaction():
            rule_id = self.book.add(rule.with_names(names))
            for path in (path for path, name in names.items() if name.fate != "unrelated"):
                handle = self._replica.open(path)
                newer = following(handle.applied, names[path].end)
                Fingerprints(self._replica, self.book, rule_id).add_file(handle, newer)
        return rule_id

    def unconfirmed(self, rule_id: bytes) -> list[str]:
        """The devices that have yet to say that they have carried out a forget."""
        parts = [key.hex() for key, rule in self.book.rules.items() if rule_id in (key, rule.continues)]
        done, members = self.book.confirmations(), Roster(self._replica).members()
        return [each.name for each in members if any((part, device_id(each.key)) not in done for part in parts)]

    def notices(self) -> Iterator[tuple[str, str]]:
        """Paths, each with what the owner should know. The path is empty where it is forgotten too."""
        recent = (key for key, time_ms in self._returns.items() if self._world.clock_ms() - time_ms < RETURN_SHOWN_MS)
        for path in sorted({self._shown_path(bytes.fromhex(key)) for key in recent}):
            yield path, _RETURNED

    def _without_forgotten(self, path: str, content: bytes) -> bytes | None:
        for rule_id in self.book.rules:
            if not isinstance(rest := Fingerprints(self._replica, self.book, rule_id).strip(path, content), bytes):
                return None
            content = rest
        return content

    def _note_return(self, handle: DocumentHandle) -> None:
        self._returns.remove_if(lambda time_ms: self._world.clock_ms() - time_ms >= RETURN_SHOWN_MS)
        self._returns.put(handle.tag.hex(), self._world.clock_ms())
        self._emit(Event("notice", self._shown_path(handle.tag), detail=_RETURNED))

    def _shown_path(self, tag: bytes) -> str:
        handle = self._replica.open_tag(tag)
        return handle.path if handle and any(change.body.path for change in handle.applied) else ""

    def work(self) -> None:
        if not self._queue:
            self._follow_losses() if self._sequels.is_due else self._finish()
            return
        screening, self._screening = self._screening, None
        if screening and isinstance(take_turn(screening, self._world.steady_s), Paused):
            self._screening = screening
            return
        began_s = self._world.steady_s()
        with self._replica.database.transaction():
            for _ in range(DOCUMENTS_PER_TURN):
                if self._world.steady_s() > began_s + TURN_S or not (tag := self._queue.take(began_s)):
                    break
                self._tracker.open(tag)
        self._is_unfinished = (
            bool(self.book.rules.keys() - self._applied or self._store.marked(ERASED)) or self._is_unfinished
        )

    def _follow_losses(self) -> None:
        following, self._following = self._following or self._sequels.follow(), None
        if isinstance(take_turn(following, self._world.steady_s), Paused):
            self._following = following
        else:
            self._tried_seq = -1
            self._follow_rules()

    def _follow_rules(self) -> None:
        self.book.reload()
        self._replica.knows = self.book.latest(self._applied)
        self._replica.knows_all = self.book.latest(self.book.rules)
        self._erasure.returns.reset()
        if (new := self.book.rules.keys() - self._applied - self._begun) or self._names_begun != self.book.name_count:
            self._begun |= new
            if snapshots.labels(self._replica):
                self._screening = self._erasure.screen_snapshots(self._begun - self._applied)
            self._names_begun, self._is_unfinished = self.book.name_count, True
            for tag in self._store.tags():
                self._queue.add_to_backlog(tag)
            self._mounts.scan()
        self._is_unfinished |= self._has_unconfirmed()

    def _has_unconfirmed(self) -> bool:
        confirmed = {rule_id for rule_id, device in self.book.confirmations() if device == self._device}
        return any(rule_id.hex() not in confirmed for rule_id in self.book.rules)

    def _finish(self) -> None:
        if self._revise_proposals():
            return
        if new := [rule for key, rule in self.book.rules.items() if key not in self._applied]:
            for erase in self.local_erasers:
                erase(new)
        is_all_read = not self._guard.has_refused and self._mounts.is_running
        is_clean = self._erase_from_disk()
        if self._has_unconfirmed():
            is_clean &= set_aside.delete_all(self._replica.database) & all(is_done() for is_done in self.other_stores)
        with self._replica.database.transaction():
            if self._names_begun != (self._names_applied.get("count") or 0):
                self._names_applied.put("count", self._names_begun)
            if is_all_read and self._applied != self.book.rules.keys():
                self._applied = set(self.book.rules)
                self._table.put("applied", sorted(self._applied))
                self._replica.knows = self.book.latest(self._applied)
            if is_all_read and is_clean:
                self.book.confirm(self.book.rules, self._device)
                self._is_unfinished = False
        self._tried_seq, self._retry_s = self._store.last_seq, self._world.steady_s() + RETRY_S

    def _revise_proposals(self) -> bool:
        """Changes to the axioms that are held here are in no record. Returns whether any had to change."""
        is_changed = False
        for rule in (rule for key, rule in self.book.rules.items() if key not in self._applied):
            for held in list(self._guard.held):
                if (rest := rule.apply(held.path, held.content or b"")[0]) != (held.content or b""):
                    with self._replica.database.transaction():
                        self._guard.revise(held, rest if isinstance(rest, bytes) else None)
                        self._store.mark(ERASED, tag := self._replica.keys.tag(held.path))
                    self._tracker.notice([tag])
                    is_changed = True
        return is_changed

    def _erase_from_disk(self) -> bool:
        """Returns whether nothing is left."""
        marked, unwritten = self._store.marked(ERASED), set(self._store.marked(CHANGED))
        handles = [handle for tag in marked if (handle := self._replica.open_tag(tag))]
        paths, stale = ({each.path for each in handles if each.tag in tags} for tags in (set(marked), unwritten))
        lingering = {path for mirror in self._mounts for path in mirror.drop_traces(paths)}
        outdated = {path for mirror in self._mounts for path in stale if mirror.may_hold(path)}
        self._drop_local_traces(paths)
        waiting = [each for each in handles if each.path in lingering or each.path in outdated]
        done = set(marked) - {each.tag for each in waiting}
        # Old records stay only while the mirror needs them: as a file's base, or for a forgotten file's name.
        needed = {each.tag for each in waiting if each.path in outdated or not any(c.body.path for c in each.applied)}
        self._erasure.new_packs.clear()
        self._erasure.untouched.clear()
        self._store.erase_covered(set(marked) - needed)
        self._replica.clear_cache()
        self._replica.database.scrub()
        # Only now, so that a crash before the log was emptied leaves the marks.
        with self._replica.database.transaction():
            for tag in done:
                self._store.mark(ERASED, tag, is_set=False)
        return len(done) == len(marked)
