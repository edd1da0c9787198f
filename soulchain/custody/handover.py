"""Bringing a device's folder and unsynced edits over, once it has received the soul that succeeds its old one.

Until then the folder is not mirrored and the old store is left whole, so wrong words give nothing away and lose
nothing. The handover itself is one transaction.
"""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from soulchain.custody import unsynced
from soulchain.custody.held import Held, HeldRecords, describe, held_shelf
from soulchain.custody.lineage import Lineage
from soulchain.custody.rebase import rebase_own_edits
from soulchain.custody.reseal import Resealer
from soulchain.errors import StoreFullError, UserError
from soulchain.events import Event
from soulchain.folder.ledger import Ledger
from soulchain.node import succession
from soulchain.node.engine import Engine
from soulchain.node.owner import attached_disk, settle
from soulchain.replica.replay import PartLostError, includes
from soulchain.replica.roster import ROSTER
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token


class Handover:
    """A chore of the engine's."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._has_news = True
        self._obstacle = succession.AWAITING_SUCCESSOR

    def enlist(self) -> None:
        self._engine.chores.append(self)
        self._engine.followers.append(self._notice)
        self._engine.obstacles.append(self._obstacles)

    @property
    def next_due_s(self) -> float:
        # What is still on its way would be taken for missing from the new soul.
        sessions = (connection.session for connection in self._engine.peers.open.values())
        is_at_rest = all(session.is_reconciled and not session.we_lack for session in sessions)
        return -inf if self._obstacle and self._has_news and is_at_rest else inf

    def work(self) -> None:
        engine = self._engine
        predecessor = succession.predecessor_of(engine.notes)
        assert predecessor, "the note stays until the handover is done"
        if Lineage(engine.replica).has_all_of(SoulKeys(Token(predecessor.token_secret)).access.soul_key):
            try:
                self._hand_over(predecessor)
            except StoreFullError:
                raise
            except UserError as error:
                self._obstacle = str(error)
                engine.emit(Event("problem", detail=self._obstacle))
        self._has_news = False

    def _notice(self, tags: list[bytes]) -> None:
        self._has_news = True

    def _obstacles(self) -> list[str]:
        is_about_to_try = self._has_news and self._engine.peers.open
        return [self._obstacle] if self._obstacle and not is_about_to_try else []

    def _hand_over(self, predecessor: succession.Predecessor) -> None:
        engine = self._engine
        with unsynced.open_predecessor(engine, predecessor) as old:
            # Edits made while the folder waited are read against their true bases, which only the old store has.
            if _mirror(old):
                settle(old)
            with engine.database.transaction():
                held = list(_Transfer(old, engine).run())
                succession.predecessors(engine.notes).put("last", replace(predecessor, is_handed_over=True))
                for each in held:
                    held_shelf(engine.notes).put(each.id, each)
        self._obstacle = ""
        succession.renew_marker(engine)
        _mirror(engine)
        HeldRecords(engine).prune()
        waiting = f' Other devices\' changes to {len(held)} of its files wait: run "soulchain approve".' if held else ""
        engine.emit(Event("notice", detail=f"This device has moved to the soul under its new words.{waiting}"))


class _Transfer:
    def __init__(self, old: Engine, new: Engine) -> None:
        self._old = old
        self._new = new
        self._resealer = Resealer(old.replica, new.replica)
        self._lineage = Lineage(new.replica)

    def run(self) -> Iterator[Held]:
        old, paths = self._old, {}
        for tag in old.store.tags():
            if not (path := unsynced.path_of(old.replica, tag)):
                continue
            forgetting = self._lineage.forgetting_of(tag)
            if forgetting and forgetting not in (record.id.hex() for record in old.store.of_document(tag)):
                continue  # its path was forgotten, and this device had not heard
            paths[tag] = path
            try:
                found = self._carry(path, forgetting)
            except PartLostError:
                raise UserError(f"Part of {path} was damaged here, and is dropped. Restart the node.") from None
            if found.held and path != ROSTER:
                yield describe(found, old)
        succession.carry_local_state(old, self._new, paths)
        self._unpin_files()

    def _carry(self, path: str, vouched_id: str | None) -> unsynced.Unsynced:
        found = unsynced.compare(self._old.replica, self._new.replica, path, vouched_id)
        copies = [copy for change in found.own for copy in self._resealer.copy(change, path)]
        self._new.replica.take(copies)
        self._new.database.after_commit(lambda: self._new.peers.pass_on(copies))
        rebase_own_edits(self._old.replica, self._new.replica, found, self._resealer)
        return found

    def _unpin_files(self) -> None:
        """A file that shows held records is of no version of this soul, and is to be replaced by the current one."""
        (ledger := Ledger(self._new.notes)).load()
        for entry in [*ledger.files.values(), *ledger.displaced.values()]:
            if entry.version and not includes(self._new.replica.open(entry.path).version, entry.version):
                ledger.put(replace(entry, version=None))


def _mirror(engine: Engine) -> bool:
    if disk := attached_disk(engine):
        engine.mirror_to(disk)
    return disk is not None
