"""What an agent starts with, whatever the topic. All of it comes from one folder.

A seed condenses its folder, and so stands for it. A folder without one gives the files that its agent would read first.
"""

from soulchain import layout
from soulchain.base.soul_paths import inner_of, join
from soulchain.features.memory import entry, filing
from soulchain.features.memory.briefing import Part
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import Note
from soulchain.sync.files import Files

DAYS_OF_NOTES = 2
TOPIC_NOTES_MAX = 20


def essentials(files: Files, indexer: Indexer, folder: str) -> list[Part]:
    """Their shares leave a quarter of the budget."""
    notes = {inner_of(note.path): note for note in indexer.notes(folder, tiers=(None, "core"))}
    core = [note for note in notes.values() if note.tier == "core" and not note.is_archived]
    core.sort(key=lambda note: (-note.importance, -note.time_s, note.path))
    core_lines = [f"- {' '.join(line.lstrip('# ') for line in indexer.lines_of(note))}" for note in core]
    if seed := filing.text_of(files, join(folder, layout.SEED)).strip():
        return [Part("Seed", seed.splitlines(), 0.5, is_one_text=True), Part("Core memories", core_lines, 0.25)]

    top = layout.FIRST_WORKSPACE if layout.FIRST_WORKSPACE + layout.SOUL in notes else ""
    own = {path.removeprefix(top): note for path, note in notes.items() if path.startswith(top)}

    def text(heading: str, paths: list[str], share: float) -> Part:
        bodies = (_body(files, own[path]) for path in paths if path in own)
        return Part(heading, "\n\n".join(filter(None, bodies)).splitlines(), share, is_one_text=True)

    return [
        text("Identity", [layout.IDENTITY, layout.SOUL], 0.25),
        text("User", [layout.USER], 0.1),
        text("Memory", [layout.MEMORY], 0.2),
        Part("Core memories", core_lines, 0.1),
        text("Recent notes", _daily_notes(own) or _topic_notes(own), 0.1),
    ]


def _body(files: Files, note: Note) -> str:
    return entry.split(filing.text_of(files, note.path).replace("\r\n", "\n"))[1].strip()


def _daily_notes(notes: dict[str, Note]) -> list[str]:
    """Those of the last days that have any, newest first."""
    days = {path: day for path, note in notes.items() if (day := note.day) and layout.DAILY_NOTE.fullmatch(path)}
    latest = sorted(set(days.values()))[-DAYS_OF_NOTES:]
    return sorted((path for path, day in days.items() if day in latest), reverse=True)


def _topic_notes(notes: dict[str, Note]) -> list[str]:
    """In Claude Code's memory folder, the notes beside the index, newest first."""
    if layout.MEMORY not in notes or not notes.keys().isdisjoint((layout.IDENTITY, layout.SOUL)):
        return []
    beside = (path for path in notes if "/" not in path and path.endswith(".md"))
    topics = (path for path in beside if path not in (layout.MEMORY, layout.USER))
    return sorted(topics, key=lambda path: (-notes[path].time_s, path))[:TOPIC_NOTES_MAX]
