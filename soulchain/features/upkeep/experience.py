"""All that upkeep works from, as it was at one moment."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from soulchain.base.text import clipped
from soulchain.features.learning.api import Belief
from soulchain.features.upkeep import cores
from soulchain.features.upkeep.api import SourceText
from soulchain.features.upkeep.cores import CoreMemory
from soulchain.features.upkeep.grounding import Outdated

BELIEFS_READ_MAX = 40
CORES_READ_MAX = 24
MATERIAL_BYTES_MAX = 300
ITEM_OVERHEAD_BYTES = 70  # its number, day and kind, in JSON


@dataclass(frozen=True)
class Experience:
    language: str
    history: list[Belief]
    """Also those that have ended."""
    every_core: list[CoreMemory]
    forgets: tuple[bytes, ...]

    @cached_property
    def beliefs(self) -> list[Belief]:
        return [each for each in self.history if not each.until]

    @property
    def history_hash(self) -> int:
        return hash(tuple((x.id, x.kind, x.about, x.text, x.until, x.mentions, x.last_mentioned) for x in self.history))

    @cached_property
    def outdated(self) -> Outdated:
        return Outdated(self.language, self.history)

    @cached_property
    def surplus(self) -> list[CoreMemory]:
        return cores.surplus(self.every_core, self.outdated)

    @cached_property
    def cores(self) -> list[CoreMemory]:
        """Those that may shape who the companion is, which no web page does."""
        standing = (each for each in self.every_core if each not in self.surplus and each.memory.source != "web")
        return [each for each in standing if not cores.is_outdated(each, self.outdated)]

    def ids(self, before: datetime | None = None) -> set[str]:
        times = [(each.id, each.since) for each in self.beliefs] + [(x.id, x.memory.recorded) for x in self.cores]
        return {each for each, time in times if not (before and time and time > before)}

    def material(self, bytes_max: int) -> list[SourceText]:
        """The weightiest core memories, in at most half of the room, and the latest beliefs."""
        latest = sorted(self.beliefs, key=lambda each: (each.last_mentioned, each.id), reverse=True)[:BELIEFS_READ_MAX]
        memories = within(
            (SourceText(x.id, x.day, "core memory", _short(x.memory.text)) for x in self.cores[:CORES_READ_MAX]),
            bytes_max // 2,
        )
        beliefs = (SourceText(x.id, x.since.date(), x.kind, _short(f"{x.about or 'User'}: {x.text}")) for x in latest)
        return within([*memories, *beliefs], bytes_max)


def within(material: Iterable[SourceText], bytes_max: int) -> list[SourceText]:
    taken = []
    for each in material:
        if (bytes_max := bytes_max - len(each.text.encode()) - ITEM_OVERHEAD_BYTES) < 0:
            break
        taken.append(each)
    return taken


def _short(text: str) -> str:
    return clipped(" ".join(text.split()), MATERIAL_BYTES_MAX)
