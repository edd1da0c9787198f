"""Keeps the index and its stored copy up to date with the soul's files, in turns short enough for a node to sync.

Nothing is read before the first turn, which loads the stored index and reads the files that have changed since. From
then on a changed file is read again before the next search, or after a few seconds if none comes, so that text which
has left the soul does not linger here. A file is saved only as it is at that moment, so that no save undoes a forget.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from hashlib import sha256
from math import inf

import msgspec
import numpy as np

from soulchain import layout
from soulchain.base import soul_paths
from soulchain.base.errors import StoreFullError
from soulchain.base.jobs import TURN_S
from soulchain.base.signals import Signal
from soulchain.features.memory import filing, passages, stored_index
from soulchain.features.memory.index import Index
from soulchain.features.memory.passages import Note, Passage
from soulchain.features.memory.sections import PackedNote, Section, number_of
from soulchain.features.memory.stored_index import IndexLabel, Loading
from soulchain.features.memory.vectors import Vectors
from soulchain.features.memory.words import Analyzer
from soulchain.sync.files import Files
from soulchain.sync.ignoring import Ignoring
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.derived import DerivedData, Head, by_page

STEPS_PER_TURN_MAX = 1000
TAGS_PER_STEP = 500
FOLLOW_DELAY_S = 5.0
SECTION_PASSAGES_MAX = 200
UNSAVED_DOCUMENTS_MAX = 128
FULL_STORE_RETRY_S = 600.0  # after each failed write, the mirrors start over


class Indexer:
    """A `BackgroundTask`."""

    def __init__(
        self, replica: Replica, files: Files, ignoring: Ignoring, changes: Signal[list[bytes]], stored: DerivedData
    ) -> None:
        self._replica = replica
        self._files = files
        self._ignoring = ignoring
        self._changes = changes
        self._stored = stored
        self.index = Index()
        self.next_due_s = inf
        self._languages: dict[str, str] = {}  # by folder
        self._rules = b""
        self._sections: dict[bytes, list[Section]] = {}  # of every document, also of those that have none
        self._spare_vectors: dict[bytes, list[bytes]] = {}
        self._is_loaded = self._is_language_stale = False
        self._seen_seq = self._saved_seq = 0
        self._stale: set[bytes] = set()
        self._reading: bytes | None = None
        self._doubted: list[bytes] = []  # which may not fit the ignore rules or the languages
        self._is_reviewing = False
        self._unsaved: set[bytes] = set()
        self._is_head_unsaved = False
        self._full_until_s = -inf
        self._steps = self._update()

    @property
    def backlog(self) -> int:
        return len(self._stale) + len(self._doubted)

    def notes(self, folder: str) -> list[Note]:
        return self.index.notes(self.index.is_in(folder))

    def analyzer(self, folder: str) -> Analyzer:
        if folder not in self._languages:
            self._languages[folder] = filing.language(self._files, folder)
        return self.index.analyzers[self._languages[folder]]

    def note_at(self, path: str) -> Note | None:
        return first[0] if (first := self.first_at(path)) else None

    def first_at(self, path: str) -> tuple[Note, Passage] | None:
        sections = self._sections.get(self._replica.keys.tag(path))
        return self.index.at(sections[0].start) if sections else None

    def lines_of(self, note: Note) -> list[str]:
        sections = self._sections.get(self._replica.keys.tag(note.path), [])
        return [passage.text for section in sections for passage in section.passages()]

    def key_of(self, folder: str, name: str) -> str:
        """Stands for a memory in a table, where its name could not be forgotten."""
        return self._replica.keys.tag(f"/memory/{soul_paths.join(folder, name)}")[:8].hex()

    def has_fact(self, key: str) -> bool:
        """Whether this memory is there, and is no episode."""
        column = self.index.column
        slots = np.flatnonzero(column("key") == number_of(key))
        tiers = column("tier")[slots][column("is_live")[slots]]
        return any(tier >= 0 and layout.TIERS[tier] != "episodic" for tier in tiers.tolist())

    @property
    def has_model(self) -> bool:
        """Whether there may be vectors, in memory or in the store."""
        return bool(self.index.vectors.model if self._is_loaded else self._stored_label().model)

    def use_model(self, model: bytes, dimensions: int) -> None:
        """Drop the vectors of any other model. The index must be up to date."""
        if (model, dimensions) != (self.index.vectors.model, self.index.vectors.dimensions):
            if self.index.vectors.model:
                self._unsaved.update(self._sections)
            self.index.vectors, self._spare_vectors = Vectors(model, dimensions), {}
            self._is_head_unsaved, self.next_due_s = True, -inf

    def tag_at(self, slot: int) -> bytes:
        return self._replica.keys.tag(self.index.path_at(slot))

    def save(self, tags: Collection[bytes]) -> None:
        """Store these documents as the index has them. One that has changed since is stored when it has been read."""
        if not self._is_loaded or self._replica.world.steady_s() < self._full_until_s:
            self._unsaved.update(tags)
            return
        self._find_changes()
        entries = {
            tag: stored_index.entry_of(self.index, self._sections[tag]) if tag in self._sections else None
            for tag in tags
            if tag not in self._stale and tag != self._reading
        }
        is_all = not (self._stale or self._doubted or self._reading) and all(tag in entries for tag in self._unsaved)
        seq, vectors = self._seen_seq if is_all else self._saved_seq, self.index.vectors
        rules = b"" if self._is_reviewing and not is_all else self._rules
        languages = {self.key_of(folder, ""): language for folder, language in self._languages.items()}
        label = IndexLabel(rules, languages, vectors.model, vectors.dimensions)
        try:
            self._stored.put(entries, Head(seq, msgspec.msgpack.encode(label)))
        except StoreFullError:  # recall goes on without it
            self._unsaved.update(tags)
            self._full_until_s = self._replica.world.steady_s() + FULL_STORE_RETRY_S
            self.next_due_s = min(self.next_due_s, self._full_until_s)
            return
        self._unsaved.difference_update(tags)
        self._saved_seq = seq
        if is_all:
            self._is_head_unsaved = self._is_reviewing = False

    def load(self) -> None:
        """Take in the stored index without a pause, for a node that has not begun to sync. This reads no file."""
        for _ in self._load():
            pass

    def catch_up(self) -> bool:
        """Take one turn. Returns whether the index is now up to date."""
        if self._is_loaded:
            self._find_changes()
            self._check_conditions()
        until_s = self._replica.world.steady_s() + TURN_S
        for _ in range(STEPS_PER_TURN_MAX):
            if not next(self._steps, False):
                self._steps = self._update()
                if self._is_loaded and not self.backlog and not self._must_save:
                    self.next_due_s = self._full_until_s if self._unsaved or self._is_head_unsaved else inf
                    return True
            if self._replica.world.steady_s() >= until_s:
                break
        self.next_due_s = -inf
        return False

    def work(self) -> None:
        self.catch_up()

    @property
    def _must_save(self) -> bool:
        return bool(self._unsaved or self._is_head_unsaved) and self._replica.world.steady_s() >= self._full_until_s

    def _update(self) -> Iterator[bool]:
        if not self._is_loaded:
            yield from self._load()
            self._check_conditions()
        while self._doubted:
            if self._is_misread(tag := self._doubted[-1]):
                self._stale.add(tag)
            self._doubted.pop()
            yield True
        # In the order of their tags, those that are saved together share a page of the store.
        by_first_byte = defaultdict[bytes, list[bytes]](list)  # sorting all at once would take too long
        for number, tag in enumerate(list(self._stale), 1):
            by_first_byte[tag[:1]].append(tag)
            if not number % TAGS_PER_STEP:
                yield True
        for tag in (each for first in sorted(by_first_byte) for each in sorted(by_first_byte[first])):
            self._stale.remove(tag)
            self._reading = tag
            try:
                yield from self._replace(tag)
            except Exception:
                self._stale.add(tag)  # a failure of the store may pass, and must not hide the file for good
                raise
            finally:
                self._reading = None
            self._unsaved.add(tag)
            yield True
            if len(self._unsaved) >= UNSAVED_DOCUMENTS_MAX:
                yield from self._save_unsaved()
        yield from self._save_unsaved()

    def _save_unsaved(self) -> Iterator[bool]:
        if self._must_save:
            for tags in by_page(self._unsaved) or [[]]:
                self.save(tags)
                yield True

    def _stored_label(self) -> IndexLabel:
        return stored_index.read_label(head.label) if (head := self._stored.head()) else IndexLabel()

    def _load(self) -> Iterator[bool]:
        store, head, label = self._replica.store, self._stored.head(), self._stored_label()
        if self._stored.on_dropped is None:
            self._stored.on_dropped = lambda tag: self._notice([tag])
            self._changes.connect(lambda tags: self._notice([]))
        self._seen_seq = self._saved_seq = head.current_seq if head else store.last_seq
        index = Index()
        index.vectors, loading = Vectors(label.model, label.dimensions), Loading(index)
        for entries in self._stored.pages() if head else ():
            yield from loading.take(entries)
            yield True
        loading.finish()
        last = b""
        while not head and (tags := store.tags_after(last, TAGS_PER_STEP)):
            self._stale.update(tags)
            last = tags[-1]
            yield True
        yield True
        self._stale.update(loading.spare_vectors)
        self.index, self._sections, self._spare_vectors = index, loading.sections, loading.spare_vectors
        self._unsaved |= loading.with_other_vectors
        keys = {folder: self.key_of(folder, "") for folder in self._ignoring.all_rules()}
        self._languages = {folder: label.languages[key] for folder, key in keys.items() if key in label.languages}
        self._rules = label.rules if head else self._current_rules()
        self._is_loaded = self._is_language_stale = True
        self._find_changes()
        if head and len(self._sections) + len(self._stale.difference(self._sections)) != store.document_count:
            self._stale |= self._sections.keys() ^ store.tags()

    def _notice(self, tags: list[bytes]) -> None:
        self._stale.update(tags)
        self._is_language_stale = True
        self.next_due_s = min(self.next_due_s, self._replica.world.steady_s() + FOLLOW_DELAY_S)

    def _find_changes(self) -> None:
        """From the store, since the signal comes only a turn after the change."""
        store = self._replica.store
        if (seq := store.last_seq) > self._seen_seq:
            self._notice(store.tags_since(self._seen_seq))
            self._seen_seq = seq

    def _check_conditions(self) -> None:
        languages, rules = self._languages, self._current_rules()
        if self._is_language_stale:
            languages = {folder: filing.language(self._files, folder) for folder in languages}
        if (languages, rules) != (self._languages, self._rules):
            self._languages, self._rules = languages, rules
            self._doubted = [*self._sections, *filter(None, [self._reading])]
            self._is_reviewing = self._is_head_unsaved = True
        self._is_language_stale = False

    def _current_rules(self) -> bytes:
        """With the version, since other code may find something to recall in a document that had nothing."""
        sources = sorted((folder, rules.source) for folder, rules in self._ignoring.all_rules().items())
        return sha256(msgspec.msgpack.encode([stored_index.version(), sources])).digest()

    def _is_misread(self, tag: bytes) -> bool:
        if not (sections := self._sections.get(tag)):
            return True  # it may have been private
        path = self.index.packed_note(sections[0]).path
        language = self.analyzer(soul_paths.folder_of(path)).language
        return self._language_of(sections[0]) != language or self._ignoring.is_private(path)

    def _language_of(self, section: Section) -> str:
        return str(layout.LANGUAGES[self.index.column("language")[section.start]])

    def _read(self, tag: bytes) -> tuple[Note, list[Passage]] | None:
        handle = self._replica.open_file(tag)
        if handle is None or not passages.is_recalled(handle.path):
            return None
        if self._ignoring.is_private(handle.path):
            return None
        if (file := handle.document.render()) is None or not isinstance(file.content, bytes):
            return None
        note, found = passages.read(handle.path, file.content, handle.time_ms / 1000)
        key = self.key_of(note.folder, note.name) if note.tier else ""
        note = replace(note, key=key, language=self.analyzer(note.folder).language)
        return note, [each if each.text.isascii() else _encodable(each) for each in found]

    def _replace(self, tag: bytes) -> Iterator[bool]:
        """Sections that are as they were stay, so that a line added to a long log costs little."""
        index, (note, found) = self.index, self._read(tag) or (None, [])
        new = [found[at : at + SECTION_PASSAGES_MAX] for at in range(0, len(found), SECTION_PASSAGES_MAX)]
        held, kept = self._sections.setdefault(tag, []), 0
        for old, fresh in zip(held, new, strict=False):
            if not note or self._language_of(old) != note.language or old.packed != msgspec.msgpack.encode(fresh):
                break
            kept += 1
        spare, vectors = self._spare_vectors.pop(tag, []), index.vectors
        while len(held) > kept:
            spare.append(vectors.pack(held[-1].slots))
            index.remove(held.pop())
            yield True
        if note:
            packed, known = PackedNote.of(note), vectors.by_text(spare)
            for section in held:
                index.replace_note(section, packed)
            for some in new[kept:]:
                index.extend([packed], [section := Section.of(some, index.analyzers[note.language])])
                held.append(section)
                if known:
                    vectors.reuse(section.start, [number_of(each.text) for each in some], known)
                yield True
        elif not self._replica.store.has_document(tag):
            del self._sections[tag]


def _encodable(passage: Passage) -> Passage:
    """JSON can spell half of a surrogate pair."""
    return passage._replace(text=passage.text.encode(errors="replace").decode())
