"""A week of episodes becomes a core memory or two, once all of it is a month old. Only the user's words are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby

from soulchain import layout
from soulchain.base.jobs import Job
from soulchain.base.text import clipped
from soulchain.features.learning.api import Belief
from soulchain.features.memory import entry, speech, timers
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.masking import MASK
from soulchain.features.memory.passages import sentences
from soulchain.features.memory.statements import AGENT, USER, sides_of, users_lines
from soulchain.features.upkeep.api import MEMORIES_PER_WEEK_MAX, DraftLine, SourceText
from soulchain.features.upkeep.cores import CONDENSED_BY, IMPORTANCE_MAX, NamedMemory
from soulchain.features.upkeep.grounding import Grounding, Outdated, is_quoted_in
from soulchain.sync.files import Files
from soulchain_protocol.keys import SoulKeys

AGE_DAYS = 30
OVERDUE_DAYS = 83  # its first episode may fade the next night
EPISODE_BYTES_MAX = 600
MEMORY_BYTES_MAX = 240
GROUNDED_SHARE_MIN = 0.6
MODEL_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Episode:
    file: NamedMemory
    words: str
    weight: float

    @property
    def material(self) -> SourceText:
        return SourceText(self.file.id, self.file.day, "episode", clipped(self.words, EPISODE_BYTES_MAX))


def due_weeks(waiting: Sequence[NamedMemory], today: date, age_days: int = AGE_DAYS) -> list[list[NamedMemory]]:
    """`waiting` are the episodes that are not yet condensed, oldest first."""
    weeks = groupby(waiting, key=lambda each: each.day.toordinal() + 6 - each.day.weekday())
    return [list(week) for sunday, week in weeks if today.toordinal() - sunday >= age_days]


def read_episodes(files: Files, week: Sequence[NamedMemory], outdated: Outdated) -> Job[list[Episode]]:
    """Those in which the user stated something that still holds, the weightiest first."""
    episodes = []
    for file in week:
        yield None
        memory = entry.parse(files.read(file.path) or b"", file.path)
        lines = memory.text[: speech.LETTERS_READ_MAX].split("\n")
        said, reply = users_lines(lines), "\n".join(sides_of(lines)[1]).removeprefix(AGENT)
        if memory.source == "user" and not timers.is_timers("\n".join(said), reply):
            told = (each for line in said for each in sentences(line) if speech.act_of(each) is speech.Act.STATEMENT)
            if (
                (words := " ".join(" ".join(told).split()))
                and MASK not in words
                and not outdated.is_in(words, file.day)
            ):
                episodes.append(Episode(file, words, memory.importance + max(abs(memory.valence), memory.arousal) / 2))
    return sorted(episodes, key=lambda each: (each.weight, len(each.words), each.file.id), reverse=True)


class Condenser:
    """Gives files by path. Each is named after what it was made from, so the same work on two devices lands once."""

    def __init__(self, keys: SoulKeys, language: str, beliefs: Sequence[Belief]) -> None:
        self._keys, self._language = keys, language
        self._facts = [each for each in beliefs if each.kind == "fact" and not each.until]

    def plainly(self, episodes: Sequence[Episode]) -> dict[str, bytes]:
        """The weightiest, in the user's own words."""
        if not (best := list(episodes[:1])):
            return {}
        return self._files([(USER + clipped(best[0].words, MEMORY_BYTES_MAX), best)], "user", best)

    def from_drafts(self, drafts: Sequence[DraftLine], read: Sequence[Episode]) -> dict[str, bytes]:
        """Those that keep to their sources. Each also cites all else that the model has read."""
        grounding, sound = Grounding(self._language), list[tuple[str, list[Episode]]]()
        for draft in drafts:
            text, cited = " ".join(draft.text.split()), [each for each in read if each.file.id in draft.sources]
            is_formed = cited and text.isprintable() and len(text.encode()) <= MEMORY_BYTES_MAX
            if is_formed and not grounding.fault_of(text, [each.words for each in cited], GROUNDED_SHARE_MIN):
                sound.append((text, cited))
        return self._files(sound[:MEMORIES_PER_WEEK_MAX], "model", read)

    def _files(
        self, memories: Sequence[tuple[str, list[Episode]]], source: str, read: Sequence[Episode]
    ) -> dict[str, bytes]:
        ids, files = sorted(each.file.id for each in read), {}
        facts = [[each.id for each in self._facts if _is_told_in(each, cited)] for _, cited in memories]
        cited_ids = [[each.file.id for each in cited] for _, cited in memories]
        run = self._keys.tag(f"/condensed/{ids}/{facts}/{cited_ids}/{[text for text, _ in memories]}")[:6].hex()
        for number, (text, cited) in enumerate(memories):
            day = max(each.file.day for each in cited)
            path = layout.memory_path("core", self._language, day, self._keys.tag(f"/condensed/{run}/{ids}/{number}"))
            memory = Memory(
                text,
                "core",
                importance=min(int(cited[0].weight), IMPORTANCE_MAX),
                confidence=MODEL_CONFIDENCE if source == "model" else 1.0,
                source=source,
                event=datetime.combine(day, time(), UTC),
                derived_from=tuple(each.file.path.rpartition("/")[2] for each in cited),
                extra={"sources": f"[{', '.join([*ids, *facts[number]])}]", CONDENSED_BY: f"[{run}]"},
            )
            files[path] = entry.render(memory)
        return files


def _is_told_in(fact: Belief, episodes: Sequence[Episode]) -> bool:
    return any(is_quoted_in(fact, each.words) for each in episodes)
