"""The node's latest events, for other processes to poll. The node never waits for a reader, so none can harm it."""

from collections import deque

from soulchain.base.events import Event
from soulchain.sync.core import SyncCore

EVENTS_KEPT_MAX = 4096


class EventBuffer:
    def __init__(self, core: SyncCore) -> None:
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT_MAX)
        self.total = 0
        core.subscribers.append(self._add)

    def after(self, seen: int) -> list[Event]:
        """What a reader lacks that had read up to a `total` of `seen`."""
        lacking = self.total - seen
        events = list(self._events)[-lacking:] if lacking > 0 else []
        if missed := max(lacking - len(events), 0):
            events.insert(0, Event("notice", detail=f"Events came faster than they were read. Missed: {missed}."))
        return events

    def _add(self, event: Event) -> None:
        self._events.append(event)
        self.total += 1
