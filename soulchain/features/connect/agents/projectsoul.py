"""projectSoul. Its engine reads `.mcp.json` and has no hooks. A soul that lives in Claude Code uses that one's."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.base.soul_paths import MAIN
from soulchain.features.connect.agents import claude_projects, openclaw
from soulchain.features.connect.agents.claude_code import hooks
from soulchain.features.connect.edits import SetValue
from soulchain.features.connect.folders import attached, holder
from soulchain.features.connect.setup import AgentFolder, Launcher, Setup
from soulchain.features.folders.api import SoulFolder
from soulchain.sync.folder.layouts import PROJECT_SOUL, SIGNS

TITLE = "projectSoul"
HAS_HOOKS = True

_NAME = "projectsoul"
_USUAL_PLACES = ("~/projectSoul", "~/my-soul", "~/Soul")


def is_present(folders: Sequence[SoulFolder]) -> bool:
    return bool(_found(folders))


def setup(launcher: Launcher, folders: Sequence[SoulFolder]) -> Setup:
    paths = _found(folders) or [path for name, path in attached(folders).items() if name == MAIN]
    if not paths:
        raise UserError("Found no projectSoul folder. Run this inside it, or name it in SOUL_PATH.")
    made = Setup()
    for path in paths:
        name = held.name if (held := holder(folders, path)) else _NAME
        made.folders.append(AgentFolder(name, _NAME, path))
        made.edits.append(
            SetValue(path / ".mcp.json", ("mcpServers", launcher.label), launcher.server("--folder", name))
        )
        made.edits += hooks(launcher, path / ".claude" / "settings.local.json")
    return made


def _found(folders: Sequence[SoulFolder]) -> list[Path]:
    """Those of the soul's folders that are one, else the first in a likely place, else one that may become one."""
    paths = attached(folders)
    if own := [path for name, path in paths.items() if name == _NAME or _is_project_soul(path)]:
        return own
    # On a device that has just joined, the empty first folder may be about to become one. A guess would make it two.
    may_become_one = MAIN in paths and not any(paths[MAIN].glob("*.md")) and not _is_another_agents(paths[MAIN])
    places = (os.environ.get("SOUL_PATH"), os.curdir, *(() if may_become_one else _USUAL_PLACES))
    if likely := [path for path in map(located, filter(None, places)) if _is_project_soul(path)]:
        return likely[:1]
    # Its settings lie inside it and never sync, so they do no harm if it turns out to be a plain folder.
    return [paths[MAIN] for folder in folders if may_become_one and folder.name == MAIN and not folder.files]


def _is_another_agents(path: Path) -> bool:
    theirs = [located(claude_projects.base())]
    with suppress(UserError):  # broken settings are reported when their own agent is connected
        theirs += openclaw.directories()
    return any(map(path.is_relative_to, theirs))


def _is_project_soul(path: Path) -> bool:
    present = {sign for sign in SIGNS if os.path.exists(path / sign)}
    return any(layout.is_shown_by(present) for layout in PROJECT_SOUL)
