"""The members that merge by arithmetic, and so are no conflict: timestamps, and more in openclaw-soul's state files."""

import re

from soulchain_crdt.tree import Piece
from soulchain_crdt.tree.times import is_timestamp_name, read_time_ms

STATE_FILE_NAMES = frozenset(
    {
        "ego.json",
        "thought-pool.json",
        "knowledge.json",
        "intentions.json",
        "thought-episodes.json",
        "expression-proposals.json",
        "expression-feedback.json",
    }
)

_COUNTERS = re.compile(
    "total(Thoughts|Interactions|HelpfulActions|SentimentSamples)|times(Confirmed|Observed)"
    "|accessCount|activations|(observation|silence)Cycles"
)
_GREATEST = re.compile(r"longestInteractionStreak|updatedAt|last(Seen|Accessed|\w*(At|Time))")
_LEAST = re.compile("birthTime|createdAt")
_NATURAL = re.compile("0|[1-9][0-9]{0,14}")  # short enough for JavaScript to add exactly


def apply_timestamp_rule(member: Piece, name: str, scalar: str) -> None:
    if is_timestamp_name(name) and (time_ms := read_time_ms(scalar)) is not None:
        member.rank, member.quiet = time_ms, True


def apply_state_rules(member: Piece, name: str, scalar: str) -> None:
    is_natural = _NATURAL.fullmatch(scalar)
    if is_natural and _COUNTERS.fullmatch(name):
        member.count = int(scalar)
    elif is_natural and _GREATEST.fullmatch(name):
        member.rank, member.quiet = int(scalar), True
    elif is_natural and _LEAST.fullmatch(name):
        member.rank, member.quiet = -int(scalar), True
    else:
        apply_timestamp_rule(member, name, scalar)
