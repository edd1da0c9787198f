"""In the conversation's log, a phrase is looked for in what was said, and not in what soulchain notes beside it.

Or forgetting "time", "cost" or a friend called Claude would erase every entry.
"""

import json

from soulchain.sync.forgetting.phrases import Phrase

_REQUIRED = {"id", "role", "time", "order", "device"}
_BOOKKEEPING = _REQUIRED | {
    "channel", "reply_to", "media", "is_cut", "cost", "grounds", "valence", "arousal", "is_remembered", "episode",
    "is_forwarded", "failure", "occasion", "sources",
}  # fmt: skip


def is_only_in_bookkeeping(phrase: Phrase, line: str) -> bool:
    """False for a line that is no entry."""
    try:
        pairs = json.loads(line, object_pairs_hook=tuple)  # which keeps a key that stands twice
    except (ValueError, RecursionError):
        return False
    if not (isinstance(pairs, tuple) and {key for key, _ in pairs} >= _REQUIRED):
        return False
    said = (value if key in ("text", "reasons") else (key, value) for key, value in pairs if key not in _BOOKKEEPING)
    return not any(phrase.is_in(json.dumps(each, ensure_ascii=False)) for each in said)
