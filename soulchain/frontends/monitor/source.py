"""What the monitor shows, as `Soul` gives it. These calls block, so the app makes them on threads.

The soul is open only for the length of one look. So with no node the store's lock is free for other commands.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.soul_paths import MAIN
from soulchain.client.soul import Soul
from soulchain.features.graph.api import Graph
from soulchain.features.history.api import Change
from soulchain.features.status.api import Status
from soulchain.frontends import persona
from soulchain.layout import GRAPH_PATHS, SEED
from soulchain.rpc.client import Client
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import ONLY_A_KEEPER
from soulchain_crdt.seed import Seed, read_seed

SHOWN_PATHS = (*persona.PATHS, *GRAPH_PATHS)
LOG_LIMITS = (200, 800, 3200)
RECONNECT_S = 0.5


@dataclass(frozen=True)
class SoulContents:
    """One folder now, or at the end of a day. In place of a part that cannot be read stands the reason."""

    folder: str
    seed: Seed | list[str] | str
    """In a folder with no seed, the lines of the files that stand for one."""
    graph: Graph | str
    day: date | None = None
    changes: list[Change] = field(default_factory=list)
    steps_back: int = 0
    is_oldest: bool = False


@dataclass(frozen=True)
class Look:
    status: Status
    contents: SoulContents


def look(home: Home, folder: str = MAIN, steps_back: int = 0, known: SoulContents | None = None) -> Look:
    """A step back is a day on which something changed. With `known` contents, only the status is read."""
    with Soul.open(home.name, home=home.root) as soul:
        if known:
            return Look(soul.status(), known)
        soul.use_folder(folder)
        return Look(soul.status(), _past(soul, folder, steps_back) if steps_back else _contents(soul, folder, None))


def _past(soul: Soul, folder: str, steps_back: int) -> SoulContents:
    for limit in LOG_LIMITS:
        log, by_day = soul.log(limit=limit), dict[date, list[Change]]()
        for change in log:
            by_day.setdefault(change.time.astimezone().date(), []).append(change)
        if len(by_day) > steps_back or len(log) < limit:
            break
    if not (days := sorted(by_day, reverse=True)[:steps_back]):
        return _contents(soul, folder, None)
    contents = _contents(soul, folder, datetime.combine(days[-1], time(23, 59, 59, 999_000)))
    is_oldest = len(days) == len(by_day)
    return replace(contents, day=days[-1], changes=by_day[days[-1]], steps_back=len(days), is_oldest=is_oldest)


def _contents(soul: Soul, folder: str, at: datetime | None) -> SoulContents:
    seed: Seed | list[str] | str
    graph: Graph | str
    try:
        texts = persona.persona(lambda path: soul.read_at(path, at))
        seed = read_seed(texts[SEED]) if SEED in texts else "\n".join(texts.values()).splitlines() or persona.NONE
    except UserError as error:
        if (seed := str(error)) == ONLY_A_KEEPER:
            raise
    try:
        graph = soul.graph(at)
    except UserError as error:
        graph = str(error)
    return SoulContents(folder, seed, graph)


class Follower:
    """Passes on the events of whichever node runs, and waits for the next one. It never opens the store itself."""

    def __init__(self, home: Home, on_event: Callable[[Event], object], on_running: Callable[[bool], object]) -> None:
        self._home = home
        self._on_event = on_event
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
        events = soul.events()
        self._on_running(True)
        try:
            for event in events:
                self._on_event(event)
        finally:
            self._on_running(False)
