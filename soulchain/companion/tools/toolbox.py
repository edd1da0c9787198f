"""All of the companion's tools behind one `Toolbox`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import trio

from soulchain.base.errors import UserError
from soulchain.companion.mind.model import ToolCall
from soulchain.companion.mind.ports import Body, Tool, Toolbox
from soulchain.companion.tools.own import OWN_TOOLS, OwnTools
from soulchain.companion.tools.texts import arguments_of, failure, unknown
from soulchain.features.companion.api import Complain, ToolServerSetup

if TYPE_CHECKING:
    from soulchain.companion.tools.server import ToolServer

TOOLS_MAX = 128  # OpenAI refuses a prompt with more
START_PATIENCE_S = 10.0


@asynccontextmanager
async def open_toolbox(servers: Mapping[str, ToolServerSetup], body: Body) -> AsyncIterator[Toolbox]:
    if not servers:
        yield OwnTools(body)
        return
    from soulchain.companion.tools.server import ToolServer  # the MCP SDK is large

    running = [ToolServer(name, setup, body) for name, setup in sorted(servers.items())]
    async with trio.open_nursery() as nursery:
        for server in running:
            nursery.start_soon(server.run)
        yield OwnTools(body, _ServerTools(running, body))
        nursery.cancel_scope.cancel()


class _ServerTools:
    def __init__(self, servers: Sequence["ToolServer"], body: Body) -> None:
        self._servers, self._body = servers, body
        self._started_by_s = trio.current_time() + START_PATIENCE_S
        self._offered: dict[str, tuple[ToolServer, str]] = {}
        self._complaint = ""

    async def tools(self) -> Sequence[Tool]:
        """Just after the start it waits for the servers, or the message that woke the companion would get no tools."""
        from soulchain.companion.tools.translation import tool_for_model

        with trio.move_on_at(self._started_by_s):
            for server in self._servers:
                await server.tried.wait()
        found = {
            (tool := tool_for_model(server.name, each, server.setup.allowed)).spec.name: (tool, server, each.name)
            for server in self._servers
            for each in server.tools
        }
        kept = list(found.values())[: TOOLS_MAX - len(OWN_TOOLS)]
        await self._complain_of(len(found) - len(kept))
        self._offered = {tool.spec.name: (server, name) for tool, server, name in kept}
        return [tool for tool, _, _ in kept]

    async def call(self, call: ToolCall) -> str:
        """Only what was offered runs: of any other, the caller cannot have known whether to ask the owner."""
        if call.name not in self._offered:
            return unknown(call)
        server, name = self._offered[call.name]
        try:
            arguments = arguments_of(call)
        except UserError as error:
            return failure(error)
        return await server.call(name, arguments)

    async def _complain_of(self, left_out: int) -> None:
        text = f'A model takes {TOOLS_MAX} tools, so it lacks the last {left_out} of those that "soulchain tool" lists.'
        if (complaint := f"{text} Remove a server." if left_out else "") != self._complaint:
            self._complaint = complaint
            await self._body.ask(Complain("tools", complaint))
