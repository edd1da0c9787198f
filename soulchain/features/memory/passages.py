"""A file as recall sees it: a few facts about the whole, and passages that are each short enough to show as a hit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import count
from typing import NamedTuple

import msgspec

from soulchain import layout
from soulchain.base import provenance
from soulchain.base.soul_paths import folder_of, inner_of
from soulchain.base.text import decoded
from soulchain.features.memory import conversation, entry, json_values
from soulchain.features.memory.dating import dating, is_stamp
from soulchain.layout import GRAPH_PATHS

PASSAGE_LETTERS_MAX = 1000
DAY_S = 86400


_IMPORT_STATE = re.compile(r"soul-protocol(-[0-9a-f]{8})?/.*\.json")
_JSON = re.compile(r".*\.(json[l5c]?|ndjson|canvas)", re.IGNORECASE)
_GRAPH_ROW = re.compile(r'^[ \t]*\{.*"(name|from)"', re.MULTILINE)
_SHOWS_A_BELIEF = re.compile(r"-\d\d\) \^[0-9a-f]{12}\b")  # whose memory is found instead, while it is current
_IDS = re.compile(r"\[(?:[0-9a-f]{12,}[, ]*)*\]")
_BULLET = re.compile(r"^[-*+]\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_SHORT_RUN = re.compile(rf"\S.{{0,{PASSAGE_LETTERS_MAX - 1}}}(?!\S)|\S{{{PASSAGE_LETTERS_MAX}}}")


class Passage(NamedTuple):
    text: str
    line: int
    thread: int
    """Passages of one thread follow from each other, so that each is context for its neighbours."""


@dataclass(frozen=True, slots=True)
class Note:
    path: str
    tier: str | None
    is_archived: bool
    day: date | None
    time_s: float
    """When it happened, or else when the file last changed. For a whole day, its start in UTC."""
    recorded_s: float
    importance: int
    confidence: float
    emotion: float
    key: str = ""
    """What stands for a memory in the tables."""
    language: str = "en"
    """That of its folder."""
    source: str | None = None
    """One of `entry.SOURCES`, or None for a file that is no memory, unless it is from the web or a model."""
    is_local: bool = False
    """Whether `time_s` is a day or a time with no zone. It is then read as UTC, and meant in the user's zone."""

    @property
    def folder(self) -> str:
        return folder_of(self.path)

    @property
    def name(self) -> str:
        """What identifies a memory in its folder, even after it has moved to another tier or to the archive."""
        return self.path.rpartition("/")[2]

    @property
    def instant(self) -> datetime | None:
        """When it happened, if it gives a time and a zone. Its day then depends on where the user is."""
        is_known = self.day is not None and not self.is_local and DAY_S < self.time_s < 1 << 37
        return datetime.fromtimestamp(self.time_s, UTC) if is_known else None


class _GraphLine(msgspec.Struct, rename="camel"):
    type: str = ""
    name: str = ""
    entity_type: str = ""
    observations: list[str] | None = None
    source: str = msgspec.field(default="", name="from")
    relation_type: str = ""
    to: str = ""


def is_recalled(path: str) -> bool:
    """Proposals are not yet part of the soul. Bookkeeping, an editor's state and backup copies are no memories."""
    inner = inner_of(path)
    if layout.TASK_LOG.fullmatch(inner) or layout.is_thinking(inner):  # they hold what tools and a model have said
        return False
    return inner not in (layout.CONVERSATION_SUMMARY, *layout.PSYCHE_PATHS, *layout.EVAL_PATHS) and not (
        inner.startswith(layout.PROPOSED)
        or layout.LEARNED.fullmatch(inner)
        or _IMPORT_STATE.fullmatch(inner)
        or layout.is_by_product(inner)
    )


