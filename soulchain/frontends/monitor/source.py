"""What the monitor shows, as `Soul` gives it. These calls block, so the app makes them on threads.

The soul is open only for the length of one look. So with no node the store's lock is free for other commands.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cache
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import MAIN
from soulchain.client.soul import Soul
from soulchain.features.activity.api import Activity
from soulchain.features.companion.api import Thinking
from soulchain.features.graph.api import Graph
from soulchain.features.history.api import Change
from soulchain.features.psyche.api import Psyche
from soulchain.features.status.api import Problem, Status
from soulchain.features.thoughts.api import Thoughts
from soulchain.frontends import persona, portrait
from soulchain.layout import GRAPH_PATHS, SEED
from soulchain.rpc.client import Client
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import ONLY_A_KEEPER
from soulchain_crdt.seed import Seed, read_seed

SHOWN_PATHS = (*persona.PATHS, *portrait.PATHS, *GRAPH_PATHS)
LOG_LIMITS = (200, 800, 3200)
RECONNECT_S = 0.5
ACTIVITY_GAP_S = 0.1

WITHHELD = "Hidden, because the soul may have changed and cannot be read now."

T = TypeVar("T")


@dataclass(frozen=True)
class Card:
    who: portrait.Portrait
    seed: Seed


@dataclass(frozen=True)
class SoulContents:
    """One folder now, or at the end of a day. In place of a part that cannot be read stands the reason."""

    folder: str
    seed: Card | list[str] | str
    """Where no file gives a name or axioms, and there is no seed, the lines of the files that stand for one."""
    graph: Graph | str
    day: date | None = None
    changes: list[Change] = field(default_factory=list)
    steps_back: int = 0
    days: list[date] = field(default_factory=list)
    """Those on which something changed, the latest first, as far as they were read."""

    @property
    def is_oldest(self) -> bool:
        return self.days[-1:] == [self.day]


@dataclass(frozen=True)
class InnerLife:
    """In place of a part that cannot be read stands the reason."""

    psyche: Psyche | str
    thoughts: Thoughts | str


@dataclass(frozen=True)
class Look:
    status: Status
    contents: SoulContents
    inner: InnerLife
    thinking: Thinking
    activity: Activity

    def withheld(self) -> "Look":
        """Without any of the soul's text, for when that may have been forgotten and cannot be read again."""
        status = replace(self.status, conflicts=[], problems=[], proposals=[], notices=[Problem("", WITHHELD)])
        contents = replace(self.contents, seed=WITHHELD, graph=WITHHELD, changes=[])
        return Look(status, contents, InnerLife(WITHHELD, WITHHELD), self.thinking, replace(self.activity, stimuli=[]))


def look(
    home: Home,
    folder: str = MAIN,
    steps_back: int = 0,
    contents: SoulContents | None = None,
    inner: InnerLife | None = None,
) -> Look:
    """A step back is a day on which something changed. A part that is given is not read again."""
    with Soul.open(home.name, home=home.root) as soul:
        if not (contents and inner):
            soul.use_folder(folder)
        contents = contents or (_past(soul, folder, steps_back) if steps_back else _contents(soul, folder, None))
        inner = inner or InnerLife(_or_why_not(soul.psyche), _or_why_not(soul.thoughts))
        return Look(soul.status(), contents, inner, soul.thinking(), soul.activity())


def last_written_ns(home: Home) -> int | None:
    """Tells that a command has changed the store, without taking its lock."""
    with suppress(OSError):
        return home.store.stat().st_mtime_ns
    return None


def _or_why_not(read: Callable[[], T]) -> T | str:
    try:
        return read()
    except UserError as error:
        return str(error)


def _past(soul: Soul, folder: str, steps_back: int) -> SoulContents:
    for limit in LOG_LIMITS:
        log, by_day = soul.log(limit=limit), dict[date, list[Change]]()
        for change in log:
            by_day.setdefault(change.time.astimezone().date(), []).append(change)
        if len(by_day) > steps_back or len(log) < limit:
            break
    known = sorted(by_day, reverse=True)
    if not (days := known[:steps_back]):
        return _contents(soul, folder, None)
    contents = _contents(soul, folder, datetime.combine(days[-1], time(23, 59, 59, 999_000)))
    return replace(contents, day=days[-1], changes=by_day[days[-1]], steps_back=len(days), days=known)


def _contents(soul: Soul, folder: str, at: datetime | None) -> SoulContents:
    seed: Card | list[str] | str
    read = cache(lambda path: soul.read_at(path, at))
    try:
        texts, who = persona.persona(read), portrait.portrait(read)
        if SEED in texts or who.name or who.axioms:
            seed = Card(who, read_seed(texts.get(SEED, "")))
        else:
            seed = "\n".join(texts.values()).splitlines() or persona.NONE
    except UserError as error:
        if (seed := str(error)) == ONLY_A_KEEPER:
            raise
    return SoulContents(folder, seed, _or_why_not(lambda: soul.graph(at)))


class Follower:
    """Passes on the activity of whichever node runs, and waits for the next one. It never opens the store itself."""

    def __init__(
        self, home: Home, on_activity: Callable[[Activity], object], on_running: Callable[[bool], object]
    ) -> None:
        self._home = home
        self._on_activity = on_activity
        self._on_running = on_running
        self._stopped = threading.Event()
        self._soul: Soul | None = None

    def start(self) -> None:
        threading.Thread(target=self._follow, name="events", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if soul := self._soul:
            soul.close()  # which ends the thread's wait for an event

    def _follow(self) -> None:
        while not self._stopped.is_set():
            if client := Client.connect(self._home.socket):
                with Soul(client) as self._soul, suppress(UserError):
                    if self._stopped.is_set():
                        return
                    self._relay(self._soul)
            self._stopped.wait(RECONNECT_S)

    def _relay(self, soul: Soul) -> None:
        activity = soul.activity()
        self._on_running(True)
        try:
            self._on_activity(activity)
            while not self._stopped.wait(ACTIVITY_GAP_S):
                self._on_activity(activity := soul.activity(activity.version))
        finally:
            if not self._stopped.is_set():  # or nobody is left to tell
                self._on_running(False)
