"""Keeps the index up to date with the soul's files, in turns short enough for a node to go on syncing meanwhile.

Nothing is read before the first use. From then on a changed file is read again before the next search, or after a few
seconds if none comes, so that text which has left the soul does not linger here.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from soulchain import layout
from soulchain.base import soul_paths
from soulchain.base.jobs import TURN_S
from soulchain.base.signals import Signal
from soulchain.features.memory import filing, passages
from soulchain.features.memory.index import Index, Section, Vector
from soulchain.features.memory.passages import Note
from soulchain.features.memory.words import Analyzer
from soulchain.sync.files import Files
from soulchain.sync.ignoring import Ignoring
from soulchain.sync.replica.replica import Replica

STEPS_PER_TURN_MAX = 1000
FOLLOW_DELAY_S = 5.0
SECTION_PASSAGES_MAX = 200


class Indexer:
    """A `BackgroundTask`."""

    def __init__(self, replica: Replica, files: Files, ignoring: Ignoring, changes: Signal[list[bytes]]) -> None:
        self._replica = replica
        self._files = files
        self._ignoring = ignoring
        self._changes = changes
        self._languages: dict[str, str] = {}  # by folder
        self._language_tags: set[bytes] = set()
        self.index = Index()
        self._rules = ignoring.all_rules()
        self.next_due_s = inf
        self._is_begun = self._is_language_stale = False
        self._sections: dict[bytes, list[Section]] = {}
        self._facts: dict[str, int] = {}  # how many sections each memory has that is not an episode
        self._stale: set[bytes] = set()
        self._steps = self._read_stale()

    @property
    def backlog(self) -> int:
        return len(self._stale)

    def notes(self, folder: str) -> Iterator[Note]:
        notes = (sections[0].note for sections in self._sections.values() if sections)
        return (note for note in notes if note.folder == folder)

    def analyzer(self, folder: str) -> Analyzer:
        if folder not in self._languages:
            self._language_tags.add(self._replica.keys.tag(soul_paths.join(folder, layout.LANGUAGE_FILE)))
            self._languages[folder] = filing.language(self._files, folder)
        return self.index.analyzers[self._languages[folder]]

    def lines_of(self, note: Note) -> list[str]:
        sections = self._sections.get(self._replica.keys.tag(note.path), [])
        return [passage.text for section in sections for passage in section.passages]

    def key_of(self, folder: str, name: str) -> str:
        """Stands for a memory in a table, where its name could not be forgotten."""
        return self._replica.keys.tag(f"/memory/{soul_paths.join(folder, name)}")[:8].hex()

    def has_fact(self, key: str) -> bool:
        return key in self._facts

    def catch_up(self) -> bool:
        """Take one turn. Returns whether the index is now up to date."""
        if not self._is_begun:
            self._begin()
        if self._is_language_stale:
            self._is_language_stale = False
            if any(filing.language(self._files, folder) != known for folder, known in self._languages.items()):
                self._languages, self._stale = {}, set(self._replica.store.tags())
        if self._rules != self._ignoring.all_rules():
            self._rules, self._stale = self._ignoring.all_rules(), set(self._replica.store.tags())
        until_s = self._replica.world.steady_s() + TURN_S
        for _ in range(STEPS_PER_TURN_MAX):
            if not next(self._steps, False):
                self._steps, self.next_due_s = self._read_stale(), inf
                if not self._stale:
                    return True
            if self._replica.world.steady_s() >= until_s:
                break
        self.next_due_s = -inf
        return False

    def work(self) -> None:
        self.catch_up()

    def _begin(self) -> None:
        self._stale = set(self._replica.store.tags())
        self._changes.connect(self._notice)
        self._replica.store.on_loss.append(lambda tag: self._notice([tag]))
        self._is_begun = True

    def _notice(self, tags: list[bytes]) -> None:
        self._stale.update(tags)
        self._is_language_stale |= not self._language_tags.isdisjoint(tags)
        self.next_due_s = min(self.next_due_s, self._replica.world.steady_s() + FOLLOW_DELAY_S)

    def _read_stale(self) -> Iterator[bool]:
        while self._stale:
            tag = self._stale.pop()
            try:
                yield from self._replace(tag, self._read(tag))
            except Exception:
                self._stale.add(tag)  # a failure of the store may pass, and must not hide the file for good
                raise
            yield True

    def _read(self, tag: bytes) -> list[Section]:
        handle = self._replica.open_file(tag)
        if handle is None or not passages.is_recalled(handle.path):
            return []
        if self._ignoring.is_private(handle.path):
            return []
        if (file := handle.document.render()) is None or not isinstance(file.content, bytes) or b"\0" in file.content:
            return []
        note, found = passages.read(handle.path, file.content, handle.time_ms / 1000)
        key = self.key_of(note.folder, note.name) if note.tier else ""
        note = replace(note, key=key, language=self.analyzer(note.folder).language)
        return [
            Section(note, found[at : at + SECTION_PASSAGES_MAX]) for at in range(0, len(found), SECTION_PASSAGES_MAX)
        ]

    def _replace(self, tag: bytes, new: list[Section]) -> Iterator[bool]:
        """Sections that are as they were stay, so that a line added to a long log costs little."""
        held, kept = self._sections.setdefault(tag, []), 0
        for old, fresh in zip(held, new, strict=False):
            if (old.note.timeless(), old.passages) != (fresh.note.timeless(), fresh.passages):
                break
            self.index.retime(old, fresh.note)
            kept += 1
        vectors: dict[str, Vector] = {}
        while len(held) > kept:
            vectors |= self.index.vectors_of(held[-1])
            self._count_fact(held[-1].note, -1)
            self.index.remove(held.pop())
            yield True
        for section in new[kept:]:
            self._count_fact(section.note, +1)
            self.index.add(section, vectors)
            held.append(section)
            yield True
        if not held:
            del self._sections[tag]

    def _count_fact(self, note: Note, change: int) -> None:
        if note.tier not in (None, "episodic"):
            self._facts[note.key] = self._facts.get(note.key, 0) + change
            if not self._facts[note.key]:
                del self._facts[note.key]
