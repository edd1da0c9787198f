"""The requests about proposals and the shared settings, and their answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from soulchain.base.jobs import Job
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Proposal:
    """A change that waits for the owner's `approve`."""

    id: str
    kind: str
    path: str
    device: str
    time: datetime
    summary: str


class ProposalSource(Protocol):
    """A feature that has things for the owner to decide."""

    def proposals(self) -> list[Proposal]: ...

    def diff(self, proposal_id: str) -> Job[str]:
        """What approving it would do, as far as this device can show that."""

    def decide(self, proposal_id: str, is_approved: bool) -> Job[None] | None: ...


class ListProposals(Request[list[Proposal]]):
    pass


class DiffProposal(Request[str]):
    proposal_id: str


class DecideProposal(Request[None]):
    proposal_id: str
    is_approved: bool


class ListSyncedProposals(Request[list[Proposal]]):
    """Without those that only this device knows of, such as what a rotation has held back in its old store."""


class DecideSyncedProposal(Request[None]):
    proposal_id: str
    is_approved: bool
    diff: str
    """What the owner was shown. An approval is refused if it would now do something else."""


class ListGuarded(Request[list[str]]):
    pass


class GuardFile(Request[None]):
    path: str


class UnguardFile(Request[None]):
    path: str


class GetSettings(Request[dict[str, str]]):
    pass


class PutSetting(Request[None]):
    name: str
    value: str
