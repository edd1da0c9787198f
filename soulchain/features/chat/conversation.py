"""The conversation as its three services share it. An entry and its change to the agenda are stored together."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from msgspec.structs import replace

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.signals import Signal
from soulchain.base.soul_paths import MAIN
from soulchain.base.times import time_of
from soulchain.features.chat.agenda import AGENDA, Agenda, Duty, Item
from soulchain.features.chat.api import ChatMessage, Role
from soulchain.features.chat.drafts import Drafts
from soulchain.features.chat.log import ConversationLog, EntryRole, LogEntry, Thread
from soulchain.features.chat.owner import Whereabouts
from soulchain.features.companion.api import MODELS
from soulchain.features.memory.api import Observe
from soulchain.rpc.request import Requester
from soulchain.sync.broadcasts import Broadcasts
from soulchain.sync.forgetting.rules import FORGETS
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.settings import SETTINGS

ID_BYTES = 8
OBSERVED_LETTERS_MAX = 20_000

_SHOWN_AS: dict[EntryRole, Role] = {"user": "user", "companion": "companion", "approval": "approval"}


class Conversation:
    def __init__(
        self,
        replica: Replica,
        log: ConversationLog,
        leases: Leases,
        broadcasts: Broadcasts,
        changes: Signal[list[bytes]],
        ask: Requester,
    ) -> None:
        self.replica, self.log, self.agenda = replica, log, Agenda(replica)
        self.owner = Whereabouts(replica)
        self.changes = Signal[None](replica.world)
        """Whatever a request here may be waiting for."""
        self.drafts = Drafts(broadcasts, lambda: self.changes.send(None))
        self.device = broadcasts.sender.device
        self._ask, self._roster = ask, Roster(replica)
        self._watched = {replica.keys.tag(path) for path in (AGENDA, FORGETS, MODELS, SETTINGS)}
        leases.changes.connect(self.changes.send)
        changes.connect(self._follow)

    def watch(self, path: str) -> None:
        self._watched.add(self.replica.keys.tag(path))

    def thread_of(self, item: Item) -> Thread | None:
        return self._threads_in(item.path).get(item.message)

    def threads_of(self, items: Iterable[Item]) -> Iterator[tuple[Item, Thread]]:
        """Each file is opened once."""
        threads_in = cache(self._threads_in)
        return ((item, thread) for item in items if (thread := threads_in(item.path).get(item.message)))

    def waiting(self) -> Iterator[Thread]:
        """The messages that are still to be answered, oldest first."""
        return (thread for _, thread in self.threads_of(self.agenda.items("answer")) if thread.is_open)

    def find_waiting(self, message: str) -> Thread | None:
        thread = self.thread_of(item) if (item := self.agenda.find("answer", message)) else None
        return thread if thread and thread.is_open else None

    def open_approvals(self) -> Iterator[tuple[Item, LogEntry]]:
        for item in self.agenda.items("approve"):
            if item.is_approved is None and (thread := self.find_waiting(item.message)):
                yield from ((item, entry) for entry in thread.of("approval") if entry.id == item.entry)

    def clear_deleted(self) -> None:
        """Remove the rows of deleted messages. Only a row's author can tell those from ones that have yet to arrive."""
        own = [
            item for item in self.agenda.items("answer") + self.agenda.items("deliver") if item.device == self.device
        ]
        found = {item for item, thread in self.threads_of(own) if thread.question or thread.ending}
        gone = (item for item in own if item not in found and item.entry == item.message)
        self.agenda.change(remove=[item for item in gone if not self.log.obstacle_to(item.path)])

    def new_entry(self, role: EntryRole, **fields: Any) -> LogEntry:
        world = self.replica.world
        time = time_of(world.clock_ms()).astimezone().replace(microsecond=0)
        entry = LogEntry(world.entropy(ID_BYTES).hex(), role, time, self.agenda.next_order(), self.device)
        return replace(entry, **fields)

    @contextmanager
    def storing(self, path: str, entry: LogEntry, *duties: Duty, done: Iterable[Item] = ()) -> Iterator[None]:
        """What is written inside is part of the same change."""
        message = entry.reply_to or entry.id
        add = [
            Item(duty, entry.id, message, path, entry.order, self.device, entry.channel)
            for duty in duties
            if entry.channel or duty != "deliver"
        ]
        with self.replica.database.transaction(), self.replica.after(entry.order - 1):
            yield
            self.log.append(path, entry)
            self.agenda.change(add, done)

    def add(self, thread: Thread, role: EntryRole, *duties: Duty, done: Iterable[Item] = (), **fields: Any) -> LogEntry:
        channel = thread.question.channel if thread.question else ""
        entry = self.new_entry(role, reply_to=thread.id, channel=channel, **fields)
        with self.storing(thread.path, entry, *duties, done=done):
            return entry

    def end(self, thread: Thread, role: EntryRole, **fields: Any) -> None:
        items = (*self.agenda.items("answer"), *self.agenda.items("approve"))
        self.add(thread, role, done=[item for item in items if item.message == thread.id], **fields)

    def answer(self, thread: Thread, is_due: Callable[[], object], **fields: Any) -> Job[None]:
        """Only the user's words are observed, so that nothing that a model said is ever learned."""
        felt: dict[str, object] = {}
        with suppress(UserError):  # such as a memory folder that is ignored; the words are in the log either way
            if not thread.is_forwarded and (words := thread.words[:OBSERVED_LETTERS_MAX].strip()):
                seen = yield from self._ask(Observe(MAIN, words, "", None, None, thread.id))
                felt = {"valence": round(seen.valence, 2), "arousal": round(seen.arousal, 2)}
                felt["is_remembered"] = bool(seen.path or seen.repeats) and len(thread.words) <= OBSERVED_LETTERS_MAX
                felt["episode"] = layout.memory_name_of(seen.path or "")
        if is_due():
            self.end(thread, "companion", **fields, **felt)

    def shown(self, entry: LogEntry, text: str | None = None) -> ChatMessage:
        role, device = _SHOWN_AS.get(entry.role, "notice"), self._roster.name_of(entry.device)
        return ChatMessage(
            entry.id, role, entry.text if text is None else text, entry.time, device,
            entry.channel, entry.reply_to, list(entry.media), entry.is_cut, entry.cost, entry.occasion,
        )  # fmt: skip

    def _threads_in(self, path: str) -> dict[str, Thread]:
        if not layout.CONVERSATION_LOG.fullmatch(path):
            return {}
        self.watch(path)
        return self.log.threads_in(path)

    def _follow(self, tags: list[bytes]) -> None:
        if self.replica.keys.tag(FORGETS) in tags:
            self.drafts.clear()
        if not self._watched.isdisjoint(tags):
            self.changes.send(None)
