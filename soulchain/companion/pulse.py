"""The files in which projectSoul's tools look for a companion's activity. They never sync, and hold no chat."""

import json
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile

from soulchain.companion.mind.events import MindEvent, MindEventKind
from soulchain.system import renaming

PULSE, MOOD, EVENTS = ".soul-pulse", ".soul-mood", ".soul-events/current.jsonl"
EVENTS_KEPT = 100

_PULSES: dict[MindEventKind, str] = {
    "session.started": "wake:Waking up",
    "message.received": "remember:Recalling what bears on a message",
    "attention.context_built": "think:Thinking about an answer",
    "mcp.toolCalled": "research:Using a tool",
    "message.responded": "relate:Answered a message",
    "message.failed": "log:Could not answer",
    "work.summary": "write:Summarising the conversation",
    "work.learning": "grow:Learning from what was said",
    "work.personality": "reflect:Reviewing its personality",
    "work.upkeep": "dream:Tending its memories",
    "work.evaluation": "analyze:Taking its test",
    "work.thought": "think:Thinking",
    "work.task": "plan:Working on a task",
}


class PulseFiles:
    """Each method is a handler of events."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lines: deque[bytes] = deque(maxlen=EVENTS_KEPT)
        self._last_id = 0
        with suppress(OSError, ValueError, LookupError, TypeError):
            self._lines.extend((folder / EVENTS).read_bytes().splitlines())
            self._last_id = int(json.loads(self._lines[-1])["id"])  # a reader skips the ids that it has seen

    def write_pulse(self, event: MindEvent) -> None:
        if pulse := _PULSES.get(event.kind):
            self._replace(PULSE, pulse.encode())

    def write_mood(self, event: MindEvent) -> None:
        if event.mood:
            since = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            self._replace(MOOD, json.dumps(_mood_of(event) | {"trigger": "conversation", "since": since}).encode())

    def write_event(self, event: MindEvent) -> None:
        self._last_id += 1
        row = {"id": self._last_id, "type": event.kind, "ts": time.time_ns() // 1_000_000, "source": "soulchain"}
        details = {"channel": event.channel, "mood": _mood_of(event)}
        self._lines.append(json.dumps(row | {key: value for key, value in details.items() if value}).encode())
        (self._folder / EVENTS).parent.mkdir(exist_ok=True)
        self._replace(EVENTS, b"\n".join([*self._lines, b""]))

    def _replace(self, name: str, content: bytes) -> None:
        """A reader never sees half a file. The staged one has a name that does not sync."""
        path = self._folder / name
        with NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", suffix=".tmp", delete=False) as staged:
            staged.write(content)
        try:
            renaming.replace(Path(staged.name), path)
        finally:
            Path(staged.name).unlink(missing_ok=True)


def _mood_of(event: MindEvent) -> dict[str, object]:
    return {"valence": mood.valence, "energy": mood.energy, "label": mood.label} if (mood := event.mood) else {}
