"""The companion's conversation, as recall reads it: the user's words, where `observe` has not kept them already.

What a model said is no memory. Nor is a message that still waits, or it would be found as the answer to itself.
"""

from collections.abc import Iterator

import msgspec

from soulchain.base import json_lines


class _Entry(msgspec.Struct):
    id: str
    role: str
    text: str = ""
    reply_to: str = ""
    is_remembered: bool = False
    is_forwarded: bool = False


def users_words(log: str) -> Iterator[tuple[str, int]]:
    """Each text with the number of its line."""
    entries = dict(json_lines.numbered(log, _Entry))
    is_wanted = {entry.reply_to: not entry.is_remembered for entry in entries.values() if entry.role == "companion"}
    is_wanted |= {entry.id: False for entry in entries.values() if entry.is_forwarded}  # another's words
    for number, entry in entries.items():
        if entry.role in ("user", "transcript") and entry.text and is_wanted.get(entry.reply_to or entry.id):
            yield f"User: {' '.join(entry.text.split())}", number
