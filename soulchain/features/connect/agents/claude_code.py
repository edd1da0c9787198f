"""Claude Code: the MCP server, the hooks, and the memory folder of each project."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from soulchain.features.connect import config_file
from soulchain.features.connect.agents import claude_projects
from soulchain.features.connect.edits import AddItem, Edit, SetValue
from soulchain.features.connect.setup import Launcher, Setup
from soulchain.features.folders.api import SoulFolder

TITLE = "Claude Code"
HAS_HOOKS = True

# Only the first is waited for. Each limit is above the hook's own, so that Claude Code has nothing to complain of.
_EVENTS = {
    "SessionStart": {"timeout": 10},
    "UserPromptSubmit": {"timeout": 60, "async": True},
    "Stop": {"timeout": 60, "async": True},
}


def is_present(folders: Sequence[SoulFolder]) -> bool:
    return claude_projects.base().is_dir() or claude_projects.state_file().exists() or bool(shutil.which("claude"))


def setup(launcher: Launcher, folders: Sequence[SoulFolder]) -> Setup:
    settings = claude_projects.base() / "settings.json"
    server = {"type": "stdio"} | launcher.server("--claude-project")
    made = Setup([SetValue(claude_projects.state_file(), ("mcpServers", launcher.label), server)])
    made.edits += hooks(launcher, settings)
    made.folders, made.notes = claude_projects.survey(folders)
    if config_file.load(settings).get("disableAllHooks"):
        made.notes.append(f'No hook runs while "disableAllHooks" is set in {settings}.')
    if not _is_strict_json(config_file.read(settings)):
        made.notes.append(f"Claude Code ignores all of {settings} until you remove its comments and trailing commas.")
    return made


def hooks(launcher: Launcher, settings: Path) -> list[Edit]:
    """They are the same in every settings file, and Claude Code runs equal hooks once."""
    handler, mark = {"type": "command"} | launcher.hook("claude-code"), launcher.hook_mark("claude-code")
    return [AddItem(settings, ("hooks", event), {"hooks": [handler | how]}, mark) for event, how in _EVENTS.items()]


def session_directory(working: Path) -> Path:
    """In a hook or an MCP server, where the session began."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or working).resolve()


def _is_strict_json(text: str | None) -> bool:
    try:
        json.loads((text or "").lstrip("\ufeff").strip() or "{}")
    except json.JSONDecodeError:
        return False
    return True
