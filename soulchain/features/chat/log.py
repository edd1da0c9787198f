"""The conversation's files: one line of JSON for each entry, only ever appended (docs/internals/companion.md).

So two devices' entries merge like any two lines, and a forget takes whole entries. All that belongs to one message lies
in that message's file. A line that cannot be read is left as it is. The app reads them too, and both are held to
tests/vectors/conversation.json.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import count
from typing import Annotated, Literal

import msgspec

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.features.chat.api import Cost
from soulchain.features.chat.turn_api import Grounds
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import Replica

FILE_BYTES_ADVISED = 128 << 10  # each new entry has its whole file compared and read again
FILES_CACHED_MAX = 16

EntryRole = Literal["user", "companion", "notice", "action", "approval", "transcript", "delivered"]


class LogEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    role: EntryRole
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    order: int
    """Above that of every entry that its device had seen, whatever the clocks say."""
    device: str
    text: str = ""
    channel: str = ""
    reply_to: str = ""
    media: tuple[str, ...] = ()
    is_cut: bool = False
    cost: Cost | None = None
    grounds: Grounds | None = None
    """With each file's tag in place of its path, which might be forgotten."""
    valence: float = 0.0
    arousal: float = 0.0
    is_remembered: bool = False
    """In an answer: whether `observe` has kept the user's words, so that recall need not find them here too."""
    episode: str = ""
    """In an answer: the random name of the memory that `observe` made."""
    is_forwarded: bool = False
    failure: Literal["", "for now", "for good"] = ""
    occasion: str = ""
    """In a message of the companion's that answers none. So are the next two."""
    sources: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


@dataclass
class Thread:
    """One message of the user's or an unprompted one, and all that followed from it."""

    id: str
    path: str
    entries: list[LogEntry] = field(default_factory=list)

    def of(self, *roles: EntryRole) -> list[LogEntry]:
        return [entry for entry in self.entries if entry.role in roles]

    @property
    def question(self) -> LogEntry | None:
        """None if it was forgotten, or has yet to arrive."""
        return next(iter(self.of("user")), None)

    @property
    def answer(self) -> LogEntry | None:
        """If devices that were apart have both answered, all choose the same one: a whole one, and else the first."""
        return min(self.of("companion"), key=lambda entry: entry.is_cut, default=None)

    @property
    def ending(self) -> LogEntry | None:
        return self.answer or next((entry for entry in self.entries if entry.failure == "for good"), None)

    @property
    def replies(self) -> list[LogEntry]:
        """What is shown after the question. Once there is an answer, the failures before it are of no interest."""
        between = [each for each in self.of("notice", "action", "approval") if not (each.failure and self.answer)]
        return [*between, *filter(None, [self.answer])]

    @property
    def is_open(self) -> bool:
        return bool(self.question and not self.ending)

    @property
    def order(self) -> tuple[int, str]:
        """A message that was written offline takes its place when it is answered."""
        return (self.ending or self.entries[0]).order, self.id

    @property
    def is_forwarded(self) -> bool:
        return bool(self.question and self.question.is_forwarded)

    @property
    def occasion(self) -> str:
        return self.answer.occasion if self.answer else ""

    @property
    def words(self) -> str:
        """What the user wrote, and said in a voice note."""
        return "\n".join(entry.text for entry in (*self.of("user")[:1], *self.of("transcript")[:1]) if entry.text)


def quoted(text: str) -> str:
    """The mark is in the text itself, so that whatever reads the log sees it."""
    return "\n".join(["[Forwarded from someone else]", *(f"> {line}" for line in text.splitlines())])


class ConversationLog:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog) -> None:
        self._replica, self.files, self._catalog = replica, files, catalog
        self._cache: dict[str, tuple[Version, dict[str, Thread]]] = {}
        self._last_orders: dict[str, tuple[int, int]] = {}

    def threads_in(self, path: str) -> dict[str, Thread]:
        """Empty for a file that this device skips, or cannot read."""
        try:
            version = dict(self.files.open(path).version)
            known = self._cache.pop(path, None)
            threads = known[1] if known and known[0] == version else threads_of(path, self.files.read(path))
        except UserError:
            return {}
        self._cache[path] = version, threads
        if len(self._cache) > FILES_CACHED_MAX:
            del self._cache[next(iter(self._cache))]
        return threads

    def latest(self, limit: int) -> Job[list[Thread]]:
        """Oldest first. A file is dated no earlier than its entries, so older files need not be read."""
        found: list[Thread] = []
        listings = yield from self._catalog.listings(layout.CONVERSATIONS)
        logs = [each for each in listings if each.exists and layout.CONVERSATION_LOG.fullmatch(each.path)]
        for last_order, path, time_ms in sorted(((self._bound(*each[::2]), *each[::2]) for each in logs), reverse=True):
            if len(found) == limit and found[0].order[0] > last_order:
                break
            threads = self.threads_in(path).values()
            self._last_orders[path] = time_ms, max((thread.order[0] for thread in threads), default=0)
            found = in_order([*found, *threads])[-limit:]
            yield None
        return found

    def paths_of(self, day: date) -> Iterator[str]:
        """That day's files, up to the one that takes new messages."""
        for part in count(1):
            yield (path := layout.conversation_path(day, part))
            if len(self.files.read(path) or b"") < FILE_BYTES_ADVISED:
                return

    def obstacle_to(self, path: str) -> str:
        """Why this device cannot add to a file, if it cannot."""
        try:
            self.files.open(path)
            self.files.check_writable(path)
        except UserError as error:
            return str(error)
        return ""

    def append(self, path: str, entry: LogEntry) -> None:
        self.files.edit(path, lambda old: json_lines.appended(old, [entry]))

    def _bound(self, path: str, time_ms: int) -> int:
        """No entry in the file has a higher order. A copied or forgotten file is dated much later than its entries."""
        read_at_ms, last_order = self._last_orders.get(path, (None, 0))
        return last_order if read_at_ms == time_ms else time_ms


def in_order(threads: Iterable[Thread]) -> list[Thread]:
    """Devices that were apart may have put one message into two files. The one that has ended counts."""
    by_id = {thread.id: thread for thread in sorted(threads, key=lambda thread: (bool(thread.ending), thread.path))}
    return sorted(by_id.values(), key=lambda thread: thread.order)


def threads_of(path: str, content: bytes | None) -> dict[str, Thread]:
    threads: dict[str, Thread] = {}
    for entry in sorted(json_lines.items(content, LogEntry), key=lambda entry: (entry.order, entry.device, entry.id)):
        message = entry.reply_to or entry.id
        threads.setdefault(message, Thread(message, path)).entries.append(entry)
    return threads
