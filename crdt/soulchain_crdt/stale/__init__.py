"""Telling, from a file's recent versions, which one a save was made from (docs/guides/stale-saves.md)."""

from soulchain_crdt.stale.origin import BY_CHANCE_MAX, Verdict, brings_back, has_seen_too_much, judge
from soulchain_crdt.stale.parents import has_strays
from soulchain_crdt.stale.shared import is_doubling, with_shared_lines
from soulchain_crdt.stale.steps import Source, Step, fingerprints_added, step_between
from soulchain_crdt.stale.tokens import (
    has_common_value,
    is_structured,
    rewritten_values,
    shares_most_tokens,
    telling_tokens,
    tokens_of,
)

__all__ = [
    "BY_CHANCE_MAX",
    "Source",
    "Step",
    "Verdict",
    "brings_back",
    "fingerprints_added",
    "has_common_value",
    "has_seen_too_much",
    "has_strays",
    "is_doubling",
    "is_structured",
    "judge",
    "rewritten_values",
    "shares_most_tokens",
    "step_between",
    "telling_tokens",
    "tokens_of",
    "with_shared_lines",
]
