"""The events that one subscriber has yet to read. The node never waits for a subscriber, so none can harm it."""

from collections import deque

from soulchain.base.events import Event

EVENTS_KEPT_MAX = 4096


class EventBuffer:
    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT_MAX)
        self._added = 0

    def add(self, event: Event) -> None:
        self._events.append(event)
        self._added += 1

    def take(self) -> list[Event]:
        events = list(self._events)
        if missed := self._added - len(events):
            events.insert(0, Event("notice", detail=f"Events came faster than they were read. Missed: {missed}."))
        self._events.clear()
        self._added = 0
        return events
