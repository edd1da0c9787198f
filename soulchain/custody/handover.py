"""Bringing a device's folder and unsynced edits over, once it has received the soul that succeeds its old one.

Until then the folder is not mirrored and the old store is left whole, so wrong words give nothing away and lose
nothing. The handover itself is one transaction.
"""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from soulchain.custody import unsynced
from soulchain.custody.held import Held, HeldRecords, describe, held_shelf
from soulchain.custody.origin import Origin
from soulchain.custody.rebase import rebase_own_edits
from soulchain.custody.reseal import Resealer
from soulchain.errors import StoreFullError, UserError
from soulchain.events import Event
from soulchain.folder.journal import Journal, Write
from soulchain.folder.ledger import Ledger
from soulchain.folder.marker import FolderGoneError, Marker, attachment_of
from soulchain.folder.paths import RefusedError
from soulchain.forgetting.rules import FORGETS
from soulchain.node import succession
from soulchain.node.engine import Engine
from soulchain.node.owner import attached_disk, settle
from soulchain.replica.replay import PartLostError, includes
from soulchain.replica.roster import ROSTER
from soulchain.reports import Proposal
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token

_NOT_WORTH_ASKING = (ROSTER, "/heartbeats")  # each device says these again by itself


class Handover:
    """A chore of the engine's and a source of proposals, for as long as the old store is kept."""

    def __init__(self, engine: Engine, predecessor: succession.Predecessor) -> None:
        self._engine = engine
        self._is_done = predecessor.is_handed_over
        self._rules_applied = predecessor.rules_applied
        self._old_soul_key = SoulKeys(Token(predecessor.token_secret)).access.soul_key
        self._has_news = True
        self._obstacle = succession.AWAITING_SUCCESSOR

    def enlist(self) -> None:
        self._engine.chores.append(self)
        self._engine.followers.append(self._notice)
        self._engine.obstacles.append(self._obstacles)
        self._engine.forgetting.other_stores.append(lambda: self._is_pruned)

    @property
    def _is_pruned(self) -> bool:
        return self._rules_applied == len(self._engine.forgetting.book.rules)

    @property
    def next_due_s(self) -> float:
        if self._is_done:
            return inf if self._is_pruned else -inf
        # What is still on its way would be taken for missing from the new soul.
        sessions = (connection.session for connection in self._engine.peers.open.values())
        is_at_rest = all(session.is_reconciled and not session.we_lack for session in sessions)
        return -inf if self._has_news and is_at_rest else inf

    def work(self) -> None:
        engine = self._engine
        try:
            if not self._is_done and Origin(engine.replica).has_all_of(self._old_soul_key):
                self._hand_over()
            if self._is_done:
                self._tidy()
        except StoreFullError:
            raise  # the engine pauses, and tries again
        except UserError as error:
            self._obstacle = str(error)
            engine.emit(Event("problem", detail=self._obstacle))
        self._has_news = False
        if self._is_done:
            self._rules_applied = len(engine.forgetting.book.rules)

    def proposals(self) -> list[Proposal]:
        return HeldRecords(self._engine).proposals()

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        HeldRecords(self._engine).decide(proposal_id, is_approved)

    def _notice(self, tags: list[bytes]) -> None:
        self._has_news = True

    def _obstacles(self) -> list[str]:
        is_about_to_try = self._has_news and self._engine.peers.open
        return [] if self._is_done or is_about_to_try else [self._obstacle]

    def _hand_over(self) -> None:
        engine = self._engine
        predecessor = succession.predecessor_of(engine.notes)
        assert predecessor, "the note stays until the handover is done"
        with unsynced.open_predecessor(engine, predecessor) as old:
            # Edits made while the folder waited are read against their true bases, which only the old store has.
            if disk := attached_disk(old):
                old.mirror_to(disk)
                settle(old)
            with engine.database.transaction():
                held = list(_Transfer(old, engine).run())
                succession.predecessors(engine.notes).put("last", replace(predecessor, is_handed_over=True))
                for each in held:
                    held_shelf(engine.notes).put(each.id, each)
        self._is_done = True
        engine.review.reload()
        engine.forgetting.reload()
        waiting = ' Some changes from other devices wait: run "soulchain approve".' if held else ""
        engine.emit(Event("notice", detail=f"This device has moved to the soul under its new words.{waiting}"))

    def _tidy(self) -> None:
        """Each step can be taken again after a crash, until the last has been noted."""
        if self._rules_applied is None:
            try:
                succession.renew_marker(self._engine)
                _withdraw_files(self._engine)
            finally:
                if disk := attached_disk(self._engine):
                    self._engine.mirror_to(disk)
        HeldRecords(self._engine).prune()


