"""What the companion believes (docs/guides/learning.md)."""

from collections.abc import Iterable

from soulchain.base.errors import UserError
from soulchain.features.learning import api
from soulchain.features.learning.api import Belief, BeliefClaim, Learned
from soulchain.rpc.caller import Caller

SAID_LETTERS_MAX = 20_000


class LearningMethods(Caller):
    def about(self, name: str = "", *, past: bool = False) -> list[Belief]:
        """What is believed, oldest first: all of it, or what names a person or thing. `past` adds what has ended."""
        return self._ask(api.About(name.strip(), past))

    def learn(self, said: str, claims: Iterable[BeliefClaim]) -> Learned:
        """Believe what the user's message supports of these claims, and say why the others are refused."""
        claims = list(claims)
        if len(said) > SAID_LETTERS_MAX or len(claims) > api.CLAIMS_MAX:
            raise UserError(f"Give at most {SAID_LETTERS_MAX} characters and {api.CLAIMS_MAX} claims at a time.")
        return self._ask(api.Learn(said, claims))

    def correct_belief(self, belief: str, text: str) -> Belief:
        """Replace the belief with this id by the owner's own words, and return the new one."""
        return self._ask(api.CorrectBelief(belief, text))

    def withdraw_belief(self, belief: str) -> Belief:
        """Stop believing it. Its memory moves to the archive."""
        return self._ask(api.WithdrawBelief(belief))
