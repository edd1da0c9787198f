"""Bringing a device's folder and unsynced edits over, once it has received the soul that succeeds its old one.

Until then the folder is not mirrored and the old store is left whole, so wrong words give nothing away and lose
nothing. The migration itself is one transaction.
"""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from soulchain.base.errors import StoreFullError, UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Job, at_once
from soulchain.features.approvals.api import Proposal
from soulchain.features.rotation import unsynced
from soulchain.features.rotation.held import Held, HeldRecords, describe, held_table
from soulchain.features.rotation.origin import Origin
from soulchain.features.rotation.rebase import rebase_own_edits
from soulchain.features.rotation.reseal import Resealer
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.driving import settle
from soulchain.sync.folder.file_index import FileIndex
from soulchain.sync.folder.journal import Journal, Write
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import AttachedFolder, FolderGoneError, Marker, attachments
from soulchain.sync.folder.named_disk import named
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.forgetting.rules import FORGETS
from soulchain.sync.replica.handle import PartLostError, includes
from soulchain.sync.replica.roster import ROSTER
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token

_NOT_WORTH_ASKING = (ROSTER, "/heartbeats")  # each device says these again by itself


class Migration:
    """A `BackgroundTask` and a `ProposalSource`, for as long as the old store is kept."""

    def __init__(self, core: SyncCore, predecessor: store_switch.Predecessor) -> None:
        self._core = core
        self._is_done = predecessor.is_handed_over
        self._rules_applied = predecessor.rules_applied
        self._old_soul_key = SoulKeys(Token(predecessor.token_secret)).access.soul_key
        self._has_news = True
        self._blocker = store_switch.AWAITING_SUCCESSOR
        core.changes.connect(self._notice)
        core.forgetting.other_stores.append(lambda: self._is_pruned)

    @property
    def _is_pruned(self) -> bool:
        return self._rules_applied == len(self._core.forgetting.book.rules)

    @property
    def next_due_s(self) -> float:
        if self._is_done:
            return inf if self._is_pruned else -inf
        # What is still on its way would be taken for missing from the new soul.
        sessions = (connection.session for connection in self._core.peers.open.values())
        is_at_rest = all(session.is_reconciled and not session.we_lack for session in sessions)
        return -inf if self._has_news and is_at_rest else inf

    def work(self) -> None:
        core = self._core
        try:
            if not self._is_done and Origin(core.replica).has_all_of(self._old_soul_key, core.selection.stubs.by_tag):
                self._hand_over()
            if self._is_done:
                self._tidy()
        except StoreFullError:
            raise  # the core pauses, and tries again
        except UserError as error:
            self._blocker = str(error)
            core.emit(Event("problem", detail=self._blocker))
        self._has_news = False
        if self._is_done:
            self._rules_applied = len(core.forgetting.book.rules)

    def proposals(self) -> list[Proposal]:
        return HeldRecords(self._core).proposals()

    def diff(self, proposal_id: str) -> Job[str]:
        return at_once("")  # its summary says all that is kept outside the old store

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        HeldRecords(self._core).decide(proposal_id, is_approved)

    def _notice(self, tags: list[bytes]) -> None:
        self._has_news = True

    def blockers(self) -> list[str]:
        is_about_to_try = self._has_news and self._core.peers.open
        return [] if self._is_done or is_about_to_try else [self._blocker]

    def _hand_over(self) -> None:
        core = self._core
        predecessor = store_switch.predecessor_of(core.local_state)
        assert predecessor, "the entry stays until the migration is done"
        with unsynced.open_predecessor(core, predecessor) as old:
            # Edits made while the folder waited are read against their true bases, which only the old store has.
            old.mount_all()
            if old.mounts:
                settle(old)
            with core.database.transaction():
                held = list(_Transfer(old, core).run())
                store_switch.predecessors(core.local_state).put("last", replace(predecessor, is_handed_over=True))
                for each in held:
                    held_table(core.local_state).put(each.id, each)
        self._is_done = True
        core.tracker.reload()
        core.forgetting.reload()
        waiting = ' Some changes from other devices wait: run "soulchain approve".' if held else ""
        core.emit(Event("notice", detail=f"This device has moved to the soul under its new words.{waiting}"))

    def _tidy(self) -> None:
        """Each step can be taken again after a crash, until the last has been recorded."""
        if self._rules_applied is None:
            try:
                store_switch.renew_markers(self._core)
                for attachment in attachments(self._core.local_state).values():
                    _withdraw_files(self._core, attachment)
            finally:
                self._core.mount_all()
        HeldRecords(self._core).prune()


class _Transfer:
    def __init__(self, old: SyncCore, new: SyncCore) -> None:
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
        store_switch.carry_local_state(old, self._new, paths)
        for attachment in attachments(self._new.local_state).values():
            self._unpin_files(attachment)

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

    def _unpin_files(self, attachment: AttachedFolder) -> None:
        """A file that shows held records is of no version of this soul, and is to be replaced by the current one."""
        (file_index := FileIndex(self._new.local_state, attachment)).load()
        for entry in [*file_index.files.values(), *file_index.displaced.values()]:
            if entry.version and not includes(self._new.replica.open(entry.path).version, entry.version):
                file_index.put(replace(entry, version=None))


def _withdraw_files(core: SyncCore, attachment: AttachedFolder) -> None:
    """Take away the files of which the new soul has no record at all, and at which the mirror would never look."""
    disk = named(LocalDisk(attachment.directory), attachment.name)
    (file_index := FileIndex(core.local_state, attachment)).load()
    journal = Journal(disk, marker := Marker(disk, core.local_state, attachment), file_index, core.local_state)
    try:
        marker.check()
        journal.recover()
        unpinned = [entry for entry in file_index.files.values() if entry.version is None]
        gone = [entry for entry in unpinned if not core.replica.open(entry.path).applied]
        unedited = [entry for entry in gone if disk.stat(entry.path) == entry.stat]
        journal.carry_out([Write(core.world.entropy(8).hex(), entry.path, entry, None) for entry in unedited])
    except (FolderGoneError, OSError, RefusedError):
        raise UserError(f"{attachment.directory} is out of reach. Put it back, and restart the node.") from None
