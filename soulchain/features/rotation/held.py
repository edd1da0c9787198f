"""Other devices' records that this device had when the token was rotated, and that the new soul lacks.

They may be a thief's, so they stay in the old store, unsent, until the owner approves them or their own device brings
them over. The old store is deleted with the last of them.
"""

from difflib import unified_diff
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.base.times import time_of
from soulchain.features.approvals.api import Proposal
from soulchain.features.rotation import unsynced
from soulchain.features.rotation.reseal import Resealer
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.driving import settle
from soulchain.sync.forgetting.rules import FORGETS
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, PartLostError, includes
from soulchain.sync.replica.replica import device_id
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_protocol.errors import RecordError

KIND = "rotation"


class Held(Struct, frozen=True):
    """The held records of one document. It holds none of their text, which a later forget would have to find."""

    id: str
    path: str
    devices: list[str]
    time_ms: int
    summary: str
    version: dict[bytes, int]  # a soul that includes this has all of them


def held_table(local_state: LocalState) -> LocalTable[Held]:
    return LocalTable(local_state, "held records", Held)


def describe(found: unsynced.Unsynced, old: SyncCore) -> Held:
    doubtful = [change for change in found.held if unsynced.is_doubtful(change, old.replica.device.public_key)]
    doubtful = doubtful or found.held
    version: dict[bytes, int] = {}
    for change in doubtful:
        for writer, counter in change.envelope.covers.items() or [change.envelope.position]:
            version[writer] = max(counter, version.get(writer, 0))
    summary = f"{count(len(doubtful), 'change')} from before the rotation{_extent(found, old)}"
    return Held(
        id=sha256(b"".join(change.id for change in doubtful)).hexdigest()[:8],
        path=found.path,
        devices=sorted({device_id(change.envelope.author) for change in doubtful}),
        time_ms=max(change.body.time for change in doubtful),
        summary=summary,
        version=version,
    )


def _extent(found: unsynced.Unsynced, old: SyncCore) -> str:
    if found.path == FORGETS:
        return ": may erase text on every device, for good"
    if found.path.startswith(TABLE_PREFIX):
        return ""
    whole = old.replica.open(found.path)
    without, held = old.replica.empty(whole.path, whole.tag), {change.id for change in found.held}
    without.feed(change for change in whole.applied if change.id not in held)
    if whole.document.render() is None:
        return ": deletes the file"
    if (before := _lines(without)) is None or (after := _lines(whole)) is None:
        return ": replaces the file"
    signs = [line[0] for line in unified_diff(before, after, n=0)][2:]
    return f": adds {signs.count('+'):,} and removes {signs.count('-'):,} of its lines"


def _lines(handle: DocumentHandle) -> list[str] | None:
    content = file.content if (file := handle.document.render()) else b""
    return content.decode(errors="replace").splitlines() if isinstance(content, bytes) else None


class HeldRecords:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._table = held_table(core.local_state)

    def proposals(self) -> list[Proposal]:
        if arrived := [held for held in self._table if self._has_arrived(held)]:
            self._close(arrived)
        name_of = self._core.roster.name_of
        return [
            Proposal(
                held.id, KIND, held.path, ", ".join(map(name_of, held.devices)), time_of(held.time_ms), held.summary
            )
            for held in self._table
        ]

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        if (held := self._table.get(proposal_id)) is None:
            raise UserError(f'No change {proposal_id} is waiting. "soulchain approve" lists those that are.')
        if is_approved:
            self._admit(held)
        self._close([held])

    def prune(self) -> None:
        """Erase from the old store all that no proposal needs, and all that the new soul has forgotten."""
        core = self._core
        if (predecessor := store_switch.predecessor_of(core.local_state)) is None or not predecessor.is_handed_over:
            return
        if any(self._table):
            with unsynced.open_predecessor(core, predecessor) as old:
                self._keep_only_held(old)
                self._forget_in(old)
        if any(self._table):
            pruned = replace(predecessor, rules_applied=len(core.forgetting.book.rules))
            store_switch.predecessors(core.local_state).put("last", pruned)
        else:
            store_switch.remove_store(unsynced.store_path(core))
            store_switch.predecessors(core.local_state).clear()

    def _keep_only_held(self, old: SyncCore) -> None:
        unneeded = set(old.store.tags()) - {old.replica.keys.tag(held.path) for held in self._table}
        with old.database.transaction():
            old.database.run_many("UPDATE records SET is_live = 0 WHERE tag = ?", [(tag,) for tag in unneeded])
            old.database.run("DELETE FROM marks")
            old.database.run("DELETE FROM notes")
            old.store.erase_covered(old.store.tags())
        old.database.scrub()
        old.replica.clear_cache()

    def _forget_in(self, old: SyncCore) -> None:
        """The old store is handed the rules, and applies them as any device would."""
        new, resealer = self._core.replica, Resealer(self._core.replica, old.replica)
        known = dict(old.replica.open(FORGETS).version)
        with old.database.transaction():
            for change in new.open(FORGETS).applied:
                if not change.envelope.is_within(known):
                    resealer.copy(change, FORGETS)
        old.replica.clear_cache()
        old.forgetting.reload()
        settle(old)
        for held in list(self._table):
            if not unsynced.path_of(old.replica, old.replica.keys.tag(held.path)):
                self._table.remove(held.id)

    def _has_arrived(self, held: Held) -> bool:
        return includes(self._core.replica.open(held.path).version, held.version)

    def _admit(self, held: Held) -> None:
        core = self._core
        predecessor = store_switch.predecessor_of(core.local_state)
        assert predecessor, "the entry stays as long as any records are held"
        with unsynced.open_predecessor(core, predecessor) as old:
            found = unsynced.compare(old.replica, core.replica, held.path)
            resealer = Resealer(old.replica, core.replica)
            try:
                with core.database.transaction():
                    changes = [unsynced.as_known_in(core, change) for change in found.own + found.held]
                    copies = [copy for change in changes for copy in resealer.copy(change, held.path)]
            except (PartLostError, RecordError):
                raise UserError(f"The changes to {held.path} are damaged here. Reject them.") from None
        core.peers.pass_on(copies)

    def _close(self, decided: list[Held]) -> None:
        with self._core.database.transaction():
            for held in decided:
                self._table.remove(held.id)
        self._core.database.after_commit(self.prune)
