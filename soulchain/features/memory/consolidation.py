"""Propose what keeps coming up as a fact, archive old episodes, and flag old facts for review.

All that a run writes follows from the soul and the date, never from the device or the hour. So two devices that run at
once make the same edits, which land once. A proposal's sources are marked, so it is made only once, whatever its fate.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import UTC, datetime, time

from soulchain import layout
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import inner_of, join
from soulchain.features.memory import entry, filing, speech, timers
from soulchain.features.memory.activation import Activation
from soulchain.features.memory.api import Consolidation
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.later import LaterStatements, Statement
from soulchain.features.memory.masking import MASK
from soulchain.features.memory.passages import DAY_S, Note, Passage, day_of, sentences
from soulchain.features.memory.search import Filter, search
from soulchain.features.memory.statements import AGENT, StatementReader, Wording, users_lines, wording
from soulchain.sync.bulk import BulkWrites, FileWrite
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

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

_TITLES = {"en": "Consolidation", "de": "Konsolidierung"}


@dataclass(frozen=True)
class Sighting:
    """One sentence of an episode."""

    note: Note
    number: int
    text: str
    wording: Wording
    terms: frozenset[str]
    is_change: bool

    def casts_doubt_on(self, other: "Sighting") -> bool:
        """Whether it says something else about the same things."""
        shared = len(self.terms & other.terms)
        if not shared or self.wording == other.wording:
            return False
        own_words = iter(self.wording)
        only_adds = all(word in own_words for word in other.wording)
        return self.is_change or (2 * shared >= max(len(self.terms), len(other.terms)) and not only_adds)


class ConsolidationRun:
    def __init__(
        self, replica: Replica, files: Files, bulk: BulkWrites, indexer: Indexer, activation: Activation, folder: str
    ) -> None:
        self._replica, self._files, self._bulk = replica, files, bulk
        self._indexer, self._activation = indexer, activation
        self._folder = folder
        self._reader = StatementReader(indexer.analyzer(folder))
        self._now = filing.now(replica.world)
        self._language = indexer.analyzer(folder).language
        self._notes = sorted((note for note in indexer.notes(folder) if note.tier), key=_oldest_first)
        self._writes: list[FileWrite] = []
        self._marks: dict[str, str | None] = {}

    def carry_out(self, believed: Iterable[str], only: Iterable[str] | None) -> Job[Consolidation]:
        knows = self._replica.knows
        to_review = [note for note in self._notes if self._needs_review(note)]
        proposed = yield from self._plan_proposals({wording(each) for text in believed for each in sentences(text)})
        movable = set((note.path for note in self._notes) if only is None else only)
        archived = yield from self._plan_archiving(movable)

        def commit() -> str | None:
            self._activation.consolidated.put(self._marks)
            return self._log({"proposed": proposed, "archived": archived, "review": self._flag(to_review)})

        log = yield from self._bulk.write(self._writes, commit, knows=knows)
        return Consolidation(proposed, archived, [note.path for note in to_review], log)

    def _plan_proposals(self, believed: Set[Wording]) -> Job[list[str]]:
        proposed: list[str] = []
        consolidated = self._activation.consolidated.get()
        sightings = yield from self._sightings()
        for group in _groups(sightings):
            yield None
            if group[0].wording in believed:
                continue
            facts = [consolidated.get(each.note.key, {}).get(str(each.number)) for each in group]
            if not (fact := next(filter(None, facts), None)):
                if len(proposed) == CHANGES_PER_KIND_MAX or not (draft := self._draft(group, sightings)):
                    continue
                path, memory = draft
                fact = self._indexer.key_of(self._folder, path.rpartition("/")[2])
                if not self._files.open(proposal := join(self._folder, layout.PROPOSED + path)).version:
                    self._writes.append(self._bulk.plan(proposal, entry.render(memory)))
                    proposed.append(proposal)
            unmarked = (each for each, mark in zip(group, facts, strict=True) if not mark)
            self._marks |= {f"{each.note.key}.{each.number}": fact for each in unmarked}
        return proposed

    def _plan_archiving(self, movable: Set[str]) -> Job[list[str]]:
        archived: list[str] = []
        for note in self._notes:
            yield None
            if (
                len(archived) < CHANGES_PER_KIND_MAX
                and note.path in movable
                and self._is_spent(note)
                and (content := self._files.read(note.path))
            ):
                archived.append(target := filing.place_in_archive(self._files, note.path, content))
                self._writes += self._bulk.plan(target, content), self._bulk.plan(note.path, None)
        return archived

    def _sightings(self) -> Job[list[Sighting]]:
        """Oldest first."""
        sightings: list[Sighting] = []
        episodes = [note for note in self._notes if note.tier == "episodic" and note.source not in ("web", "model")]
        for note in episodes[-EPISODES_COMPARED_MAX:]:
            yield None
            lines = self._indexer.lines_of(note)
            reply = lines[-1].removeprefix(AGENT) if lines and lines[-1].startswith(AGENT) else ""
            said = [each for line in users_lines(lines) for each in sentences(line)][:SENTENCES_PER_EPISODE_MAX]
            if not timers.is_timers("\n".join(said), reply):
                stated = (each for each in enumerate(said) if speech.act_of(each[1]) is speech.Act.STATEMENT)
                sightings += (self._sighting(note, number, text) for number, text in stated)
        return sightings

    def _sighting(self, note: Note, number: int, text: str) -> Sighting:
        return Sighting(note, number, text, wording(text), self._reader.terms(text), speech.tells_of_change(text))

    def _draft(self, group: list[Sighting], sightings: list[Sighting]) -> tuple[str, Memory] | None:
        """Only the first sightings shape it, so a device that has seen one more still writes the same file."""
        in_distinct_episodes = {each.note.key: each for each in group}.values()
        first = [each for each in in_distinct_episodes for _ in range(self._times(each))][:TIMES_FOR_A_FACT]
        if len(first) < TIMES_FOR_A_FACT:
            return None
        last = group[-1]
        later = (each for each in sightings if each.note.time_s >= last.note.time_s and each.note is not last.note)
        if any(each.casts_doubt_on(last) for each in later) or self._is_settled(last) or self._is_changed(last):
            return None
        day = day_of(first[0].note)
        digest = self._replica.keys.tag(f"/fact/{first[0].note.name}/{first[0].number}")
        return layout.memory_path("semantic", self._language, day, digest), Memory(
            first[0].text,
            confidence=FACT_CONFIDENCE,
            source="tool",
            event=datetime.combine(day, time(), UTC),
            derived_from=tuple(dict.fromkeys(each.note.name for each in first)),
        )

    def _times(self, sighting: Sighting) -> int:
        return min(
            1 + sum(count.times for count in self._activation.repeats.of(sighting.note.key).values()), TIMES_FOR_A_FACT
        )

    def _is_changed(self, sighting: Sighting) -> bool:
        """Whether a change was told since in other words, as "I moved to Lyon" ends "I live in Bonn"."""
        said = Statement(sighting.note, Passage(sighting.text, 0, 0))
        return any(speech.tells_of_change(each.text) for each in LaterStatements(self._indexer).of(said))

    def _is_settled(self, sighting: Sighting) -> bool:
        """Whether a fact says it already, or a later one says otherwise."""
        filters = (Filter(tier, folder=self._folder) for tier in ("semantic", "core"))
        facts = [each for only in filters for each in search(self._indexer.index, sighting.text, FACTS_COMPARED, only)]
        return any(
            fact.wording == sighting.wording
            or (fact.note.recorded_s >= sighting.note.time_s and fact.casts_doubt_on(sighting))
            for fact in (self._sighting(each.note, 0, each.passage.text) for each in facts)
        )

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
        flagged = self._replica.open("/flagged").table.items()
        rows = ((note.key, f"{note.recorded_s:.0f}", note.path) for note in notes)
        new = [(key, value, path) for key, value, path in rows if flagged.get(key) != value][:CHANGES_PER_KIND_MAX]
        self._replica.put("/flagged", {key: value for key, value, _ in new})
        return [path for _, _, path in new]

    def _log(self, done: dict[str, list[str]]) -> str | None:
        if not (lines := "".join(f"- {verb}: {inner_of(path)}\n" for verb, paths in done.items() for path in paths)):
            return None
        path = join(self._folder, layout.state_log_path(self._language, self._now.date(), "consolidation"))
        self._files.append_to_log(path, f"{_TITLES[self._language]} — {self._now.date()}", lines)
        return path


def _oldest_first(note: Note) -> tuple[float, str]:
    return note.time_s, note.name


def _groups(sightings: list[Sighting]) -> list[list[Sighting]]:
    """Those that say the same, and could stand alone as a fact."""
    groups: dict[Wording, list[Sighting]] = {}
    for each in sightings:
        groups.setdefault(each.wording, []).append(each)
    return [group for group in groups.values() if _is_lasting(group[0])]


def _is_lasting(sighting: Sighting) -> bool:
    text = sighting.text
    if speech.points_back(text) or speech.is_bound_to_its_day(text) or text.endswith(("?", "？")) or MASK in text:
        return False
    if speech.names_its_speaker(text) or speech.is_standing(text):
        return bool(sighting.terms)
    is_cheer = text.endswith(("!", "！")) or speech.is_to_the_listener(text)
    return len(sighting.terms) >= FACT_TERMS_MIN and not is_cheer
