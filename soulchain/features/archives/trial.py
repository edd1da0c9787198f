"""An export that goes nowhere: its members are read back, and compared with the soul."""

from dataclasses import asdict

from soulchain.features.archives.contents import take_apart
from soulchain.features.archives.entries import to_memory
from soulchain.features.archives.holdings import MemoryFile
from soulchain.features.archives.members import Members
from soulchain.features.archives.psyche import heritage_in
from soulchain.features.memory import entry as memory_files
from soulchain.features.psyche.api import Psyche


def altered_memories(members: Members, memories: list[MemoryFile]) -> list[str]:
    """The paths of those that an import would not write with the same meaning."""
    written = (memory_files.render(to_memory(entry)) for entry in take_apart(members).entries)
    back = {_meaning(memory_files.parse(content)) for content in written}
    return [each.path for each in memories if _meaning(memory_files.parse(each.content, each.path)) not in back]


def compared_psyche(members: Members, psyche: Psyche) -> dict[str, bool]:
    """For each value that the soul has of its own, whether it came back."""
    back = heritage_in(members)
    settings = asdict(psyche.traits) | asdict(psyche.style) if psyche.path else {}
    same = {facet: back.personality.get(facet) == value for facet, value in settings.items()}
    same |= {"the bond": round(back.bond or 0, 1) == psyche.bond} if psyche.days_silent is not None else {}
    same |= {"the mood": back.mood == psyche.mood} if psyche.days_talked else {}
    for each in psyche.self_model:
        same[f"the domain {each.domain}"] = back.evidence.get(each.domain, 0) >= each.evidence
    return same


def _meaning(memory: memory_files.Memory) -> tuple[object, ...]:
    return memory.text, memory.tier, memory.importance, memory.confidence, memory.source, memory.valence, memory.arousal
