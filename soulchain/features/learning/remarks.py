"""The user's own words, wherever the soul has them. A message that `observe` also kept as an episode counts once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Annotated

import msgspec

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.provenance import is_id
from soulchain.features.learning.api import Remark
from soulchain.features.learning.sentences import Sentence, own_sentences
from soulchain.features.memory import entry
from soulchain.features.memory.later import spelling
from soulchain.features.memory.statements import AGENT, USER, sides_of, users_lines
from soulchain.features.memory.timers import is_timers

FIRST_FILES_MAX = 16


@dataclass(frozen=True)
class Saying:
    remark: Remark
    order: int
    """In ms. A message's is above that of all that its device had seen, whatever the clocks say."""
    is_message: bool = False
    episodes: tuple[str, ...] = ()
    """Those that `observe` made of this message."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        return own_sentences(self.remark.text)

    @cached_property
    def spelling(self) -> tuple[int, int]:
        return hash(spelling(self.remark.text)), self.remark.time.toordinal()


class _LogEntry(msgspec.Struct):
    id: str
    role: str
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    order: int
    text: str = ""
    reply_to: str = ""
    media: tuple[str, ...] = ()
    valence: float = 0.0
    arousal: float = 0.0
    episode: str = ""
    is_forwarded: bool = False


def may_hold_remarks(path: str) -> bool:
    is_episode = layout.tier_folder_of(path) in ("episodic", layout.ARCHIVE) and layout.memory_name_of(path)
    return bool(is_episode or layout.CONVERSATION_LOG.fullmatch(path))


def heard_in(path: str, content: bytes | None, time_ms: int) -> list[Saying]:
    if not content:
        return []
    return list(_of_log(content) if layout.CONVERSATION_LOG.fullmatch(path) else _of_episode(path, content))


def each_once(files: Iterable[list[Saying]]) -> list[Saying]:
    """Oldest first. An episode is known by its words too, since it is stored before the answer that names it."""
    heard = {each.remark.id: each for some in files for each in some}.values()
    copies = {name for each in heard for name in each.episodes}
    messages = {each.spelling for each in heard if each.is_message}
    own = (each for each in heard if each.is_message or not (each.remark.id in copies or each.spelling in messages))
    return sorted((each for each in own if each.remark.text), key=lambda each: (each.order, each.remark.id))


def end_of(file: list[Saying]) -> int:
    return max((each.order for each in file), default=0)


def latest(newest_first: Iterator[list[Saying]], limit: int) -> list[Saying]:
    """The end of `each_once`, from only as many files as that takes. They are given in the order of `end_of`."""
    files = list(islice(newest_first, FIRST_FILES_MAX))
    while True:
        found, more = each_once(files)[-limit:], list(islice(newest_first, len(files)))
        if not more or (len(found) == limit and found[0].order > end_of(more[0])):
            return found
        files += more


def _of_log(content: bytes) -> Iterator[Saying]:
    entries, replies = json_lines.items(content, _LogEntry), dict[str, list[_LogEntry]]()
    for each in sorted(entries, key=lambda each: (each.order, each.id)):
        replies.setdefault(each.reply_to, []).append(each)
    for message in entries:
        if message.role != "user" or message.is_forwarded or not is_id(message.id):
            continue
        answers = [each for each in replies.get(message.id, []) if each.role == "companion"]
        spoken = [each for each in replies.get(message.id, []) if each.role == "transcript"][:1]
        if message.media and not (answers or spoken):  # a voice note's words may be yet to come
            continue
        text, felt = "\n".join(each.text for each in (message, *spoken) if each.text), (answers or [message])[0]
        remark = Remark(message.id, text, message.time, felt.valence, felt.arousal)
        yield Saying(remark, message.order, is_message=True, episodes=tuple(each.episode for each in answers))


def _of_episode(path: str, content: bytes) -> Iterator[Saying]:
    episode = entry.parse(content, path)
    if episode.tier == "episodic" and episode.source == "user" and episode.event and episode.text.startswith(USER):
        lines = episode.text.split("\n")
        text, reply = "\n".join(users_lines(lines)), "\n".join(sides_of(lines)[1]).removeprefix(AGENT)
        if not is_timers(text, reply):
            remark = Remark(layout.memory_name_of(path), text, episode.event, episode.valence, episode.arousal)
            yield Saying(remark, round(episode.event.timestamp() * 1000))
