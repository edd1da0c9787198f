"""Other devices' records that this device had when the token was rotated, and that the new soul lacks.

They may be a thief's, so they stay in the old store, unsent, until the owner approves them or their own device brings
them over. The old store is deleted with the last of them.
"""

from difflib import unified_diff
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from soulchain.custody import unsynced
from soulchain.custody.reseal import Resealer
from soulchain.errors import UserError
from soulchain.forgetting.rules import FORGETS
from soulchain.node import succession
from soulchain.node.engine import Engine
from soulchain.node.owner import settle
from soulchain.replica.replay import TABLE_PREFIX, PartLostError, Replay, includes
from soulchain.replica.replica import device_id
from soulchain.reports import Proposal, time_of
from soulchain.store.notes import Notes, Shelf
from soulchain.wording import count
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


def held_shelf(notes: Notes) -> Shelf[Held]:
    return Shelf(notes, "held records", Held)


def describe(found: unsynced.Unsynced, old: Engine) -> Held:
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


def _extent(found: unsynced.Unsynced, old: Engine) -> str:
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


def _lines(replay: Replay) -> list[str] | None:
    content = file.content if (file := replay.document.render()) else b""
    return content.decode(errors="replace").splitlines() if isinstance(content, bytes) else None


class HeldRecords:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._shelf = held_shelf(engine.notes)

    def proposals(self) -> list[Proposal]:
        if arrived := [held for held in self._shelf if self._has_arrived(held)]:
            self._close(arrived)
        name_of = self._engine.roster.name_of
        return [
            Proposal(
                held.id, KIND, held.path, ", ".join(map(name_of, held.devices)), time_of(held.time_ms), held.summary
            )
            for held in self._shelf
        ]

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        if (held := self._shelf.get(proposal_id)) is None:
            raise UserError(f'No change {proposal_id} is waiting. "soulchain approve" lists those that are.')
        if is_approved:
            self._admit(held)
        self._close([held])

    def prune(self) -> None:
        """Erase from the old store all that no proposal needs, and all that the new soul has forgotten."""
        engine = self._engine
        if (predecessor := succession.predecessor_of(engine.notes)) is None or not predecessor.is_handed_over:
            return
        if any(self._shelf):
            with unsynced.open_predecessor(engine, predecessor) as old:
                self._keep_only_held(old)
                self._forget_in(old)
        if any(self._shelf):
            pruned = replace(predecessor, rules_applied=len(engine.forgetting.book.rules))
            succession.predecessors(engine.notes).put("last", pruned)
        else:
            succession.remove_store(unsynced.store_path(engine))
            succession.predecessors(engine.notes).clear()

    def _keep_only_held(self, old: Engine) -> None:
        unneeded = set(old.store.tags()) - {old.replica.keys.tag(held.path) for held in self._shelf}
        with old.database.transaction():
            old.database.run_many("UPDATE records SET is_live = 0 WHERE tag = ?", [(tag,) for tag in unneeded])
            old.database.run("DELETE FROM marks")
            old.database.run("DELETE FROM notes")
            old.store.erase_covered(old.store.tags())
        old.database.scrub()
        old.replica.clear_cache()

    def _forget_in(self, old: Engine) -> None:
        """The old store is handed the rules, and applies them as any device would."""
        new, resealer = self._engine.replica, Resealer(self._engine.replica, old.replica)
        known = dict(old.replica.open(FORGETS).version)
        with old.database.transaction():
            for change in new.open(FORGETS).applied:
                if not change.envelope.is_within(known):
                    resealer.copy(change, FORGETS)
        old.replica.clear_cache()
        old.forgetting.reload()
        settle(old)
        for held in list(self._shelf):
            if not unsynced.path_of(old.replica, old.replica.keys.tag(held.path)):
                self._shelf.remove(held.id)

    def _has_arrived(self, held: Held) -> bool:
        return includes(self._engine.replica.open(held.path).version, held.version)

    def _admit(self, held: Held) -> None:
        engine = self._engine
        predecessor = succession.predecessor_of(engine.notes)
        assert predecessor, "the note stays as long as any records are held"
        with unsynced.open_predecessor(engine, predecessor) as old:
            found = unsynced.compare(old.replica, engine.replica, held.path)
            resealer = Resealer(old.replica, engine.replica)
            try:
                with engine.database.transaction():
                    changes = [unsynced.as_known_in(engine, change) for change in found.own + found.held]
                    copies = [copy for change in changes for copy in resealer.copy(change, held.path)]
            except (PartLostError, RecordError):
                raise UserError(f"The changes to {held.path} are damaged here. Reject them.") from None
        engine.peers.pass_on(copies)

    def _close(self, decided: list[Held]) -> None:
        with self._engine.database.transaction():
            for held in decided:
                self._shelf.remove(held.id)
        self._engine.database.after_commit(self.prune)
