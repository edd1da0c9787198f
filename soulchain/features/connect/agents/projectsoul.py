"""projectSoul. Its engine reads `.mcp.json` and has no hooks. A soul that lives in Claude Code uses that one's."""

import os
from collections.abc import Sequence
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.base.soul_paths import MAIN
from soulchain.features.connect.agents.claude_code import hooks
from soulchain.features.connect.edits import SetValue
from soulchain.features.connect.folders import attached, holder
from soulchain.features.connect.setup import AgentFolder, Launcher, Setup
from soulchain.features.folders.api import SoulFolder
from soulchain.layout import LANGUAGE_FILE, SEED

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
    """Those of the soul's folders that are one, or else the first in a likely place."""
    paths = attached(folders)
    if own := [path for path in paths.values() if _is_project_soul(path)]:
        return own
    # On a device that has just joined, the empty first folder may be about to become one. A guess would make it two.
    may_become_one = MAIN in paths and not any(paths[MAIN].glob("*.md"))
    places = (os.environ.get("SOUL_PATH"), os.curdir, *(() if may_become_one else _USUAL_PLACES))
    return [path for path in map(located, filter(None, places)) if _is_project_soul(path)][:1]


def _is_project_soul(path: Path) -> bool:
    def has(name: str) -> bool:
        return os.path.exists(path / name)

    return has("SEED_SPEC.md") or has("soul-engine") or (has(SEED) and has(LANGUAGE_FILE))
