"""Telling, from a file's recent versions, which one a save was made from (docs/stale-saves.md)."""

from soulchain_crdt.stale.origin import Verdict, judge
from soulchain_crdt.stale.shared import with_shared_lines
from soulchain_crdt.stale.steps import Source, Step, step_between
from soulchain_crdt.stale.tokens import shares_a_word, shares_most_tokens

__all__ = [
    "Source",
    "Step",
    "Verdict",
    "judge",
    "shares_a_word",
    "shares_most_tokens",
    "step_between",
    "with_shared_lines",
]
