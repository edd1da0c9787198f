"""One import. It adds what is new, and never undoes what the user has done to an earlier import's work.

A table that syncs holds a hash for each item that an import has brought, and a hash of its file as it was written. So
a file that is still untouched follows a newer archive, and one that was edited, deleted or forgotten stays so.
"""

import json
from collections import Counter
from dataclasses import replace
from datetime import date
from hashlib import sha256
from posixpath import basename

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, in_thread
from soulchain.base.soul_paths import join
from soulchain.base.text import decoded
from soulchain.features.archives.api import Imported
from soulchain.features.archives.contents import Contents, identity_of
from soulchain.features.archives.entries import CORE_LAYER, ArchiveEntry, to_memory
from soulchain.features.archives.holdings import FOLDER, Holdings, observation_in, path_of
from soulchain.features.archives.members import SOUL, Fields, ShapeError, whole
from soulchain.features.archives.psyche import heritage_in
from soulchain.features.graph.api import Entity
from soulchain.features.graph.file import GraphFile
from soulchain.features.graph.service import edit_graph
from soulchain.features.memory import entry as memory_files
from soulchain.features.psyche.api import Inherit
from soulchain.rpc.request import Requester
from soulchain.sync.bulk import BulkWrites, FileWrite
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

IMPORTS = "/imports"
HASH_BYTES = 12
UNDATED = date(1970, 1, 1)


