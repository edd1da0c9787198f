"""What was made from a forgotten part of the conversation goes with it, since the rule would not find it there.

A message takes its pictures and voice notes along, and the summary, which may say it in other words. A whole log also
takes the episodes that were observed in it. A line that someone added can name nothing else.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from soulchain import layout
from soulchain.base.jobs import Job
from soulchain.base.text import decoded
from soulchain.features.forget.api import Finding
from soulchain.sync.forgetting.incarnations import contents
from soulchain.sync.forgetting.rules import WHOLE_FILE
from soulchain.sync.replica.replica import Replica

DERIVED = "(the whole file, which was made from the conversation)"


class _Entry(msgspec.Struct):
    media: list[str] = []
    episode: str = ""


def derived_from(replica: Replica, found: list[Finding]) -> Job[list[str]]:
    in_logs = {(each.path, each.text) for each in found if layout.CONVERSATION_LOG.fullmatch(each.path)}
    paths = {layout.CONVERSATION_SUMMARY} if in_logs and _has_existed(replica, layout.CONVERSATION_SUMMARY) else set()
    for log, text in sorted(in_logs):
        for line in (yield from _every_line(replica, log)) if text == WHOLE_FILE else [text]:
            with suppress(msgspec.DecodeError, RecursionError):
                entry = msgspec.json.decode(line, type=_Entry)
                paths.update(filter(layout.CONVERSATION_MEDIA.fullmatch, entry.media))
                paths.update(_episode(replica, entry.episode) if text == WHOLE_FILE else ())
            yield None
    return sorted(paths)


def _every_line(replica: Replica, log: str) -> Job[set[str]]:
    """Also those that were deleted."""
    lines: set[str] = set()
    for _, content in contents(replica, replica.open(log)):
        lines.update(decoded(content).split("\n") if isinstance(content, bytes) else ())
        yield None
    return lines


def _episode(replica: Replica, tag: str) -> Iterator[str]:
    handle = replica.open_file(bytes.fromhex(tag)) if re.fullmatch("[0-9a-f]{32}", tag) else None
    if handle and layout.tier_folder_of(handle.path) == "episodic":
        yield handle.path
        archived = f"{layout.archive_beside(handle.path)}/{handle.path.rpartition('/')[2]}"
        yield from [archived] * _has_existed(replica, archived)


def _has_existed(replica: Replica, path: str) -> bool:
    return replica.open_file(replica.keys.tag(path)) is not None
