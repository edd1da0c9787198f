"""Seeing a forget through on this device.

    the rule arrives -> the folder is scanned and every document examined -> the folder is rewritten
                     -> old records, copies and the write-ahead log are erased -> this device confirms

Each step can be repeated, and what is left to do follows from the store. So a crash only delays it. Until then,
this device's own saves count as written without knowledge of the rule.
"""

from collections.abc import Callable
from math import inf

from soulchain.agenda import Agenda
from soulchain.folder.mirror import Mirror
from soulchain.forgetting.erasure import ERASED, Erasure
from soulchain.forgetting.rules import RuleBook
from soulchain.replica.guard import Guard
from soulchain.replica.replay import Replay
from soulchain.replica.replica import Replica, device_id
from soulchain.replica.review import Review
from soulchain.store.notes import Notes, Shelf
from soulchain.store.records import CHANGED

DOCUMENTS_PER_TURN = 128
TURN_S = 0.1
RETRY_S = 2.0


class Forgetting:
    def __init__(self, replica: Replica, review: Review, guard: Guard, notes: Notes) -> None:
        self._replica = replica
        self._store = replica.store
        self._world = replica.world
        self._review = review
        self._guard = guard
        self._device = device_id(replica.device.public_key)
        self._shelf = Shelf(notes, "forgetting", list[bytes])
        self.book = RuleBook(replica)
        self._erasure = Erasure(replica, self.book, notes)
        self._agenda: Agenda[bytes] = Agenda()
        self.mirror: Mirror | None = None
        self.drop_local_traces: Callable[[set[str]], None] = lambda paths: None
        """Gets the paths of erased files, before the database is scrubbed."""
        self._tried_seq, self._retry_s = -1, inf
        self._is_unfinished = False
        self._applied: set[bytes] = set()
        self._begun: set[bytes] = set()
        self.reload()

    @property
    def next_due_s(self) -> float:
        if self._agenda:
            return -inf
        if not self._is_unfinished or (self.mirror and not self.mirror.is_settled):
            return inf
        return self._retry_s if self._tried_seq == self._store.last_seq else -inf

    @property
    def is_busy(self) -> bool:
        return self.next_due_s == -inf

    def reload(self) -> None:
        """Find out from the store what is left to do."""
        self._applied, self._begun = set(self._shelf.get("applied") or ()), set()
        self._erasure.new_packs.clear()
        self._follow_rules()
        if self.book.rules:
            self.follow(self._store.marked(CHANGED) + self._store.marked(ERASED))

    def follow(self, tags: list[bytes]) -> None:
        if self.book.tag in tags:
            self._follow_rules()
        for tag in tags if self.book.rules else ():
            self._agenda.add_to_backlog(tag)

    def vet(self, replay: Replay) -> Replay:
        """The document as it may be shown, written or folded."""
        if self.book.rules and self._erasure.cleanse(replay):
            self._is_unfinished = True
            return self._replica.open_tag(replay.tag) or replay
        return replay

    def work(self) -> None:
        if not self._agenda:
            self._finish()
            return
        began_s = self._world.steady_s()
        with self._replica.database.transaction():
            for _ in range(DOCUMENTS_PER_TURN):
                if self._world.steady_s() > began_s + TURN_S or not (tag := self._agenda.take(began_s)):
                    break
                self._review.open(tag)
        self._is_unfinished = (
            bool(self.book.rules.keys() - self._applied or self._store.marked(ERASED)) or self._is_unfinished
        )

    def _follow_rules(self) -> None:
        self.book.reload()
        self._replica.knows = self.book.latest(self._applied)
        self._replica.knows_all = self.book.latest(self.book.rules)
        if new := self.book.rules.keys() - self._applied - self._begun:
            self._begun |= new
            for tag in self._store.tags():
                self._agenda.add_to_backlog(tag)
            if self.mirror:
                self.mirror.scan()
        confirmed = {rule_id for rule_id, device in self.book.confirmations() if device == self._device}
        self._is_unfinished |= any(rule_id.hex() not in confirmed for rule_id in self.book.rules)

    def _finish(self) -> None:
        if self._revise_proposals():
            return
        is_all_read = not self._guard.has_refused and (self.mirror is None or self.mirror.is_running)
        is_clean = self._erase_from_disk()
        with self._replica.database.transaction():
            if is_all_read and self._applied != self.book.rules.keys():
                self._applied = set(self.book.rules)
                self._shelf.put("applied", sorted(self._applied))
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
                if held.content is not None and (rest := rule.apply(held.path, held.content)[0]) != held.content:
                    with self._replica.database.transaction():
                        self._guard.revise(held, rest if isinstance(rest, bytes) else None)
                        self._store.mark(ERASED, tag := self._replica.keys.tag(held.path))
                    self._review.notice([tag])
                    is_changed = True
        return is_changed

    def _erase_from_disk(self) -> bool:
        """Returns whether nothing is left."""
        marked, unwritten = self._store.marked(ERASED), set(self._store.marked(CHANGED))
        replays = [replay for tag in marked if (replay := self._replica.open_tag(tag))]
        paths, stale = ({each.path for each in replays if each.tag in tags} for tags in (set(marked), unwritten))
        lingering = self.mirror.drop_traces(paths, stale) if self.mirror else set()
        self.drop_local_traces(paths)
        waiting = [each for each in replays if each.path in lingering]
        done = set(marked) - {each.tag for each in waiting}
        # Old records stay only while the mirror needs them: as a file's base, or for a forgotten file's name.
        needed = {each.tag for each in waiting if each.tag in unwritten or not any(c.body.path for c in each.applied)}
        self._erasure.new_packs.clear()
        self._store.erase_covered(set(marked) - needed)
        self._replica.clear_cache()
        self._replica.database.scrub()
        # Only now, so that a crash before the log was emptied leaves the marks.
        with self._replica.database.transaction():
            for tag in done:
                self._store.mark(ERASED, tag, is_set=False)
        return len(done) == len(marked)
