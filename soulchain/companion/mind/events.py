"""What the companion tells of itself. Where projectSoul's tools know a name, it is that. None holds any text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from soulchain.features.psyche.api import Mood

MindEventKind = Literal[
    "session.started", "message.received", "attention.context_built", "mcp.toolCalled",
    "message.responded", "message.failed", "mood.changed", "correction.applied", "performance.detected",
    "memory.recalled", "work.summary", "work.learning", "work.personality", "work.upkeep", "work.evaluation",
    "work.thought", "work.task",
]  # fmt: skip


@dataclass(frozen=True)
class MindEvent:
    kind: MindEventKind
    channel: str = ""
    mood: Mood | None = None


Publish = Callable[[MindEvent], None]
"""It never fails, and never waits."""
