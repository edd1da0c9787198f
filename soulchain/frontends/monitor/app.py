"""The monitor's views, keys and timing. One look is under way at a time, so a storm of events cannot load the node."""

import asyncio
import time
from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import ContentSwitcher, Footer, Static

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.base.soul_paths import MAIN, inner_of
from soulchain.features.activity.api import Activity
from soulchain.frontends.monitor import inner, panels
from soulchain.frontends.monitor.brain import Brain
from soulchain.frontends.monitor.source import SHOWN_PATHS, Follower, Look, last_written_ns, look
from soulchain.sync.home import Home

TICK_S = 0.1
STATUS_EVERY_S = 2.0
STATUS_GAP_S = 0.5
INNER_GAP_S = 2.0
CONTENTS_EVERY_S = 15.0  # for the changes that raise no event, and for a forget, which changes past days too

VIEWS = {"brain": "b", "whisper": "w", "replay": "r", "card": "c", "chain": "n", "impulse": "i", "graph": "g"}
"""With the letter of each. Its number is its place here."""

_INNER_VIEWS = ("whisper", "card", "impulse")
_FOLDER_PANELS = ("soul", "entities", "past-soul", "past-entities")


class Panel(VerticalScroll):
    def __init__(self, name: str, title: str = "") -> None:
        self.body = Static(markup=False)
        super().__init__(self.body, id=name)
        self.border_title = title or name.capitalize()


