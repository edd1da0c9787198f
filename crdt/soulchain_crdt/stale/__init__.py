"""Telling, from a file's recent versions, which one a save was made from (docs/guides/stale-saves.md)."""

from soulchain_crdt.stale.origin import Verdict, brings_back, judge
from soulchain_crdt.stale.shared import with_shared_lines
from soulchain_crdt.stale.steps import Source, Step, fingerprints_added, step_between
from soulchain_crdt.stale.tokens import shares_most_tokens, telling_tokens

__all__ = [
    "Source",
    "Step",
    "Verdict",
    "brings_back",
    "fingerprints_added",
    "judge",
    "shares_most_tokens",
    "step_between",
    "telling_tokens",
    "with_shared_lines",
]
