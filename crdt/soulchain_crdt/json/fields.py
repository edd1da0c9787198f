"""The fields of openclaw-soul's state files that merge by arithmetic, and so are no conflict."""

import re

from soulchain_crdt.tree import Piece

FILE_NAMES = frozenset(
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


def apply_rules(member: Piece, name: str, scalar: str) -> None:
    if not _NATURAL.fullmatch(scalar):
        return
    if _COUNTERS.fullmatch(name):
        member.count = int(scalar)
    elif _GREATEST.fullmatch(name):
        member.rank, member.quiet = int(scalar), True
    elif _LEAST.fullmatch(name):
        member.rank, member.quiet = -int(scalar), True
