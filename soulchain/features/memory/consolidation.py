"""Upkeep: propose what keeps coming up as a fact, archive old episodes, and flag old facts for review.

All that a run writes follows from the soul and the date, never from the device or the hour. So two devices that run at
once make the same edits, which land once. A proposal's sources are marked, so it is made only once, whatever its fate.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time

from soulchain.features.memory import entry, filing
from soulchain.features.memory.activation import Activation
from soulchain.features.memory.api import Consolidation
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import DAY_S, Note, day_of, sentences
from soulchain.features.memory.search import Filter, search
from soulchain.features.memory.statements import ALIKE, Gist, StatementReader, is_claim, users_lines
from soulchain.sync.core import SyncCore

TIMES_FOR_A_FACT = 3
FACT_TERMS_MIN = 2
FACT_CONFIDENCE = 0.7
ARCHIVE_AFTER_DAYS = 90
ARCHIVE_FADED_AFTER_DAYS = 30
NEVER_ARCHIVED_IMPORTANCE = 8
REVIEW_AFTER_DAYS = 180

EPISODES_COMPARED_MAX = 2000
SENTENCES_PER_EPISODE_MAX = 20
FACTS_COMPARED = 10
CHANGES_PER_KIND_MAX = 200

_LOGS = {"en": ("statelog", "Consolidation"), "de": ("zustandslog", "Konsolidierung")}


@dataclass(frozen=True)
class Sighting:
    """One sentence of an episode."""

    note: Note
    number: int
    text: str
    gist: Gist


class Run:
    def __init__(self, core: SyncCore, indexer: Indexer, activation: Activation) -> None:
        self._core, self._indexer, self._activation = core, indexer, activation
        self._reader = StatementReader(indexer.index.analyzer)
        self._now = filing.now(core)
        self._language = indexer.index.analyzer.language
        self._notes = sorted((note for note in indexer.notes() if note.tier), key=_oldest_first)

    def carry_out(self) -> Consolidation:
        to_review = [note for note in self._notes if self._needs_review(note)]
        spent = [note.path for note in self._notes if self._is_spent(note)][:CHANGES_PER_KIND_MAX]
        with self._core.database.transaction():
            proposed = self._propose()
            archived = [filing.archive(self._core, path) for path in spent if self._core.files.read(path)]
            log = self._log({"proposed": proposed, "archived": archived, "review": self._flag(to_review)})
        return Consolidation(proposed, archived, [note.path for note in to_review], log)

    def _propose(self) -> list[str]:
        proposed: list[str] = []
        marks: dict[str, str | None] = {}
        consolidated = self._activation.consolidated.get()
        for group in _groups(self._sightings()):
            facts = [consolidated.get(each.note.key, {}).get(str(each.number)) for each in group]
            if not (fact := next(filter(None, facts), None)):
                if len(proposed) == CHANGES_PER_KIND_MAX or not (draft := self._draft(group)):
                    continue
                path, memory = draft
                fact = self._indexer.key_of(path.rpartition("/")[2])
                if not self._core.files.open(entry.PROPOSED + path).version:
                    self._core.files.write(entry.PROPOSED + path, entry.render(memory))
                    proposed.append(entry.PROPOSED + path)
            marks |= {
                f"{each.note.key}.{each.number}": fact for each, mark in zip(group, facts, strict=True) if not mark
            }
        self._activation.consolidated.put(marks)
        return proposed

    def _sightings(self) -> Iterator[Sighting]:
        episodes = [note for note in self._notes if note.tier == "episodic"]
        for note in episodes[-EPISODES_COMPARED_MAX:]:
            said = [each for line in users_lines(self._indexer.lines_of(note)) for each in sentences(line)]
            for number, text in enumerate(said[:SENTENCES_PER_EPISODE_MAX]):
                if len((gist := self._reader.gist(text)).terms) >= FACT_TERMS_MIN and is_claim(text):
                    yield Sighting(note, number, text, gist)

    def _draft(self, group: list[Sighting]) -> tuple[str, Memory] | None:
        """Only the first sightings shape it, so a device that has seen one more still writes the same file."""
        in_distinct_episodes = {each.note.key: each for each in group}.values()
        first = [each for each in in_distinct_episodes for _ in range(self._times(each))][:TIMES_FOR_A_FACT]
        if len(first) < TIMES_FOR_A_FACT:
            return None
        typical = max(first, key=lambda one: sum(one.gist.likeness(other.gist) for other in first))
        if self._is_known(typical):
            return None
        day = day_of(first[0].note)
        digest = self._core.replica.keys.tag(f"/fact/{first[0].note.name}/{first[0].number}")
        return entry.path_for("semantic", self._language, day, digest), Memory(
            typical.text,
            confidence=FACT_CONFIDENCE,
            source="tool",
            event=datetime.combine(day, time(), UTC),
            derived_from=tuple(dict.fromkeys(each.note.name for each in first)),
        )

    def _times(self, sighting: Sighting) -> int:
        return min(
            1 + sum(count.times for count in self._activation.repeats.of(sighting.note.key).values()), TIMES_FOR_A_FACT
        )

    def _is_known(self, sighting: Sighting) -> bool:
        index = self._indexer.index
        facts = [
            each for tier in ("semantic", "core") for each in search(index, sighting.text, FACTS_COMPARED, Filter(tier))
        ]
        return any(sighting.gist.is_like(self._reader.gist(fact.passage.text)) for fact in facts)

    def _is_spent(self, note: Note) -> bool:
        if note.tier != "episodic" or note.is_archived or note.importance >= NEVER_ARCHIVED_IMPORTANCE:
            return False
        days = ARCHIVE_FADED_AFTER_DAYS if self._activation.is_fading(note) else ARCHIVE_AFTER_DAYS
        return self._days_since(self._activation.last_use_s(note)) >= days

    def _needs_review(self, note: Note) -> bool:
        return (
            note.tier == "semantic" and not note.is_archived and self._days_since(note.recorded_s) >= REVIEW_AFTER_DAYS
        )

    def _days_since(self, time_s: float) -> float:
        return self._now.timestamp() // DAY_S - time_s // DAY_S

    def _flag(self, notes: list[Note]) -> list[str]:
        """Those that no earlier run has flagged since they were recorded."""
        flagged = self._core.replica.open("/flagged").table.items()
        rows = ((note.key, f"{note.recorded_s:.0f}", note.path) for note in notes)
        new = [(key, value, path) for key, value, path in rows if flagged.get(key) != value][:CHANGES_PER_KIND_MAX]
        self._core.replica.put("/flagged", {key: value for key, value, _ in new})
        return [path for _, _, path in new]

    def _log(self, done: dict[str, list[str]]) -> str | None:
        if not (lines := "".join(f"- {verb}: {path}\n" for verb, paths in done.items() for path in paths)):
            return None
        folder, title = _LOGS[self._language]
        path = f"{folder}/{self._now.date()}_consolidation.md"
        filing.append(self._core, path, f"{title} — {self._now.date()}", lines)
        return path


def _oldest_first(note: Note) -> tuple[float, str]:
    return note.time_s, note.name


def _groups(sightings: Iterator[Sighting]) -> list[list[Sighting]]:
    """Each sighting joins the earliest group whose first it is like."""
    groups: list[list[Sighting]] = []
    holding: dict[str, list[int]] = {}
    for sighting in sightings:
        terms = sighting.gist.terms
        shared = Counter(number for term in terms for number in holding.get(term, ()))
        near = sorted(number for number, count in shared.items() if count >= int(ALIKE * len(terms)))
        if group := next((groups[n] for n in near if sighting.gist.is_like(groups[n][0].gist)), None):
            group.append(sighting)
            continue
        for term in terms:
            holding.setdefault(term, []).append(len(groups))
        groups.append([sighting])
    return groups
