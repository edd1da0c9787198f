"""The agents that can be connected, with a module for each. A module only looks: it says what to change."""

from collections.abc import Sequence
from typing import Protocol

from soulchain.features.connect.agents import claude_code, claude_desktop, openclaw, projectsoul
from soulchain.features.connect.setup import Launcher, Setup
from soulchain.features.folders.api import SoulFolder


class KnownAgent(Protocol):
    TITLE: str
    HAS_HOOKS: bool

    def is_present(self, folders: Sequence[SoulFolder]) -> bool: ...

    def setup(self, launcher: Launcher, folders: Sequence[SoulFolder]) -> Setup: ...


AGENTS: dict[str, KnownAgent] = {
    "claude-code": claude_code,
    "openclaw": openclaw,
    "claude-desktop": claude_desktop,
    "projectsoul": projectsoul,
}
