"""What connecting one agent takes, and how that agent starts soulchain."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL
from soulchain.features.connect.edits import Edit
from soulchain.sync.home import Home

# The server may start a node, and a user who has turned discovery off in the shell must not find that on the DHT.
_INHERITED = ("SOULCHAIN_DISCOVERY", "SOULCHAIN_KEYSTORE", "SOULCHAIN_WATCH")


@dataclass(frozen=True)
class AgentFolder:
    """`name` follows from `origin`, so two devices that have never met choose the same."""

    name: str
    origin: str
    path: Path
    replaces: str = ""
    """The folder whose place it takes on this device: this directory under another name, or this name elsewhere."""


@dataclass
class Setup:
    edits: list[Edit] = field(default_factory=list)
    folders: list[AgentFolder] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Launcher:
    """Commands are lists, which no shell reads, and depend on neither PATH nor the working directory."""

    home: Home

    @property
    def label(self) -> str:
        """The name of the server or the plugin in an agent's settings."""
        return "soulchain" if self.home.name == DEFAULT_SOUL else f"soulchain-{self.home.name}"

    def server(self, *options: str) -> dict[str, Any]:
        environment = {key: os.environ[key] for key in _INHERITED if os.environ.get(key)}
        environment["SOULCHAIN_HOME"] = _literal(str(self.home.root))
        return _command("mcp", "--soul", self.home.name, *options) | {"env": environment}

    def hook(self, agent: str) -> dict[str, Any]:
        return _command(*self.hook_mark(agent), "--home", _literal(str(self.home.root)))

    def hook_mark(self, agent: str) -> list[str]:
        return ["hook", agent, "--soul", self.home.name]


def _command(*arguments: str) -> dict[str, Any]:
    # With -P, a project that has a folder called soulchain is not mistaken for the package.
    return {"command": _literal(sys.executable), "args": ["-P", "-m", "soulchain", *arguments]}


def _literal(path: str) -> str:
    if "${" in path:
        raise UserError(f'Agents would read the "${{" in {path} as a variable. Move that to another path.')
    return path
