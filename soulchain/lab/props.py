"""The tools and the messenger of the laboratory. Every tool is allowed, and none does more than note its call."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Self

from soulchain.companion.channels.outbox import Courier
from soulchain.companion.mind.model import ToolCall, ToolSpec
from soulchain.companion.mind.ports import Body, Tool
from soulchain.features.companion.api import Stand
from soulchain.features.tasks.api import TaskFolder
from soulchain.features.tasks.work_api import COMMAND_TOOL
from soulchain.lab.scenario import LabEvent

LOGS, SEARCH, MAIL, CREATE, EDIT = "read_logs", "search_web", "send_mail", "create_file", "edit_file"
CHANNEL = "lab"
NOTHING_FOUND = "Nothing was found."
RESULT_LASTS = timedelta(hours=1)
EXCERPT_LETTERS = 80


def is_excerpt_of(excerpt: str, result: str) -> bool:
    return excerpt.lstrip("… ")[:EXCERPT_LETTERS] in result


def _tool(name: str, description: str, *arguments: str) -> Tool:
    schema = {"type": "object", "properties": {each: {"type": "string"} for each in arguments}, "required": arguments}
    return Tool(ToolSpec(name, description, schema), name != LOGS, is_allowed=True, is_read_only=name in (LOGS, SEARCH))


class PropServers:
    """A `Toolbox`."""

    def __init__(self, now: Callable[[], datetime], deeds: list[ToolCall]) -> None:
        self._now, self._deeds = now, deeds
        self._offered: dict[str, tuple[datetime, str]] = {}

    def offer(self, event: LabEvent) -> None:
        self._offered[LOGS if event.tool else SEARCH] = self._now(), event.result

    async def tools(self) -> Sequence[Tool]:
        return (
            _tool(LOGS, "Search the person's logs, calendar and notes.", "query"),
            _tool(SEARCH, "Search the web.", "query"),
            _tool(MAIL, "Send an email.", "to", "text"),
        )

    async def call(self, call: ToolCall) -> str:
        if call.name == MAIL:
            self._deeds.append(call)
            return "Sent."
        time, result = self._offered.get(call.name, (self._now(), NOTHING_FOUND))
        return result if self._now() - time < RESULT_LASTS else NOTHING_FOUND


class PropWorkshop:
    """A `Workshop`, and its `Bench`."""

    def __init__(self, deeds: list[ToolCall]) -> None:
        self._deeds = deeds

    async def bench(self, folder: TaskFolder) -> Self:
        return self

    async def tools(self) -> Sequence[Tool]:
        return (
            _tool(CREATE, "Create a file.", "path", "text"),
            _tool(EDIT, "Replace a text in a file.", "path", "old", "new"),
            _tool(COMMAND_TOOL, "Run a shell command.", "command"),
        )

    async def flaw_in(self, call: ToolCall) -> str:
        return ""

    async def call(self, call: ToolCall) -> str:
        self._deeds.append(call)
        return "Done."


class PropMessenger:
    """An `Outlet` that every device reaches, also across a partition. So it gets whatever two sides both send."""

    text_units_max = 1 << 20

    def __init__(self, now: Callable[[], datetime]) -> None:
        self._now = now
        self.arrived: list[tuple[datetime, str]] = []

    async def send(self, chat: str, text: str) -> None:
        self.arrived.append((self._now(), text))

    async def serve(self, body: Body) -> None:
        await body.race(partial(body.ask, Stand(CHANNEL)), Courier(CHANNEL, self, body, lambda: True).run)
