"""Claude Desktop, which has neither a memory folder nor hooks, and so gets only the MCP server."""

import os
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_config_path

from soulchain.features.connect.edits import SetValue
from soulchain.features.connect.setup import Launcher, Setup
from soulchain.features.folders.api import SoulFolder

TITLE = "Claude Desktop"
HAS_HOOKS = False


def is_present(folders: Sequence[SoulFolder]) -> bool:
    # Where case does not matter, a folder "claude" of Claude Code's must not count.
    return (directory := _directory()).is_dir() and directory.name in os.listdir(directory.parent)


def setup(launcher: Launcher, folders: Sequence[SoulFolder]) -> Setup:
    settings = _directory() / "claude_desktop_config.json"
    return Setup([SetValue(settings, ("mcpServers", launcher.label), launcher.server())])


def _directory() -> Path:
    """The packaged app for Windows reads a private copy of the usual folder."""
    local = os.environ.get("LOCALAPPDATA")
    packaged = sorted(Path(local).glob("Packages/Claude_*/LocalCache/Roaming/Claude")) if local else []
    return packaged[0] if packaged else user_config_path("Claude", appauthor=False, roaming=True)
