"""Changes of personality that the companion or an agent proposes. Each is one step, and rests on the owner's words."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, at_once
from soulchain.base.soul_paths import MAIN, join
from soulchain.features.approvals.api import DecideProposal, Proposal
from soulchain.features.psyche.api import Direction, Facet, Setting
from soulchain.features.psyche.journal import OwnersWish
from soulchain.features.psyche.limits import OPEN_FOR, PAUSE, FacetStep, is_paused, objection_to
from soulchain.features.psyche.personality import rewritten, stepped
from soulchain.features.psyche.store import PsycheStore
from soulchain.rpc.request import Requester
from soulchain.sync.patches import patch
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.rows import decoded, encoded
from soulchain_crdt import File

if TYPE_CHECKING:
    from soulchain.features.learning.api import Remark

STEPS = "/personality"
REVIEWED = "reviewed"
ID_BYTES = 6
QUOTE_BYTES_MIN = 8
QUOTE_LETTERS_MAX = 300


class PersonalityProposals:
    """A `ProposalSource`."""

    def __init__(self, replica: Replica, store: PsycheStore, ask: Requester) -> None:
        self._replica, self._store, self._ask, self._roster = replica, store, ask, Roster(replica)

    def proposals(self) -> list[Proposal]:
        found = []
        for key, folder, step in self._waiting():
            old, new = self._change_of(folder, step)
            summary = f"{step.facet} from {old} to {new}, as you said: “{self._store.journal.read(folder).quotes[key]}”"
            path, device = self._store.personality.path_in(folder), self._roster.name_of(step.device)
            found.append(Proposal(key, "personality", path, device, step.time, summary))
        return found

    def diff(self, proposal_id: str) -> Job[str]:
        folder, step = self._find(proposal_id)
        content = self._store.personality.content_at(path := self._store.personality.path_in(folder))
        old, new = (File(rewritten(content, {step.facet: each}), False) for each in self._change_of(folder, step))
        return at_once(patch(path, old, new))

    def decide(self, proposal_id: str, is_approved: bool) -> Job[None]:
        """The step and the guard's proposal are stored together, so that a kill cannot have it taken twice."""
        folder, step = self._find(proposal_id)
        if is_approved:
            self._store.path_for_change(folder)  # an unread save is recorded now, so that no rollback takes it along
        with self._replica.database.transaction():
            held = self._store.change(folder, {step.facet: self._change_of(folder, step)[1]}) if is_approved else None
            decided = replace(step, state="approved" if is_approved else "rejected")
            self._replica.put(STEPS, {proposal_id: encoded(decided)})
        if held:
            yield from self._ask(DecideProposal(held, is_approved=True))

    def add(self, folder: str, facet: Facet, direction: Direction, quote: str, remarks: list["Remark"]) -> str:
        quote = " ".join(quote.split())
        device = device_id(self._replica.device.public_key)
        step = FacetStep(self._tag_of(folder), facet, direction, _source_of(quote, remarks), self._store.now(), device)
        old, new = self._change_of(folder, step)
        if old == new:
            raise UserError(f"{facet} is {old} already, and can be no {direction}.")
        if objection := objection_to(step, [*self._steps_in(folder).values()]):
            raise UserError(objection)
        key = self._tag_of(folder, facet, direction, step.remark)
        with self._replica.database.transaction():
            self._store.add_to_journal(folder, [OwnersWish(key, quote, [step.remark])])
            self._replica.put(STEPS, {key: encoded(step)})
        return key

    def last_review(self) -> datetime | None:
        return decoded(self._replica.open(STEPS), datetime).get(REVIEWED)

    def is_review_due(self) -> bool:
        now, last = self._store.now(), self.last_review()
        return not (last and abs(now - last) < PAUSE) and not is_paused([*self._steps_in(MAIN).values()], now)

    def note_review(self) -> None:
        self._replica.put(STEPS, {REVIEWED: encoded(self._store.now())})

    def _waiting(self) -> Iterator[tuple[str, str, FacetStep]]:
        """Of those that devices made while apart, only the first counts. One whose reason is forgotten lapses."""
        for folder in FolderTable(self._replica).origins():
            steps = self._steps_in(folder)
            for place, (key, step) in enumerate(steps.items()):
                if step.state == "open" and step.is_within(OPEN_FOR, self._store.now()):
                    others = [each for at, each in enumerate(steps.values()) if at < place or each.state != "open"]
                    old, new = self._change_of(folder, step)
                    if old != new and key in self._store.journal.read(folder).quotes and not objection_to(step, others):
                        yield key, folder, step

    def _find(self, proposal_id: str) -> tuple[str, FacetStep]:
        for key, folder, step in self._waiting():
            if key == proposal_id:
                return folder, step
        raise UserError(f'Proposal {proposal_id} waits no longer. Run "soulchain approve" to see those that do.')

    def _steps_in(self, folder: str) -> dict[str, FacetStep]:
        """Oldest first."""
        rows = sorted(decoded(self._replica.open(STEPS), FacetStep).items(), key=lambda row: (row[1].time, row[0]))
        return {key: step for key, step in rows if step.folder == self._tag_of(folder)}

    def _change_of(self, folder: str, step: FacetStep) -> tuple[Setting, Setting]:
        old = self._store.personality.read(folder).settings[step.facet]
        return old, stepped(step.facet, old, step.direction)

    def _tag_of(self, folder: str, *parts: str) -> str:
        return self._replica.keys.tag("/".join([STEPS, join(folder, ""), *parts]))[:ID_BYTES].hex()


def _source_of(quote: str, remarks: list["Remark"]) -> str:
    if len(quote.encode()) < QUOTE_BYTES_MIN or len(quote) > QUOTE_LETTERS_MAX:
        raise UserError(f"Quote a few of the owner's words that speak for it, in at most {QUOTE_LETTERS_MAX} letters.")
    for remark in reversed(remarks):
        if quote.casefold() in " ".join(remark.text.split()).casefold():
            return remark.id
    raise UserError("The owner has not said that lately. Quote the very words, from an exchange that observe has kept.")
