"""A message that is forgotten takes its pictures and voice notes along, since no rule can look inside those."""

from contextlib import suppress

import msgspec

from soulchain import layout
from soulchain.features.forget.api import Finding


class _Entry(msgspec.Struct):
    media: list[str] = []


def media_of(found: list[Finding]) -> list[str]:
    """Only files that the conversation itself has named, so that a line which someone added erases nothing else."""
    paths: list[str] = []
    for each in found:
        if layout.CONVERSATION_LOG.fullmatch(each.path):
            with suppress(msgspec.DecodeError, RecursionError):
                paths += msgspec.json.decode(each.text, type=_Entry).media
    return sorted({path for path in paths if layout.CONVERSATION_MEDIA.fullmatch(path)})
