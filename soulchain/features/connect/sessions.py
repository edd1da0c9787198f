"""Which folder of the soul a session of Claude Code uses. This is where a new project is picked up."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from soulchain.features.connect import journal
from soulchain.features.connect.agents import claude_code, claude_projects
from soulchain.features.connect.folders import FolderCalls, holder, is_synced, obstacle, take
from soulchain.features.folders.api import SoulFolder
from soulchain.sync.home import Home

IN_CLAUDE_CODE = ("projectsoul", "claude-code")
"""The agents whose hooks Claude Code runs."""


@dataclass(frozen=True)
class SessionFolder:
    name: str
    observes: bool


def pick_up(soul: FolderCalls, home: Home, directory: Path) -> None:
    if record := journal.read(home).get("claude-code"):
        wanted = claude_projects.folder_for(claude_projects.project_of(directory), folders := soul.folders())
        if wanted and not is_synced(wanted, folders) and not obstacle(wanted, folders, record):
            take(soul, home, "claude-code", wanted)


def of_claude_code(folders: Sequence[SoulFolder], home: Home, directory: Path) -> SessionFolder | None:
    """That which holds the directory, or else that of the project's memory."""
    record = (records := journal.read(home)).get("claude-code")
    if around := holder(folders, directory):
        ruling = [records[agent] for agent in IN_CLAUDE_CODE if agent in records]
        return SessionFolder(around.name, all(each.observes for each in ruling)) if ruling else None
    memory = claude_projects.memory_of(claude_projects.project_of(directory))
    held = holder(folders, memory) if memory else None
    return SessionFolder(held.name, record.observes) if record and held else None


def project_folder_name(home: Home, soul: FolderCalls) -> str | None:
    """For an MCP server that Claude Code has started."""
    found = of_claude_code(soul.folders(), home, claude_code.session_directory(Path()))
    return found.name if found else None


def index_of(directory: Path) -> Path | None:
    memory = claude_projects.memory_of(claude_projects.project_of(directory))
    return memory / "MEMORY.md" if memory else None
