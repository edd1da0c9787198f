"""The monitor's screen, keys and timing. One look is under way at a time, so a storm of events cannot load the node."""

import asyncio
import time
from collections import deque
from datetime import datetime
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Footer, Static

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.soul_paths import MAIN, inner_of
from soulchain.frontends.monitor import panels
from soulchain.frontends.monitor.source import SHOWN_PATHS, Follower, Look, look
from soulchain.sync.home import Home

TICK_S = 0.1
STATUS_EVERY_S = 2.0
STATUS_GAP_S = 0.5
CONTENTS_EVERY_S = 15.0  # for the changes that raise no event


class Panel(VerticalScroll):
    def __init__(self, name: str) -> None:
        self.body = Static(markup=False)
        super().__init__(self.body, id=name)
        self.border_title = name.capitalize()


class Monitor(App[None]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #banner { padding: 0 1; background: $panel; }
    #banner.replay { background: $warning-muted; }
    #left { width: 4fr; }
    #right { width: 5fr; }
    Panel { height: 1fr; padding: 0 1; border: round $panel-lighten-2; border-title-color: $text; scrollbar-size: 1 1; }
    Panel:focus { border: round $accent; }
    #devices, #conflicts { height: auto; max-height: 33%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(1)", "Earlier day", priority=True),
        Binding("right", "step(-1)", "Later day", priority=True),
        Binding("escape", "now", "Now"),
        Binding("f", "next_folder", "Next folder"),
        Binding("tab", "focus_next", "Next panel", priority=True),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self, home: Home, first: Look) -> None:
        super().__init__()
        self._home = home
        self._look = first
        self._folder = first.contents.folder
        self._panels = {name: Panel(name) for name in ("soul", "graph", "devices", "conflicts", "events")}
        self._banner = Static(id="banner", markup=False)
        self._events: deque[tuple[datetime, Event]] = deque(maxlen=panels.LINES_MAX)
        self._node_runs = False
        self._steps_back = 0
        self._failure = ""
        self._has_news = self._needs_contents = False
        self._status_read_s = self._contents_read_s = time.monotonic()

    def compose(self) -> ComposeResult:
        yield self._banner
        yield Horizontal(
            Vertical(self._panels["soul"], self._panels["graph"], id="left"),
            Vertical(self._panels["devices"], self._panels["conflicts"], self._panels["events"], id="right"),
        )
        yield Footer()

    def on_mount(self) -> None:
        self._show()
        self.run_worker(self._keep_looking())

    def action_step(self, days: int) -> None:
        shown = self._look.contents
        furthest = shown.steps_back if shown.is_oldest else self._steps_back + 1
        steps_back = min(self._steps_back, furthest) + days  # keys may have run ahead of what history holds
        self._steps_back = max(0, min(steps_back, furthest))
        self._needs_contents = True

    def action_now(self) -> None:
        self.action_step(-self._steps_back)

    def action_next_folder(self) -> None:
        names = [each.name for each in self._look.status.folders]
        self._folder = names[(names.index(self._folder) + 1) % len(names)] if self._folder in names else MAIN
        self.action_now()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_folder" or self._has_other_folders()

    def _has_other_folders(self) -> bool:
        return self._folder != MAIN or len(self._look.status.folders) > 1

    def _take_event(self, event: Event) -> None:
        self._events.appendleft((datetime.now(), event))
        self._has_news = True
        self._needs_contents |= inner_of(event.path) in SHOWN_PATHS and not self._steps_back

    def _take_running(self, is_running: bool) -> None:
        self._node_runs, self._failure = is_running, ""
        self._needs_contents |= is_running  # one that has stopped may be restarting, so its lock is left alone
        self._show()

    async def _keep_looking(self) -> None:
        loop = asyncio.get_running_loop()
        follower = Follower(
            self._home,
            lambda event: loop.call_soon_threadsafe(self._take_event, event),
            lambda is_running: loop.call_soon_threadsafe(self._take_running, is_running),
        )
        follower.start()
        try:
            while True:
                await asyncio.sleep(TICK_S)
                if self._is_due():
                    await self._look_again()
                    self._show()
        finally:
            follower.stop()

    def _is_due(self) -> bool:
        now_s = time.monotonic()
        if self._node_runs and not self._steps_back and now_s > self._contents_read_s + CONTENTS_EVERY_S:
            self._needs_contents = True
        gap_s = STATUS_GAP_S if self._has_news else STATUS_EVERY_S
        return self._needs_contents or (self._node_runs and now_s > self._status_read_s + gap_s)

    async def _look_again(self) -> None:
        steps_back, known = self._steps_back, None if self._needs_contents else self._look.contents
        self._has_news = self._needs_contents = False
        node_ran = self._node_runs
        try:
            self._look, self._failure = await asyncio.to_thread(look, self._home, self._folder, steps_back, known), ""
        except UserError as error:
            self._failure = str(error) if node_ran == self._node_runs else ""
        self._status_read_s = time.monotonic()
        if known is None:
            self._contents_read_s = self._status_read_s

    def _show(self) -> None:
        status, contents = self._look.status, self._look.contents
        if contents.day:
            title, happenings = f"Changes on {contents.day}", panels.changes(contents.changes)
        else:
            title, happenings = "Events", panels.feed(self._events, status)
        pages = {
            "soul": panels.page(panels.card(contents.seed)),
            "graph": panels.page(panels.graph(contents.graph), "The graph is empty."),
            "devices": panels.page(panels.devices(status, is_running=self._node_runs)),
            "conflicts": panels.page(panels.conflicts(status), "None."),
            "events": panels.page(happenings, "Nothing has happened since the monitor opened."),
        }
        for name, page in pages.items():
            self._panels[name].body.update(page)
        self._panels["events"].border_title = title
        for name in ("soul", "graph"):
            self._panels[name].border_subtitle = contents.folder if self._has_other_folders() else None
        self._banner.set_class(contents.day is not None, "replay")
        self._banner.update(self._headline())

    def _headline(self) -> Text:
        status, day = self._look.status, self._look.contents.day
        files = sum(each.files for each in status.folders)
        if self._failure:
            state = panels.hinted(self._failure, status), panels.BAD
        elif day:
            state = f"◀ Replay: the end of {day:%A, %d %B %Y}", "bold"
        elif self._node_runs:
            state = f"● Live, {files:,} files", panels.GOOD
        else:
            state = panels.hinted('○ No node is running. Run "soulchain start".', status), panels.BUSY
        return panels.line((status.soul, "bold"), f" on {status.device}  ", state)
