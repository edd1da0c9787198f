"""What the channels have yet to deliver. A delivery is logged, so that one which two devices owed happens once."""

from contextlib import suppress

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, wait_for
from soulchain.features.chat import api
from soulchain.features.chat.agenda import Item
from soulchain.features.chat.api import Outgoing
from soulchain.features.chat.conversation import Conversation
from soulchain.features.chat.log import LogEntry, Thread
from soulchain.rpc.router import Route, route
from soulchain.sync.leases import Leases


class OutboxService:
    def __init__(self, conversation: Conversation, leases: Leases) -> None:
        self._conversation, self._agenda, self._leases = conversation, conversation.agenda, leases

    def routes(self) -> list[Route]:
        return [route(api.NextOutgoing).to(self.next), route(api.MarkDelivered).to(self.mark_delivered)]

    def next(self, channel: str) -> Job[Outgoing]:
        return wait_for(lambda: self._first(channel), self._conversation.changes)

    def mark_delivered(self, key: str) -> None:
        if not (item := self._agenda.find("deliver", key)):
            return
        with suppress(UserError):  # in a frozen soul the agenda alone must do
            if thread := self._conversation.thread_of(item):
                self._conversation.add(thread, "delivered", text=key, done=[item])
        self._agenda.change(remove=[item])

    def _first(self, channel: str) -> Outgoing | None:
        if self._leases.is_catching_up:
            return None
        ready = []
        owed = (item for item in self._agenda.items("deliver") if item.channel == channel)
        for item, thread in list(self._conversation.threads_of(owed)):
            if self._is_needless(item, thread):
                self._agenda.change(remove=[item])
            elif entry := _entry_of(item, thread):
                ready.append((entry.order, item.entry, entry))
        return Outgoing(first[1], self._conversation.shown(first[2])) if (first := min(ready, default=None)) else None

    def _is_needless(self, item: Item, thread: Thread) -> bool:
        if any(entry.text == item.entry for entry in thread.of("delivered")):
            return True
        if item.entry == item.message:
            return bool(thread.answer and not thread.answer.text)
        return bool(thread.ending)  # it outdates an approval or a failure


def _entry_of(item: Item, thread: Thread) -> LogEntry | None:
    if item.entry == item.message:
        return thread.ending
    return next((entry for entry in thread.entries if entry.id == item.entry), None)
