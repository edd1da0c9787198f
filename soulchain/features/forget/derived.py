"""What was made from a forgotten part of the conversation goes with it, since the rule would not find it there.

A message takes its pictures and voice notes along, and the summary, which may say it in other words. A whole log also
takes the episodes that were observed in it. A line that someone added can name nothing else.
"""

from collections.abc import Set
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


def derived_from(replica: Replica, found: list[Finding], every_path: Set[str]) -> Job[list[str]]:
    in_logs = {(each.path, each.text) for each in found if layout.CONVERSATION_LOG.fullmatch(each.path)}
    if not in_logs:
        return []
    paths, episodes = set(every_path & {layout.CONVERSATION_SUMMARY}), set[str]()
    for log, text in sorted(in_logs):
        for line in (yield from _every_line(replica, log)) if text == WHOLE_FILE else [text]:
            with suppress(msgspec.DecodeError, RecursionError):
                entry = msgspec.json.decode(line, type=_Entry)
                paths.update(filter(layout.CONVERSATION_MEDIA.fullmatch, entry.media))
                episodes.update([entry.episode] if entry.episode and text == WHOLE_FILE else ())
            yield None
    memories = (path for path in every_path if layout.tier_folder_of(path) in ("episodic", layout.ARCHIVE))
    return sorted(paths.union(path for path in memories if layout.memory_name_of(path) in episodes))


def _every_line(replica: Replica, log: str) -> Job[set[str]]:
    """Also those that were deleted."""
    lines: set[str] = set()
    for _, content in contents(replica, replica.open(log)):
        lines.update(decoded(content).split("\n") if isinstance(content, bytes) else ())
        yield None
    return lines
