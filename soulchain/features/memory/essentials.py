"""What an agent starts with, whatever the topic. All of it comes from one folder.

A seed condenses its folder, and so stands for it. A folder without one gives the files that its agent would read first.
"""

from collections.abc import Iterator
from datetime import tzinfo
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from soulchain import layout
from soulchain.base.provenance import without_citations
from soulchain.base.soul_paths import inner_of, join
from soulchain.features.memory import citing, entry, filing
from soulchain.features.memory.briefing import Part
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.later import LaterStatements, Statement, spelling
from soulchain.features.memory.passages import Note, Passage
from soulchain.features.memory.recalling import Recalled, hit_of
from soulchain.sync.files import Files

DAYS_OF_NOTES = 2
TOPIC_NOTES_MAX = 20
CORE_MEMORIES_MAX = 200
LATEST_MAX = 30
FILES_SEARCHED_MAX = 500
LINES_FOLLOWED_MAX = 20
SURELY_RELATED_FROM = 0.7
WHOLE_SHARE = 0.75


class Essentials:
    def __init__(
        self, files: Files, indexer: Indexer, later: LaterStatements, folder: str, zone: tzinfo | None
    ) -> None:
        self._files = files
        self._indexer = indexer
        self._index = index = indexer.index
        self._folder = folder
        self._zone = zone
        self._later = later
        self._is_current = index.column("is_live") & ~index.column("is_archived") & index.is_in(folder)
        self._top = layout.FIRST_WORKSPACE if self._text(layout.FIRST_WORKSPACE + layout.SOUL) else ""

    def parts(self, personality: list[str]) -> list[Part]:
        """Those that have anything to say. Their shares leave a quarter of the budget."""
        seed, identity = self._text(layout.SEED), self._text(self._top + layout.IDENTITY)
        # projectSoul has a long SOUL.md too, which its seed condenses.
        persona = [layout.IDENTITY, layout.SOUL] if identity or not seed else []
        parts = [
            Part("Seed", without_citations(seed).splitlines(), 0.5, is_one_text=True),
            self._whole("Identity", persona, 0.25),
            Part("Personality", personality, 0.1),
            self._whole("User", [layout.USER], 0.1),
            self._whole("Memory", [layout.MEMORY], 0.2),
            Part("Said since, which may outdate the above", self._corrections(), 0.1),
            Part("Core memories", self._core_memories(), 0.25 if seed else 0.1),
            self._whole("Recent notes", self._daily_notes() or self._topic_notes(), 0.1),
        ]
        total = sum(part.share for part in parts if part.items)
        return [part._replace(share=part.share * min(1, WHOLE_SHARE / total)) for part in parts if part.items]

    def latest(self) -> list[str]:
        """What was last remembered or said, for a start with no topic."""
        tiers, found = self._index.column("tier"), dict[str, Statement]()
        for each in self._newest(self._is_current & (tiers > layout.TIERS.index("core"))):
            if len(found) < LATEST_MAX and self._later.is_telling(each):
                found.setdefault(spelling(each.text), each)
        return [self._item(Recalled(0, each, [])) for each in found.values()]

    def _item(self, recalled: Recalled, *, with_place: bool = True) -> str:
        return citing.item(citing.in_zone(hit_of(self._indexer, recalled), self._zone), with_place=with_place)

    def _text(self, inner: str) -> str:
        return filing.text_of(self._files, join(self._folder, inner)).strip()

    def _whole(self, heading: str, paths: list[str], share: float) -> Part:
        bodies = (entry.split(self._text(self._top + path) + "\n")[1].strip() for path in paths)
        return Part(heading, "\n\n".join(filter(None, bodies)).splitlines(), share, is_one_text=True)

    def _newest(self, is_wanted: NDArray[np.bool_]) -> Iterator[Statement]:
        slots = np.flatnonzero(is_wanted)
        times_s = self._index.column("time_s")[slots]
        if len(slots) > FILES_SEARCHED_MAX:
            newest = np.sort(np.argpartition(-times_s, FILES_SEARCHED_MAX)[:FILES_SEARCHED_MAX])
            slots, times_s = slots[newest], times_s[newest]
        return (Statement(*self._index.at(slot)) for slot in slots[np.argsort(-times_s, kind="stable")].tolist())

    def _first_lines(self, is_wanted: NDArray[np.bool_]) -> list[Statement]:
        """One for each file, newest first."""
        is_first = self._index.column("section") == np.arange(self._index.size)
        found: dict[str, Statement] = {}
        for each in self._newest(self._is_current & is_wanted & is_first):
            found.setdefault(each.note.path, each)
        return list(found.values())

    def _core_memories(self) -> list[str]:
        core = self._first_lines(self._index.column("tier") == layout.TIERS.index("core"))
        core.sort(key=lambda each: (-each.note.importance, -each.note.time_s, each.note.path))
        items = []
        for rank, (note, first) in enumerate(core[:CORE_MEMORIES_MAX]):
            whole = Statement(note, first._replace(text=" ".join(_lines(self._indexer, note))))
            since = self._later.of(whole, SURELY_RELATED_FROM) if rank < LINES_FOLLOWED_MAX else []
            items.append(self._item(Recalled(0, whole, since), with_place=False))
        return items

    def _corrections(self) -> list[str]:
        """An agent's own notes on the user are rewritten far less often than it observes."""
        paths = [join(self._folder, self._top + name) for name in (layout.USER, layout.MEMORY)]
        notes = filter(None, map(self._indexer.note_at, paths))
        lines = (Statement(note, Passage(text, 1 << 30, 0)) for note in notes for text in self._indexer.lines_of(note))
        telling = islice(filter(self._later.is_telling, lines), LINES_FOLLOWED_MAX)
        found = {later for each in telling for later in self._later.of(each, SURELY_RELATED_FROM) if later.note.tier}
        newest = sorted(found, key=lambda each: each.order, reverse=True)
        return [self._item(Recalled(0, each, [])) for each in newest]

    def _own_notes(self, is_wanted: NDArray[np.bool_]) -> dict[str, Note]:
        """The files that are no memories, by their paths in the workspace, newest first."""
        notes = (each.note for each in self._first_lines(is_wanted & (self._index.column("tier") < 0)))
        paths = ((inner_of(note.path), note) for note in notes)
        return {path.removeprefix(self._top): note for path, note in paths if path.startswith(self._top)}

    def _daily_notes(self) -> list[str]:
        """Those of the last days that have any, newest first."""
        notes = self._own_notes(self._index.column("is_dated"))
        days = {path: day for path, note in notes.items() if (day := note.day) and layout.DAILY_NOTE.fullmatch(path)}
        latest = sorted(set(days.values()))[-DAYS_OF_NOTES:]
        return sorted((path for path, day in days.items() if day in latest), reverse=True)

    def _topic_notes(self) -> list[str]:
        """In Claude Code's memory folder, the notes beside the index, newest first."""
        others = layout.SEED, layout.IDENTITY, layout.SOUL
        if not self._text(layout.MEMORY) or any(self._text(self._top + name) for name in others):
            return []
        notes = self._own_notes(self._is_current)
        beside = (path for path in notes if "/" not in path and path.endswith(".md"))
        topics = (path for path in beside if path not in (layout.MEMORY, layout.USER))
        return sorted(topics, key=lambda path: (-notes[path].time_s, path))[:TOPIC_NOTES_MAX]


def _lines(indexer: Indexer, note: Note) -> Iterator[str]:
    return (line.lstrip("# ") for line in indexer.lines_of(note))