class _Transfer:
    def __init__(self, old: Engine, new: Engine) -> None:
        self._old = old
        self._new = new
        self._resealer = Resealer(old.replica, new.replica)
        self._origin = Origin(new.replica)

    def run(self) -> Iterator[Held]:
        old, paths = self._old, {}
        for tag in sorted(old.store.tags(), key=lambda tag: tag != old.forgetting.book.tag):  # others name its rules
            if not (path := unsynced.path_of(old.replica, tag)):
                continue
            forgetting = self._origin.forgetting_of(tag)
            if forgetting and forgetting not in (record.id.hex() for record in old.store.of_document(tag)):
                continue  # its path was forgotten, and this device had not heard
            paths[tag] = path
            try:
                found = self._carry(path, forgetting)
            except (PartLostError, RecordError):
                raise UserError(f"A change to {path} was damaged here. Restart the node to go on.") from None
            if found.held and path not in _NOT_WORTH_ASKING:
                yield describe(found, old)
        succession.carry_local_state(old, self._new, paths)
        self._unpin_files()

    def _carry(self, path: str, vouched_id: str | None) -> unsynced.Unsynced:
        old, new = self._old, self._new
        found = unsynced.compare(old.replica, new.replica, path, vouched_id)
        copies = [copy for each in found.own for copy in self._resealer.copy(unsynced.as_known_in(new, each), path)]
        if copies:
            new.replica.take(copies)
            new.database.after_commit(lambda: new.peers.pass_on(copies))
        if found.held:
            with new.replica.knowing(unsynced.as_known_in(new, found.held[0]).body.knows):
                rebase_own_edits(old.replica, new.replica, found, self._resealer)
        if path == FORGETS:
            new.forgetting.book.reload()
        return found

    def _unpin_files(self) -> None:
        """A file that shows held records is of no version of this soul, and is to be replaced by the current one."""
        (ledger := Ledger(self._new.notes)).load()
        for entry in [*ledger.files.values(), *ledger.displaced.values()]:
            if entry.version and not includes(self._new.replica.open(entry.path).version, entry.version):
                ledger.put(replace(entry, version=None))


def _withdraw_files(engine: Engine) -> None:
    """Take away the files of which the new soul has no record at all, and at which the mirror would never look."""
    if not ((attachment := attachment_of(engine.notes)) and (disk := attached_disk(engine))):
        return
    (ledger := Ledger(engine.notes)).load()
    journal = Journal(disk, marker := Marker(disk, engine.notes, attachment), ledger, engine.notes)
    try:
        marker.check()
        journal.recover()
        unpinned = [entry for entry in ledger.files.values() if entry.version is None]
        gone = [entry for entry in unpinned if not engine.replica.open(entry.path).applied]
        unedited = [entry for entry in gone if disk.stat(entry.path) == entry.stat]
        journal.carry_out([Write(engine.world.entropy(8).hex(), entry.path, entry, None) for entry in unedited])
    except (FolderGoneError, OSError, RefusedError):
        raise UserError("The folder is out of reach. Put it back, and restart the node.") from None
