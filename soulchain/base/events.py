"""What a node tells its user. An event may name a file or a device, and never holds content or keys."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

EventKind = Literal[
    "saved", "deleted", "received", "removed", "conflict", "connected", "disconnected", "synced", "stored",
    "problem", "notice", "companion",
]  # fmt: skip


@dataclass(frozen=True)
class Event:
    kind: EventKind
    path: str = ""
    device: str = ""
    detail: str = ""


Emit = Callable[[Event], None]
