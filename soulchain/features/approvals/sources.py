"""The two kinds of proposal that concern files: a change to a guarded file, and a file under `proposed/`."""

from hashlib import sha256

from soulchain.base.jobs import Job, at_once
from soulchain.base.soul_paths import join, split
from soulchain.base.times import time_of
from soulchain.features.approvals.api import Proposal
from soulchain.layout import PROPOSED
from soulchain.sync.files import Files
from soulchain.sync.patches import patch
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.guarded import holds_axioms, holds_personality
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.tracker import ChangeTracker

SUMMARY_LETTERS_MAX = 200


class AxiomChanges:
    def __init__(self, replica: Replica, guard: Guard) -> None:
        self._replica = replica
        self._guard = guard
        self._roster = Roster(replica)

    def proposals(self) -> list[Proposal]:
        name_of = self._roster.name_of
        return [
            Proposal(key, "axioms", each.path, name_of(each.device), time_of(each.time), _summary(each.path))
            for key, each in self._guard.announcements().items()
            if each.state == "open"
        ]

    def diff(self, proposal_id: str) -> Job[str]:
        announced, proposed = self._guard.announcements()[proposal_id], self._guard.proposed(proposal_id)
        is_ours = any(held.id == proposal_id for held in self._guard.held)
        if proposed is None and not (announced.deletes or is_ours):
            return at_once("")
        now = self._replica.open(path := announced.path).document.render()
        return at_once(patch(path, now, self._guard.outcome(path, proposed)))

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        self._guard.decide(proposal_id, is_approved=is_approved)


class ProposedFiles:
    def __init__(self, replica: Replica, files: Files, tracker: ChangeTracker) -> None:
        self._database = replica.database
        self._files = files
        self._tracker = tracker
        self._roster = Roster(replica)

    def proposals(self) -> list[Proposal]:
        found = []
        for handle in self._tracker.proposed():
            if file := handle.document.render():
                text = file.content.decode(errors="replace") if isinstance(file.content, bytes) else ""
                summary = " ".join(text.rpartition("\n---\n")[2].split())[:SUMMARY_LETTERS_MAX]
                author = self._roster.name_of(device_id(handle.applied[-1].author))
                folder, inner = split(handle.path)
                key, target = sha256(handle.path.encode()).hexdigest()[:8], join(folder, inner.removeprefix(PROPOSED))
                found.append(Proposal(key, "file", target, author, time_of(handle.time_ms), summary))
        return found

    def diff(self, proposal_id: str) -> Job[str]:
        proposed, target = self._paths_of(proposal_id)
        return at_once(patch(target, *(self._files.open(path).document.render() for path in (target, proposed))))

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        files, (path, target) = self._files, self._paths_of(proposal_id)
        with self._database.transaction():
            proposed = files.open(path)
            if is_approved:
                files.put(target, file := proposed.document.render(), proposed.parts_for(file))
            files.put(proposed.path, None)

    def _paths_of(self, proposal_id: str) -> tuple[str, str]:
        """Where the file waits, and where it is to go."""
        folder, inner = split(target := next(each.path for each in self.proposals() if each.id == proposal_id))
        return join(folder, PROPOSED + inner), target


def _summary(path: str) -> str:
    if holds_personality(path):
        return "changes the personality"
    return "changes the axioms" if holds_axioms(path) else "changes a guarded file"
