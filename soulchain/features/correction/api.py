"""The request that checks a draft answer, and its result."""

from dataclasses import dataclass

from soulchain.features.memory.api import Hit
from soulchain.rpc.request import Request

DRAFT_LETTERS_MAX = 100_000


@dataclass(frozen=True)
class Doubt:
    """Words alone cannot tell whether the two really disagree. That takes a reader."""

    claim: str
    """A sentence of the draft."""
    memories: list[Hit]
    """They speak of the same, and say something else."""
    sources: tuple[str, ...] = ()
    """Their ids, for an answer that is corrected by them to cite."""


@dataclass(frozen=True)
class DraftCheck:
    doubts: list[Doubt]
    showy: list[str]
    """What in the draft sounds like flattery or hollow depth. It is empty unless there is much of that."""


class CheckDraft(Request[DraftCheck]):
    """It writes nothing, and counts as no use of a memory."""

    folder: str
    draft: str
    message: str
    trusts_agent: bool
    """Whether what an agent has chosen to remember counts too, and not only the user's words."""
