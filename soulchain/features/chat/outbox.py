"""What the channels have yet to deliver. A delivery is logged, so that one which two devices owed happens once.

A message that nobody has asked for just now may wait long, so the quiet hours are looked at again as it leaves.
"""

from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, finish, wait_for
from soulchain.base.times import time_of
from soulchain.features.channels.api import ListChannels
from soulchain.features.chat import api
from soulchain.features.chat.agenda import Item
from soulchain.features.chat.api import REMINDER, REPORT, Cost, Outgoing, Presence
from soulchain.features.chat.conversation import ID_BYTES, Conversation
from soulchain.features.chat.log import LogEntry, Thread
from soulchain.features.companion.api import Announce, GetReach
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.leases import Leases

LATE = timedelta(minutes=5)


class OutboxService:
    def __init__(self, conversation: Conversation, leases: Leases, ask: Requester) -> None:
        self._conversation, self._agenda, self._owner = conversation, conversation.agenda, conversation.owner
        self._leases, self._ask = leases, ask

    def routes(self) -> list[Route]:
        return [
            route(api.NextOutgoing).to(self.next),
            route(api.MarkDelivered).to(self.mark_delivered),
            route(api.Tell).to(self.tell),
            route(api.Withdraw).to(self.withdraw),
            route(api.GetPresence).to(self.presence),
        ]

    def tell(
        self, key: str, day: date, occasion: str, text: str, sources: list[str], reasons: list[str], cost: Cost | None
    ) -> None:
        conversation = self._conversation
        name, paths = conversation.replica.keys.tag(f"/told/{key}")[:ID_BYTES].hex(), [*conversation.log.paths_of(day)]
        if any(name in conversation.log.threads_in(path) for path in paths):
            return
        conversation.clear_deleted()
        entry = conversation.new_entry("companion", id=name, text=text, channel=self._owners_channel(), cost=cost)
        entry = replace(entry, occasion=occasion, sources=tuple(sources), reasons=tuple(reasons))
        with conversation.storing(paths[-1], entry, "deliver"):
            pass
        finish(self._ask(Announce("message.volunteered")))

    def withdraw(self) -> None:
        self._agenda.change(remove=self._waiting_impulses())

    def presence(self) -> Presence:
        waiting = self._waiting_impulses()
        is_backed_up = bool(waiting) and any(item.channel == self._owners_channel() for item in waiting)
        return Presence(self._owner.hours, is_backed_up, self._owner.late_delivery)

    def next(self, channel: str) -> Job[Outgoing]:
        return wait_for(lambda: self._first(channel), self._conversation.changes)

    def mark_delivered(self, key: str) -> None:
        if not (item := self._agenda.find("deliver", key)):
            return
        with suppress(UserError):  # in a frozen soul the agenda alone must do
            if thread := self._conversation.thread_of(item):
                self._conversation.add(thread, "delivered", text=key, done=[item])
                if _is_impulse(thread) and self._now() - thread.entries[0].time > LATE:
                    self._owner.note_late_delivery()
        self._agenda.change(remove=[item])

    def _first(self, channel: str) -> Outgoing | None:
        if self._leases.is_catching_up:
            return None
        ready = []
        owed = (item for item in self._agenda.items("deliver") if item.channel == channel)
        for item, thread in list(self._conversation.threads_of(owed)):
            if self._is_needless(item, thread):
                self._agenda.change(remove=[item])
            elif (entry := _entry_of(item, thread)) and not self._must_wait(entry):
                ready.append((entry.order, item.entry, entry))
        return Outgoing(first[1], self._conversation.shown(first[2])) if (first := min(ready, default=None)) else None

    def _is_needless(self, item: Item, thread: Thread) -> bool:
        if any(entry.text == item.entry for entry in thread.of("delivered")):
            return True
        if item.entry == item.message:
            return bool(thread.answer and not thread.answer.text)
        return bool(thread.ending)  # it outdates an approval or a failure

    def _must_wait(self, entry: LogEntry) -> bool:
        """Of devices that are apart, only those on its author's side send it."""
        if entry.occasion in ("", REMINDER):
            return False
        now = self._now()
        return self._owner.hours.is_quiet(now) or entry.device in finish(self._ask(GetReach())).absent

    def _waiting_impulses(self) -> list[Item]:
        owed = self._conversation.threads_of(self._agenda.items("deliver"))
        return [item for item, thread in owed if _is_impulse(thread)]

    def _owners_channel(self) -> str:
        paired = [each.name for each in finish(self._ask(ListChannels())) if each.owner]
        return self._owner.channel if self._owner.channel in paired else next(iter(paired), "")

    def _now(self) -> datetime:
        return time_of(self._conversation.replica.world.clock_ms())


def _is_impulse(thread: Thread) -> bool:
    return thread.occasion not in ("", REMINDER, REPORT)


def _entry_of(item: Item, thread: Thread) -> LogEntry | None:
    if item.entry == item.message:
        return thread.ending
    return next((entry for entry in thread.entries if entry.id == item.entry), None)
