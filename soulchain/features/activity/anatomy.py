"""The brain's regions, and which event lights which. The monitor and the app both draw from this alone."""

from typing import NamedTuple

from soulchain import layout
from soulchain.base.events import Event
from soulchain.base.soul_paths import inner_of
from soulchain.features.activity.api import Region

REGIONS = (
    Region("Thought", "Thinks between conversations", 14, 29, 275),
    Region("Tasks", "Plans a task, and its next step", 26, 14, 25),
    Region("Tools", "Calls a tool", 47, 9, 48),
    Region("Hearing", "Takes up a message", 69, 14, 190),
    Region("Voice", "Answers, or writes unasked", 22, 43, 150),
    Region("Self", "Wakes, and keeps its seed and personality", 38, 28, 320),
    Region("Recall", "Finds memories that bear on a message", 60, 29, 215),
    Region("Review", "Takes its test, and checks its answers", 84, 28, 95),
    Region("Mood", "Changes its mood", 41, 51, 350),
    Region("Learning", "Learns from what you have said", 61, 45, 165),
    Region("Memory", "Keeps a change to a file", 85, 43, 38),
    Region("Upkeep", "Condenses, reflects and summarises", 78, 60, 250),
    Region("Sync", "Exchanges changes with your other devices", 58, 68, 200),
)


class Meaning(NamedTuple):
    text: str
    regions: tuple[str, ...] = ()


MEANINGS = {
    "session.started": Meaning("Woke up", ("Self",)),
    "message.received": Meaning("Took up a message", ("Hearing",)),
    "memory.recalled": Meaning("Recalled memories", ("Recall",)),
    "attention.context_built": Meaning("Began an answer", ("Voice",)),
    "mcp.toolCalled": Meaning("Called a tool", ("Tools",)),
    "message.responded": Meaning("Answered", ("Voice",)),
    "message.failed": Meaning("Could not answer", ("Voice",)),
    "message.volunteered": Meaning("Wrote to you unasked", ("Voice",)),
    "performance.detected": Meaning("Found a draft hollow", ("Review",)),
    "correction.applied": Meaning("Corrected a draft", ("Review",)),
    "mood.changed": Meaning("Mood changed", ("Mood",)),
    "work.learning": Meaning("Learning from you", ("Learning",)),
    "work.personality": Meaning("Reviewing its personality", ("Self",)),
    "work.summary": Meaning("Summarising the talk", ("Upkeep",)),
    "work.upkeep": Meaning("Tending its memories", ("Upkeep",)),
    "work.evaluation": Meaning("Taking its test", ("Review",)),
    "work.thought": Meaning("Thinking", ("Thought",)),
    "work.task": Meaning("Working on a task", ("Tasks",)),
    "saved": Meaning("Saved {path}", ("Memory",)),
    "deleted": Meaning("Deleted {path}", ("Memory",)),
    "received": Meaning("Received {path}", ("Sync", "Memory")),
    "removed": Meaning("Removed {path}", ("Sync", "Memory")),
    "conflict": Meaning("Conflict in {path}", ("Sync",)),
    "connected": Meaning("Connected", ("Sync",)),
    "disconnected": Meaning("Disconnected", ("Sync",)),
    "synced": Meaning("Up to date", ("Sync",)),
    "stored": Meaning("Stored", ("Sync",)),
    "problem": Meaning("{path}"),
    "notice": Meaning("{path}"),
}

_AS_OWN = {"received": "saved", "removed": "deleted"}
_SELF_PATHS = {*layout.PERSONA_PATHS, *layout.AXIOM_PATHS, *layout.PERSONALITY_PATHS.values(), layout.IDENTITY}


def name_of(event: Event, this_device: str) -> str:
    """A program's write reaches the folder as a peer's does, but is no syncing."""
    if event.kind == "companion":
        return event.detail
    return _AS_OWN.get(event.kind, event.kind) if event.device in ("", this_device) else event.kind


def meaning_of(name: str, event: Event) -> Meaning:
    """The event of a later release is shown by its name, and lights nothing."""
    if not (meaning := MEANINGS.get(name)):
        return Meaning(name)
    detail = "" if event.kind == "companion" else event.detail
    text = ": ".join(filter(None, [meaning.text.format(path=event.path), detail]))
    is_about_self = inner_of(event.path) in _SELF_PATHS
    return Meaning(text, tuple("Self" if each == "Memory" and is_about_self else each for each in meaning.regions))