def read(path: str, content: bytes, changed_s: float) -> tuple[Note, list[Passage]]:
    """Binary content has no passages."""
    text, tier_folder = decoded(content), layout.tier_folder_of(inner_of(path))
    values, body = entry.split(text)
    memory, happened = entry.of_parts(values, body, path), dating(path, values).time
    # A program that is given only a day writes its midnight, in whatever zone it has.
    is_local = happened is not None and (happened.tzinfo is None or happened.time() == time.min)
    time_s = (happened.replace(tzinfo=UTC) if is_local else happened).timestamp() if happened else changed_s // 1
    note = Note(
        path=path,
        tier=memory.tier if tier_folder else None,
        is_archived=tier_folder == layout.ARCHIVE,
        day=happened.date() if happened else None,
        time_s=time_s,
        recorded_s=memory.recorded.timestamp() if memory.recorded else time_s,
        importance=memory.importance,
        confidence=memory.confidence,
        emotion=max(memory.arousal, abs(memory.valence)),
        source=memory.source if tier_folder or memory.source in ("web", "model") else None,
        is_local=is_local,
    )
    if note.name in (*GRAPH_PATHS, layout.OLD_GRAPH_PATH) and _GRAPH_ROW.search(text):
        found = _of_graph(text)
    elif layout.CONVERSATION_LOG.fullmatch(inner_of(path)):
        found = (Passage(words, line, line) for words, line in conversation.users_words(text))
    elif _JSON.fullmatch(note.name):
        found = map(Passage._make, json_values.values(text))
    else:
        found = _of_prose(text[: len(text) - len(body)], values, body)
    if layout.shows_beliefs(inner_of(path)) or note.name in GRAPH_PATHS:
        found = (each for each in found if not _SHOWS_A_BELIEF.search(each.text))
    elif inner_of(path) == layout.SEED:  # upkeep's lines only repeat their sources
        found = (each for each in found if not provenance.citations(each.text))
    return note, [each._replace(text=x) for each in found for x in _pieces(provenance.without_citations(each.text))]


def day_of(note: Note) -> date:
    """The day by which a filter judges it."""
    return note.day or datetime.fromtimestamp(min(note.time_s, 1 << 37), UTC).date()


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def _of_prose(head: str, values: Mapping[str, str], body: str) -> Iterator[Passage]:
    thread = 0
    lines = entry.key_lines(head)
    for key, value in values.items():
        # A note's title, tags or description are worth finding. Our own keys and its date would match every memory.
        is_bookkeeping = (value[:1] == "{" and head.lstrip().startswith("-")) or _IDS.fullmatch(value)
        if key not in entry.KEYS and not is_bookkeeping and not is_stamp(key, value):
            yield Passage(f"{key}: {' '.join(value.split())}", lines.get(key, 1), thread)
    for number, line in enumerate(body.split("\n"), head.count("\n") + 1):
        thread += line.startswith(("#", "@"))  # a heading, or a block of the seed
        if len(line := _BULLET.sub("", line.strip())) > 1 or line.isalnum():
            yield Passage(line, number, thread)


def _of_graph(text: str) -> Iterator[Passage]:
    threads = count()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            item = msgspec.json.decode(line, type=_GraphLine)
        except (msgspec.DecodeError, RecursionError):
            item = _GraphLine()
        if item.type == "entity" and item.name and item.observations is not None:
            is_ours = item.entity_type == layout.PERSON_TYPE and any(map(_SHOWS_A_BELIEF.search, item.observations))
            facts = [f"{item.name}: {fact}" for fact in (item.entity_type, *item.observations)[is_ours:]]
        elif item.source and item.relation_type and item.to:
            facts = [f"{item.source} {item.relation_type} {item.to}"]
        else:
            facts = [", ".join(value.text for value in json_values.values(line))]
        yield from (Passage(" ".join(fact.split()), number, next(threads)) for fact in facts if fact.strip())


def _pieces(line: str) -> list[str]:
    """A long line, cut between sentences where it can be."""
    if len(line) <= PASSAGE_LETTERS_MAX:
        return [line]
    pieces: list[str] = []
    for sentence in sentences(line):
        for part in _SHORT_RUN.findall(sentence):
            if pieces and len(pieces[-1]) + len(part) < PASSAGE_LETTERS_MAX:
                pieces[-1] += f" {part}"
            else:
                pieces.append(part)
    return pieces
