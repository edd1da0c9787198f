"""What one folder holds, in an archive's terms. An export is this, and an import is compared with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import ceil
from posixpath import basename

from soulchain import layout
from soulchain.base.jobs import Job, in_thread
from soulchain.base.soul_paths import folder_of, inner_of, join
from soulchain.base.text import decoded
from soulchain.features.archives.contents import Contents
from soulchain.features.archives.entries import CORE_LAYER, OUR_FIELD, ArchiveEntry, to_entry
from soulchain.features.archives.members import CORE, PRIVATE_KEY, PUBLIC_KEY, Members, load_object
from soulchain.features.graph.api import Graph
from soulchain.features.graph.service import read_graph
from soulchain.features.memory import entry as memory_files
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

FOLDER = "soul-protocol"
"""Holds the members that are not memories."""

ID_BYTES = 6

_CARRIED = (*layout.PERSONA_PATHS, *layout.GRAPH_PATHS, *layout.PSYCHE_PATHS)
_PUBLIC_KEY_STORED_AS = "keys/public-key"  # nothing that ends in .key syncs


@dataclass(frozen=True)
class MemoryFile:
    path: str
    content: bytes
    entry: ArchiveEntry


def path_of(member: str, folder: str) -> str:
    return f"{folder}/{_PUBLIC_KEY_STORED_AS if member == PUBLIC_KEY else member}"


def observation_in(entry: ArchiveEntry) -> tuple[str, str] | None:
    """The entity and the observation, if this entry stands for one."""
    name, content = entry.ours.get("entity"), entry.fields["content"]
    if isinstance(name, str) and content.startswith(f"{name}: "):
        return name, content.removeprefix(f"{name}: ")
    return None


class Holdings:
    """Once it has been read, it no longer touches the store. Its paths are those inside the folder."""

    def __init__(self, folder: str, tag: Callable[[str], bytes], graph: Graph, personas: list[bytes]) -> None:
        self.folder = folder
        self._tag = tag
        self._personas = personas
        self._stored: dict[str, bytes] = {}
        self.graph = graph
        self.memories: list[MemoryFile] = []
        self.other_files = 0

    @classmethod
    def read(
        cls, replica: Replica, files: Files, catalog: Catalog, folder: str, *, sample: int | None = None
    ) -> Job["Holdings"]:
        """With `sample`, only so many memory files are read, spread evenly over the tiers and the years."""

        def content(path: str) -> bytes:
            return files.read(join(folder, path)) or b""

        existing = yield from catalog.existing()
        holdings = cls(folder, replica.keys.tag, read_graph(files, folder), [*map(content, layout.PERSONA_PATHS)])
        paths, holdings.other_files = yield from in_thread(lambda: _chosen(existing, folder, sample))
        for done, path in enumerate(paths):
            if path.startswith(FOLDER + "/"):
                holdings._stored[path] = content(path)
            else:
                holdings._note_memory(path, content(path))
            yield len(paths) - done
        return holdings

    def contents(self) -> Contents:
        entries, rest = self.entries(), self._rest()
        has_persona = any((entry.layer, entry.id) == (CORE_LAYER, "persona") for entry in entries)
        was_imported_without = rest and load_object(rest, CORE).get("persona", "") is not None
        return Contents(entries if has_persona or was_imported_without else entries + self.persona(), self.graph, rest)

    def entries(self) -> list[ArchiveEntry]:
        return [*self._with_distinct_ids([*(file.entry for file in self.memories), *self._observations()])]

    def persona(self) -> list[ArchiveEntry]:
        """The seed stands in for a persona that no import has brought."""
        texts = map(decoded, self._personas)
        return [ArchiveEntry(CORE_LAYER, {"id": "persona", "content": text}) for text in texts if text.strip()][:1]

    def _note_memory(self, path: str, content: bytes) -> None:
        if (memory := memory_files.parse(content, path)).text:
            entry = to_entry(memory, layout.tier_folder_of(path), self._id(basename(path)))
            self.memories.append(MemoryFile(path, content, entry))

    def _observations(self) -> Iterator[ArchiveEntry]:
        """soul-protocol's entities have none, so they travel as facts, where its recall finds them."""
        for entity in self.graph.entities:
            for content in (f"{entity.name}: {text}" for text in entity.observations):
                fields = {"id": self._id(content), "type": "semantic", "content": content, "entities": [entity.name]}
                yield ArchiveEntry("semantic", fields | {OUR_FIELD: {"entity": entity.name}})

    def _with_distinct_ids(self, entries: list[ArchiveEntry]) -> Iterator[ArchiveEntry]:
        """Of two entries with one id, such as a file and its copy, soul-protocol would keep only one."""
        seen = set()
        for entry in entries:
            while entry.id and (entry.layer, entry.id) in seen:
                entry = replace(entry.listed(), fields=entry.listed().fields | {"id": self._id(entry.id + entry.text)})
            seen.add((entry.layer, entry.id))
            yield entry

    def _rest(self) -> Members:
        names = {path: path.removeprefix(FOLDER + "/") for path in sorted(self._stored)}
        return {
            PUBLIC_KEY if name == _PUBLIC_KEY_STORED_AS else name: self._stored[path]
            for path, name in names.items()
            if name != PRIVATE_KEY
        }

    def _id(self, text: str) -> str:
        return self._tag(f"/archive-id/{text}")[:ID_BYTES].hex()


def _chosen(existing: list[str], folder: str, sample: int | None) -> tuple[list[str], int]:
    """The files to read, and how many others no archive holds."""
    paths = [inner_of(path) for path in existing if folder_of(path) == folder]
    memories = [path for path in paths if layout.tier_folder_of(path) and path.endswith(".md")]
    members = [path for path in paths if path.startswith(FOLDER + "/")]
    step = ceil(len(memories) / sample) if sample and memories else 1
    return memories[::step] + members, len(set(paths).difference(memories, members, _CARRIED))
