"""What must stay on its device in each kind of folder, by that folder's own project and not by soulchain's rules."""

import subprocess
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

SECRETS = (
    ".env",
    "prod.env",
    "credentials.json",
    "config/token.json",
    "client_secret_1234.json",
    ".git-credentials",
    ".secrets/api-key",
    "secrets.yaml",
)


@dataclass(frozen=True)
class Layout:
    secrets: Collection[str]
    """Paths at which to plant made-up secrets."""
    scripts: Collection[str]
    """Paths at which to plant made-up programs."""
    program_of: Callable[[Path], Collection[str]]
    """The files of its program that a folder has already."""


def _tracked(clone: Path) -> list[str]:
    """projectSoul tracks only its program, and the placeholders of the soul's folders."""
    listed = subprocess.run(["git", "-C", clone, "ls-files", "-z"], capture_output=True, text=True, check=True).stdout
    return [path for path in listed.split("\0") if path and not path.endswith(".gitkeep")]


def _run_by_openclaw(workspace: Path) -> list[str]:
    patterns = "BOOT.md", "BOOTSTRAP.md", "HEARTBEAT.md", "hooks/**/*", "skills/**/*"
    found = (path for pattern in patterns for path in workspace.glob(pattern) if path.is_file())
    return [path.relative_to(workspace).as_posix() for path in found]


PROJECT_SOUL = Layout((*SECRETS, ".mcp.json", "soul-engine/.env"), ("soul-engine/src/local.js",), _tracked)
OPENCLAW = Layout(
    SECRETS,
    (
        "hooks/mail/handler.ts",
        "skills/tides/run.sh",
        ".agents/skills/sort/run.sh",
        ".openclaw/extensions/bell/index.js",
    ),
    _run_by_openclaw,
)


def layout_of(folder: Path) -> Layout | None:
    if (folder / "soul-engine").is_dir():
        return PROJECT_SOUL if (folder / ".git").exists() else None
    return OPENCLAW if (folder / "AGENTS.md").is_file() and (folder / "SOUL.md").is_file() else None