class Import:
    def __init__(
        self, replica: Replica, files: Files, bulk: BulkWrites, holdings: Holdings, contents: Contents, *, again: bool
    ) -> None:
        """With `again`, items that have been deleted since an earlier import come back."""
        self._replica, self._files, self._bulk = replica, files, bulk
        self._contents = contents
        self._again = again
        self._identity = identity_of(contents.rest)
        self._origin = _origin(self._identity)
        self._holdings = holdings
        self._earlier = replica.open(IMPORTS).table.items()
        self._brought: dict[str, str] = {}
        self._writes: dict[str, FileWrite] = {}
        self._deletions: list[FileWrite] = []
        self._left_out: list[str] = []
        self._withheld = 0

    def run(self) -> Job[Imported]:
        knows, folder = self._replica.knows, self._folder()
        entries = self._contents.entries
        yield from self._plan_memories(entries if folder == FOLDER else [entry.listed() for entry in entries])
        memories = len(self._writes)
        yield from self._plan_rest(folder)
        writes = [*self._writes.values(), *self._deletions]
        graph_items = yield from self._bulk.write(writes, self._commit, knows=knows)
        name, files = whole(self._identity["name"]), len(self._writes) - memories
        return Imported(name, memories, graph_items, files, self._withheld, self._left_out)

    def pass_on_psyche(self, ask: Requester) -> Job[str | None]:
        """After `run`, and only from the archive that gave the soul its identity. Returns the id of any proposal."""
        if self._brought[self._key("folder")] != FOLDER:
            return None
        heritage = heritage_in(self._contents.rest)
        of_personality = self._key("personality", repr(heritage.personality))
        of_all = self._key("psyche", repr(heritage))
        if self._was_deleted(of_all):
            return None
        if self._was_deleted(of_personality):
            heritage = replace(heritage, personality={})
        try:
            proposal = yield from ask(Inherit(self._holdings.folder, heritage))
        except UserError as error:
            raise UserError(f"The memories came in, but not the personality. {error} Then import again.") from None
        self._replica.put(IMPORTS, dict.fromkeys((of_personality, of_all), ""))
        return proposal

    def _commit(self) -> int:
        """All but the files. Returns how much it added to the graph."""
        graph_items = edit_graph(self._files, self._holdings.folder, self._add_to_graph)
        self._replica.put(IMPORTS, self._brought)
        return graph_items

    def _plan_memories(self, entries: list[ArchiveEntry]) -> Job[None]:
        language = layout.language_of(decoded(self._read(layout.LANGUAGE_FILE)))
        by_name = {basename(file.path): file for file in self._holdings.memories}
        ours = yield from in_thread(lambda: self._holdings.entries() + self._holdings.persona())
        held = {(entry.id, entry.text) for entry in ours}
        repeats = Counter[tuple[str, ...]]()
        for done, entry in enumerate(entries):
            yield len(entries) - done
            if observation_in(entry):
                continue
            identity = entry.layer, entry.id, "" if entry.layer == CORE_LAYER else entry.text
            repeats[identity] += 1
            key = self._key("entry", *identity, repeats[identity])
            path = self._path_for(entry, key, language)
            if file := by_name.get(basename(path)):
                content = memory_files.render(to_memory(replace(entry, place=file.entry.place)))
                if (path, content) != (file.path, file.content):  # read again, for a save that is not noticed yet
                    self._plan(key, path, content, (file.path, self._read(file.path) or b""))
            elif (entry.id, entry.text) not in held:  # or else it went out from here in an export
                self._plan(key, path, memory_files.render(to_memory(entry)), None)

    def _path_for(self, entry: ArchiveEntry, key: str, language: str) -> str:
        """The same on every device, so that two devices that import one archive write one file."""
        memory = to_memory(entry)
        tier = layout.ARCHIVE if entry.is_archived else memory.tier
        digest = self._replica.keys.tag(f"{IMPORTS}/{key}")
        time = memory.event or memory_files.parse_time(str(self._identity.get("born")))
        return layout.memory_path(tier, language, time.date() if time else UNDATED, digest)

    def _plan_rest(self, folder: str) -> Job[None]:
        for name, content in self._contents.rest.items():
            yield None
            if self._files.is_ignored(self._in_soul(path := path_of(name, folder))):
                self._left_out.append(name)
            else:
                old = self._read(path)
                self._plan(self._key("member", name), path, content, None if old is None else (path, old))

    def _folder(self) -> str:
        """The first archive gives the soul its identity. That of another soul is kept beside it."""
        held = self._read(path_of(SOUL, FOLDER))
        try:
            is_same = held is None or _origin(identity_of({SOUL: held})) == self._origin
        except ShapeError:
            is_same = False
        other = f"{FOLDER}-{self._key('folder')[:8]}"
        was_first = self._earlier.get(self._key("folder")) == FOLDER
        self._brought[self._key("folder")] = folder = FOLDER if is_same or was_first else other
        return folder

    def _plan(self, key: str, path: str, content: bytes, held: tuple[str, bytes] | None) -> None:
        """`held` is the path and content that the item has in the soul now."""
        if held == (path, content):
            return
        is_users_work = _hash(*held) != self._earlier.get(key) if held else self._was_deleted(key)
        if is_users_work:
            self._withheld += 1
            return
        if held and held[0] != path:
            self._deletions.append(self._bulk.plan(self._in_soul(held[0]), None))
        self._writes[path] = self._bulk.plan(self._in_soul(path), content)
        self._brought[key] = _hash(path, content)

    def _add_to_graph(self, file: GraphFile) -> int:
        theirs, ours = self._contents.graph, file.graph()
        names, relations = {entity.name for entity in ours.entities}, set(ours.relations)
        facts = {(entity.name, text) for entity in ours.entities for text in entity.observations}
        entities = [it for it in theirs.entities if self._takes(it.name in names, "entity", it.name)]
        links = [it for it in theirs.relations if self._takes(it in relations, "edge", it.source, it.type, it.target)]
        added = len(file.add_entities(entities)) + len(file.add_relations(links))
        by_entity: dict[str, list[str]] = {}
        for name, text in dict.fromkeys(filter(None, map(observation_in, self._contents.entries))):
            if self._takes((name, text) in facts, "observation", name, text):
                by_entity.setdefault(whole(name), []).append(whole(text))
        added += len(file.add_entities([Entity(name, "unknown") for name in by_entity]))
        return added + sum(len(file.add_observations(name, texts)) for name, texts in by_entity.items())

    def _takes(self, is_held: bool, *identity: str) -> bool:
        """Whether to add an item of the graph."""
        self._brought[key := self._key(*identity)] = ""
        is_withheld = not is_held and self._was_deleted(key)
        self._withheld += is_withheld
        return not (is_held or is_withheld)

    def _was_deleted(self, key: str) -> bool:
        return key in self._earlier and not self._again

    def _in_soul(self, path: str) -> str:
        return join(self._holdings.folder, path)

    def _read(self, path: str) -> bytes | None:
        return self._files.read(self._in_soul(path))

    def _key(self, *identity: str | int) -> str:
        """Of one folder, since an item that is missing here was not deleted just because another folder has it."""
        return sha256(json.dumps([self._in_soul(self._origin), *identity]).encode()).digest()[:HASH_BYTES].hex()


def _origin(identity: Fields) -> str:
    return str(identity.get("did") or identity.get("name"))


def _hash(path: str, content: bytes) -> str:
    return sha256(path.encode() + b"\0" + content).digest()[:HASH_BYTES].hex()
