"""Proposals, a freeze and the shared settings (docs/guides/history.md)."""

from soulchain.features.approvals import api
from soulchain.features.approvals.api import Proposal
from soulchain.rpc.caller import Caller


class ApprovalMethods(Caller):
    def proposals(self) -> list[Proposal]:
        return self._ask(api.ListProposals())

    def proposal_diff(self, proposal_id: str) -> str:
        """What a forget would erase here, or a change to a guarded file would do. Empty until its text has come."""
        return self._ask(api.DiffProposal(proposal_id=proposal_id))

    def approve(self, proposal_id: str) -> None:
        self._ask(api.DecideProposal(proposal_id=proposal_id, is_approved=True))

    def reject(self, proposal_id: str) -> None:
        self._ask(api.DecideProposal(proposal_id=proposal_id, is_approved=False))

    def guarded(self) -> list[str]:
        """The files that change only with approval."""
        return self._ask(api.ListGuarded())

    def guard(self, path: str) -> None:
        """From now on, a change to this file is a proposal, on every device."""
        self._ask(api.GuardFile(self._resolve(path)))

    def unguard(self, path: str) -> None:
        """Undo `guard`. A change that waits then goes through."""
        self._ask(api.UnguardFile(self._resolve(path)))

    def settings(self) -> dict[str, str]:
        """The settings of the whole soul, which sync."""
        return self._ask(api.GetSettings())

    def configure(self, name: str, value: str) -> None:
        self._ask(api.PutSetting(name=name, value=str(value)))

    def freeze(self) -> None:
        self.configure("frozen", "on")

    def thaw(self) -> None:
        self.configure("frozen", "off")
