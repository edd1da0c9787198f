"""Listing and deciding the proposals of all features, and the settings that all devices share."""

from collections.abc import Callable, Sequence
from typing import Literal

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import inner_of
from soulchain.features.approvals import api
from soulchain.features.approvals.api import Proposal, ProposalSource
from soulchain.rpc.router import Route, route
from soulchain.sync.replica.settings import DEFAULTS, Settings


class ApprovalService:
    def __init__(
        self,
        synced: Sequence[ProposalSource],
        local: Sequence[ProposalSource],
        settings: Settings,
        catch_up: Callable[[], Job[None]],
        keep_before: Callable[[Literal["axioms", "personality"]], Job[None]],
    ) -> None:
        self._synced = synced
        self._sources = [*synced, *local]
        self._settings = settings
        self._catch_up = catch_up
        self._keep_before = keep_before

    def routes(self) -> list[Route]:
        return [
            route(api.ListProposals).to(self.proposals),
            route(api.DiffProposal).to(self.diff),
            route(api.DecideProposal).to(self.decide),
            route(api.ListSyncedProposals).to(self.synced_proposals),
            route(api.DecideSyncedProposal).to(self.decide_synced),
            route(api.GetSettings).to(self.settings),
            route(api.PutSetting).to(self.configure),
        ]

    def proposals(self) -> list[Proposal]:
        return [proposal for source in self._sources for proposal in source.proposals()]

    def diff(self, proposal_id: str) -> Job[str]:
        return (yield from source.diff(proposal_id)) if (source := self._source_of(proposal_id)) else ""

    def decide(self, proposal_id: str, is_approved: bool) -> Job[None]:
        if is_approved:
            yield from self._keep_character([each for each in self.proposals() if each.id == proposal_id])
        if (source := self._source_of(proposal_id)) is None:
            waiting = ", ".join(proposal.id for proposal in self.proposals()) or "none"
            raise UserError(f"No proposal {proposal_id} is waiting. Those that are: {waiting}.")
        yield from source.decide(proposal_id, is_approved) or ()
        yield from self._catch_up()

    def synced_proposals(self) -> list[Proposal]:
        return [proposal for source in self._synced for proposal in source.proposals()]

    def decide_synced(self, proposal_id: str, is_approved: bool, diff: str) -> Job[None]:
        if self._source_of(proposal_id) not in self._synced:
            raise UserError("That proposal no longer waits. It was decided elsewhere, or taken back.")
        if is_approved and diff != (yield from self.diff(proposal_id)):
            raise UserError("That proposal has changed since it was shown, so it was not approved. Read it again.")
        yield from self.decide(proposal_id, is_approved)

    def settings(self) -> dict[str, str]:
        return {name: self._settings.get(name) for name in DEFAULTS}

    def configure(self, name: str, value: str) -> Job[None]:
        yield from self._catch_up()
        if name == "guard-axioms" and value != self._settings.get(name):  # what waits then goes through
            yield from self._keep_character(self.proposals())
        self._settings.put(name, value)

    def _keep_character(self, approved: list[Proposal]) -> Job[None]:
        """A snapshot, before these change who the companion is."""
        paths = [layout.WORKSPACE.sub("", inner_of(each.path)) for each in approved if each.kind == "axioms"]
        if any(path in layout.AXIOM_PATHS for path in paths):
            yield from self._keep_before("axioms")
        elif any(path in (layout.SOUL, layout.IDENTITY, *layout.PERSONALITY_PATHS.values()) for path in paths):
            yield from self._keep_before("personality")

    def _source_of(self, proposal_id: str) -> ProposalSource | None:
        return next((each for each in self._sources if any(it.id == proposal_id for it in each.proposals())), None)
