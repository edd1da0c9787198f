"""What the companion tells of itself. The names are those that projectSoul's tools know, and none holds any text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from soulchain.features.psyche.api import Mood

MindEventKind = Literal[
    "session.started", "message.received", "attention.context_built", "mcp.toolCalled",
    "message.responded", "message.failed", "mood.changed", "correction.applied", "performance.detected",
]  # fmt: skip


@dataclass(frozen=True)
class MindEvent:
    kind: MindEventKind
    channel: str = ""
    mood: Mood | None = None


Publish = Callable[[MindEvent], None]
"""It never fails, and never waits."""