class Monitor(App[None]):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = """
    #banner, #tabs, #days { padding: 0 1; background: $panel; }
    #tabs { link-style: none; }
    #banner.replay { background: $warning-muted; }
    #days { background: $background; text-align: center; }
    ContentSwitcher { height: 1fr; }
    Panel, Brain {
        width: 1fr; height: 1fr; border: round $panel-lighten-2; border-title-color: $text; scrollbar-size: 1 1;
    }
    Panel { padding: 0 1; }
    Panel:focus { border: round $accent; }
    Brain { width: 3fr; }
    #events { width: 2fr; }
    #character, #drives { width: 39; }
    #devices, #keeping { height: auto; max-height: 33%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(f"{number},{letter},{letter.upper()}", f"view('{name}')", show=False)
            for number, (name, letter) in enumerate(VIEWS.items(), 1)
        ),
        Binding("left", "step(1)", "Earlier day", priority=True),
        Binding("right", "step(-1)", "Later day", priority=True),
        Binding("escape", "now", "Now"),
        Binding("f", "next_folder", "Folder"),
        Binding("tab", "focus_next", "Panel", priority=True),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self, home: Home, first: Look) -> None:
        super().__init__()
        self._home = home
        self._look, self._activity = first, first.activity
        self._folder = first.contents.folder
        self._view = self._live_view = "brain"
        self._node_runs = False
        self._steps_back = 0
        self._failure = ""
        self._has_news = self._needs_contents = self._is_inner_stale = False
        self._status_read_s = self._contents_read_s = self._inner_read_s = time.monotonic()
        self._written_ns = None if first.status.is_running else last_written_ns(home)
        """Of the store, when the contents were read from it. None if a node gave them, which writes without a sign."""

    def compose(self) -> ComposeResult:
        yield Static(id="banner", markup=False)
        yield Static(id="tabs", markup=False)
        with ContentSwitcher(initial=self._view):
            yield Horizontal(Brain(self._activity), Panel("events"), id="brain")
            yield Vertical(Panel("monologue", "Whisper"), id="whisper")
            past = Vertical(Panel("past-soul", "Soul"), Panel("past-entities", "Graph"))
            yield Vertical(Static(id="days", markup=False), Horizontal(past, Panel("changes")), id="replay")
            yield Horizontal(Panel("soul"), Panel("character"), id="card")
            yield Vertical(Panel("devices"), Panel("keeping", "Folders and models"), Panel("conflicts"), id="chain")
            yield Horizontal(Panel("thoughts"), Panel("drives"), id="impulse")
            yield Vertical(Panel("entities", "Graph"), id="graph")
        yield Footer()

    def on_mount(self) -> None:
        self._open(self._view)
        self.run_worker(self._keep_looking())

    def action_view(self, name: str) -> None:
        if name != "replay":
            self._live_view = name
            self._go_back(0)
        elif not self._steps_back:
            self._go_back(1)

    def action_step(self, days: int) -> None:
        shown = self._look.contents
        furthest = shown.steps_back if shown.is_oldest else self._steps_back + 1
        steps_back = min(self._steps_back, furthest) + days  # keys may have run ahead of what history holds
        self._go_back(max(0, min(steps_back, furthest)))

    def action_now(self) -> None:
        self._go_back(0)

    def action_next_folder(self) -> None:
        names = [each.name for each in self._look.status.folders]
        self._folder = names[(names.index(self._folder) + 1) % len(names)] if self._folder in names else MAIN
        self._needs_contents = True
        self._go_back(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_folder" or self._has_other_folders()

    def _has_other_folders(self) -> bool:
        return self._folder != MAIN or len(self._look.status.folders) > 1

    def _go_back(self, steps_back: int) -> None:
        self._needs_contents |= steps_back != self._steps_back
        self._steps_back = steps_back
        if (view := "replay" if steps_back else self._live_view) != self._view:
            self._open(view)

    def _open(self, view: str) -> None:
        self._view = self.query_one(ContentSwitcher).current = view
        self.query_one(f"#{view}").query(Panel).first().focus()
        self._show()

    def _take_activity(self, activity: Activity) -> None:
        if activity.version != self._activity.version:
            paths = {inner_of(each.path) for each in activity.stimuli if each.number > self._activity.version}
            self._needs_contents |= not paths.isdisjoint(SHOWN_PATHS) and not self._steps_back
            self._has_news = self._is_inner_stale = True
        self._activity = activity
        self._show()

    def _take_running(self, is_running: bool) -> None:
        self._node_runs, self._failure = is_running, ""
        self._needs_contents |= is_running  # one that has stopped may be restarting, so its lock is left alone
        self._is_inner_stale |= is_running
        self._show()

    async def _keep_looking(self) -> None:
        loop = asyncio.get_running_loop()
        follower = Follower(
            self._home,
            lambda activity: loop.call_soon_threadsafe(self._take_activity, activity),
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
        if now_s > self._contents_read_s + CONTENTS_EVERY_S and (self._node_runs or self._is_outdated):
            self._needs_contents = self._is_inner_stale = True
        gap_s = STATUS_GAP_S if self._has_news else STATUS_EVERY_S
        return self._needs_contents or (self._node_runs and (now_s > self._status_read_s + gap_s or self._needs_inner))

    @property
    def _is_outdated(self) -> bool:
        """With no node to tell of it, a command may have changed the soul, or forgotten what shows here."""
        return not self._node_runs and last_written_ns(self._home) != self._written_ns

    @property
    def _needs_inner(self) -> bool:
        """It is much work for the node, so it is read only while it shows."""
        is_time = time.monotonic() > self._inner_read_s + INNER_GAP_S
        return self._is_inner_stale and self._view in _INNER_VIEWS and is_time

    async def _look_again(self) -> None:
        contents, is_outdated = None if self._needs_contents else self._look.contents, self._is_outdated
        needs_inner = is_outdated or self._needs_inner or self._folder != self._look.contents.folder
        life = None if needs_inner else self._look.inner
        self._has_news = self._needs_contents = False
        self._is_inner_stale &= life is not None
        node_ran = self._node_runs
        try:
            self._look = await asyncio.to_thread(look, self._home, self._folder, self._steps_back, contents, life)
            self._failure = ""
            if is_outdated and not self._node_runs:
                self._activity = self._look.activity  # the last node's events name files
            if contents is None:
                self._written_ns = None if self._look.status.is_running else last_written_ns(self._home)
        except UserError as error:
            self._failure = str(error) if node_ran == self._node_runs else ""
            if contents is None and (node_ran or is_outdated):
                self._look, self._written_ns = self._look.withheld(), None
                self._activity = self._look.activity
        self._status_read_s = time.monotonic()
        if contents is None:
            self._contents_read_s = self._status_read_s
        if life is None:
            self._inner_read_s = self._status_read_s

    def _show(self) -> None:
        if not self.is_running:  # news may come while the screen is taken down
            return
        contents = self._look.contents
        for name, page in self._pages().items():
            panel = self.query_one(f"#{name}", Panel)
            panel.body.update(page)
            if name in _FOLDER_PANELS:
                panel.border_subtitle = contents.folder if self._has_other_folders() else None
        self.query_one(Brain).show(self._activity)
        self.query_one("#days", Static).update(panels.days(contents) if contents.day else "")
        self.query_one("#tabs", Static).update(self._tabs())
        banner = self.query_one("#banner", Static)
        banner.set_class(contents.day is not None, "replay")
        banner.update(self._headline())

    def _pages(self) -> dict[str, Text]:
        """Of the view that shows, by panel."""
        status, contents, life, page = self._look.status, self._look.contents, self._look.inner, panels.page

        def of_its_time(lines: Iterable[Text], if_empty: str = "") -> Text:
            """The view changes at a key, and the contents only after a look."""
            is_in_step = bool(contents.day) == (self._view == "replay")
            return page(lines, if_empty) if is_in_step else page([], "Not read yet.")

        graph = panels.graph(contents.graph), "The graph is empty."
        match self._view:
            case "brain":
                quiet = "Nothing has happened since the node started." if self._node_runs else "No node is running."
                return {"events": page(panels.feed(self._activity, status), quiet)}
            case "whisper":
                return {"monologue": page(inner.whisper(self._activity, life.thoughts), "Nothing is on its mind.")}
            case "replay":
                return {
                    "past-soul": of_its_time(panels.card(contents.seed)),
                    "past-entities": of_its_time(*graph),
                    "changes": page(panels.changes(contents.changes), "None."),
                }
            case "card":
                has_talked = not isinstance(life.psyche, str) and life.psyche.days_talked > 0
                return {
                    "soul": of_its_time(panels.card(contents.seed, with_mood=not has_talked)),
                    "character": page(inner.character(life.psyche)),
                }
            case "chain":
                return {
                    "devices": page(panels.devices(status, is_running=self._node_runs)),
                    "keeping": page(panels.keeping(status, self._look.thinking)),
                    "conflicts": page(panels.conflicts(status), "None."),
                }
            case "impulse":
                none = "It has no thoughts yet. They come from the questions, problems and interests that you speak of."
                return {
                    "thoughts": page(inner.impulses(life.thoughts), none),
                    "drives": page(inner.drives(life.thoughts, self._look.thinking)),
                }
            case _:
                return {"entities": of_its_time(*graph)}

    def _tabs(self) -> Text:
        tabs, status = Text(no_wrap=True), self._look.status
        waiting = len(status.conflicts) + len(status.problems) + len(status.proposals) + len(status.notices)
        for number, (name, letter) in enumerate(VIEWS.items(), 1):
            tab = Text(f" {number} {name.capitalize()} ", "reverse bold" if name == self._view else "")
            tab.stylize("underline", place := 3 + name.index(letter), place + 1)
            if name == "chain" and waiting:
                tab.append(f"({waiting}) ", panels.BUSY)
            tabs.append(tab.on(click=f"app.view('{name}')"))
        return tabs

    def _headline(self) -> Text:
        status, day, thinker = self._look.status, self._look.contents.day, self._look.thinking.thinker
        files = count(sum(each.files for each in status.folders), "file")
        if self._failure:
            state = panels.hinted(self._failure, status), panels.BAD
        elif day:
            state = f"◀ Replay: the end of {day:%A, %d %B %Y}", "bold"
        elif self._node_runs:
            state = f"● Live, {files}{f', thinks on {thinker}' if thinker else ''}", panels.GOOD
        else:
            state = panels.hinted('○ No node is running. Run "soulchain start".', status), panels.BUSY
        return panels.line((status.soul, "bold"), f" on {status.device}  ", state)
