"""What the conversation was about, before the turns that a prompt holds.

A summary may say a forgotten thing in other words, so any forget ends it, and the next one is made from what is left.
"""

from contextlib import suppress

import msgspec

from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.layout import CONVERSATION_SUMMARY
from soulchain.sync.files import Files


class Summary(msgspec.Struct, frozen=True):
    text: str = ""
    summarised_to: int = 0
    forgets: int = 0


def current(files: Files, forgets: int) -> Summary:
    """Devices that were apart may have left one each."""
    found = []
    with suppress(UserError):  # skipped, or frozen
        found = json_lines.items(files.read(CONVERSATION_SUMMARY), Summary)
        if found and all(each.forgets != forgets for each in found):
            files.write(CONVERSATION_SUMMARY, None)
    return max(
        (each for each in found if each.forgets == forgets), key=lambda each: each.summarised_to, default=Summary()
    )


def save(files: Files, summary: Summary) -> None:
    """Added before the old one is removed. As a rewrite of that, two sides' summaries would be a conflict."""
    files.edit(CONVERSATION_SUMMARY, lambda old: json_lines.appended(old, [summary]))
    files.write(CONVERSATION_SUMMARY, json_lines.appended(b"", [summary]))
