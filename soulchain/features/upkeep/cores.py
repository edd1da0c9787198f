"""The core memories that soulchain has named. Those that upkeep condensed are kept few; the owner's are never moved."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from soulchain import layout
from soulchain.base import provenance
from soulchain.base.jobs import Job
from soulchain.features.memory import entry
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.statements import USER
from soulchain.features.upkeep.grounding import Outdated
from soulchain.sync.catalog import Catalog, Listing
from soulchain.sync.files import Files

CONDENSED_MAX = 16
IMPORTANCE_MAX = 4
"""Of a condensed one. It is below the default, so a prompt that is short of room keeps what the owner has put there."""
DAYS_PER_POINT_OF_IMPORTANCE = 180
CONDENSED_BY = "condensed"
"""The key of the front matter that tells upkeep's own, and which run made it."""


@dataclass(frozen=True)
class NamedMemory:
    id: str
    day: date
    path: str


@dataclass(frozen=True)
class CoreMemory:
    id: str
    day: date
    path: str
    memory: Memory

    @property
    def text(self) -> str:
        return self.memory.text.removeprefix(USER)

    @property
    def run(self) -> str:
        """Empty unless upkeep has condensed it. The owner makes it theirs by raising its importance."""
        return self.memory.extra.get(CONDENSED_BY, "") if self.memory.importance <= IMPORTANCE_MAX else ""

    @property
    def sources(self) -> frozenset[str]:
        return frozenset(provenance.ID.findall(self.memory.extra.get("sources", "")))


def files_of(catalog: Catalog, tier: str) -> Job[list[NamedMemory]]:
    """Oldest first, and without reading any. What another agent has filed under a name of its own is left out."""
    found: list[NamedMemory] = []
    for language in layout.LANGUAGES:
        found += _named_by_us((yield from catalog.listings(f"{layout.memory_folder(tier, language)}/")))
    return sorted(found, key=lambda each: (each.day, each.id))


def read_cores(files: Files, catalog: Catalog) -> Job[list[CoreMemory]]:
    """The weightiest first."""
    cores = []
    for each in (yield from files_of(catalog, "core")):
        if (memory := entry.parse(files.read(each.path) or b"", each.path)).text:
            cores.append(CoreMemory(each.id, each.day, each.path, memory))
        yield None
    return sorted(cores, key=_weight, reverse=True)


def is_outdated(core: CoreMemory, outdated: Outdated) -> bool:
    return not outdated.ids.isdisjoint(core.sources) or outdated.is_in(core.text, core.day)


def surplus(cores: Sequence[CoreMemory], outdated: Outdated) -> list[CoreMemory]:
    """Of upkeep's own: what no longer holds, what another device has condensed too, and the least weighty."""
    own = [each for each in cores if each.run]
    run_of: dict[str, str] = {}
    for each in sorted(own, key=lambda each: (each.memory.source != "model", each.run)):
        run_of = dict.fromkeys(each.sources, each.run) | run_of

    def is_twin(core: CoreMemory) -> bool:
        return any(run_of.get(layout.memory_name_of(name), core.run) != core.run for name in core.memory.derived_from)

    kept = [each for each in own if not is_twin(each) and not is_outdated(each, outdated)][:CONDENSED_MAX]
    return [each for each in own if each not in kept]


def _named_by_us(listings: Sequence[Listing]) -> Iterator[NamedMemory]:
    for each in listings:
        if each.exists and (name := re.search(r"/(\d{4}-\d\d-\d\d)-([0-9a-f]{12})\.md\Z", each.path)):
            with suppress(ValueError):
                yield NamedMemory(name[2], date.fromisoformat(name[1]), each.path)


def _weight(core: CoreMemory) -> tuple[bool, float, str]:
    return not core.run, core.memory.importance + core.day.toordinal() / DAYS_PER_POINT_OF_IMPORTANCE, core.id
