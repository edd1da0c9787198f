"""Forgets that wait for the owner. Like a rule, a proposal syncs and holds only a hash of its phrase."""

from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.rows import decoded, encoded

PROPOSED_FORGETS = "/proposed-forgets"
PROPOSAL_ID_BYTES = 4


class Proposals:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def rules(self) -> dict[str, Rule]:
        """By the proposal's id."""
        return {
            key: rule
            for key, rule in decoded(self._replica.open(PROPOSED_FORGETS), Rule).items()
            if rule.kind == "text"
        }

    def add(self, rule: Rule, normal: bytes) -> str:
        """Returns its id. It replaces an earlier proposal for the same phrase, which is given in its normal form."""
        same = (key for key, earlier in self.rules().items() if earlier.phrase.equals(normal))
        proposal_id = next(same, None) or self._replica.world.entropy(PROPOSAL_ID_BYTES).hex()
        self._replica.put(PROPOSED_FORGETS, {proposal_id: encoded(rule)})
        return proposal_id

    def take(self, proposal_id: str) -> Rule:
        rule = self.rules()[proposal_id]
        self._replica.put(PROPOSED_FORGETS, {proposal_id: None})
        return rule
