"""Keeping one MCP server in reach. A call that may have arrived is never sent again."""

from typing import Any

import trio
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from soulchain.base.errors import UserError
from soulchain.base.wakeup import Wakeup
from soulchain.companion.mind.ports import Body
from soulchain.companion.tools.connection import ServerConnection, listing, without_secrets
from soulchain.companion.tools.texts import bounded, failure
from soulchain.companion.tools.translation import text_of
from soulchain.features.companion.api import Complain, ToolServerSetup

CALL_TIMEOUT_S = 60.0
RECONNECT_PATIENCE_S = 10.0
LIST_EVERY_S = 300.0
RETRY_S_MIN, RETRY_S_MAX = 0.5, 300.0
STEADY_AFTER_S = 60.0

_UNSURE = "The tool may or may not have run."


class ToolServer:
    def __init__(self, name: str, setup: ToolServerSetup, body: Body) -> None:
        self.name, self.setup, self._body = name, setup, body
        self.tools: list[types.Tool] = []
        """Empty while it is out of reach."""
        self.tried = trio.Event()
        self._client: Client | None = None
        self._connected, self._doubt = trio.Event(), Wakeup()

    async def run(self) -> None:
        pause_s = RETRY_S_MIN
        while True:
            began_s = trio.current_time()
            try:
                await self._serve()
            except UserError as error:
                self.tried.set()
                await self._complain(f'The tool server {self.name} does not work: {error}. Run "soulchain tool".')
            if trio.current_time() - began_s > max(STEADY_AFTER_S, 2 * pause_s):
                pause_s = RETRY_S_MIN
            await trio.sleep(pause_s)
            pause_s = min(2 * pause_s, RETRY_S_MAX)

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        with trio.move_on_after(CALL_TIMEOUT_S):
            try:
                result = await self._send(tool, arguments)
            except UserError as error:
                return failure(error)
            except ConnectionClosedError:
                self._doubt.set()
                return failure(f"The connection to {self.name} broke off. {_UNSURE}")
            except MCPError as error:
                self._doubt.set()
                return failure(without_secrets(str(error), self.setup))
            except Exception as error:  # noqa: BLE001 (a connection's boundary: the server can cause any in the SDK)
                self._doubt.set()
                return failure(f"{self.name} gave an answer that cannot be read ({type(error).__name__}). {_UNSURE}")
            text = text_of(result)
            return failure(without_secrets(text, self.setup)) if result.is_error else bounded(text)
        self._doubt.set()
        return failure(f"{self.name} gave no answer in {CALL_TIMEOUT_S:g} s. {_UNSURE}")

    async def _send(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        client = await self._client_other_than(None)
        try:
            return await client.call_tool(tool, arguments)
        except SessionNotFoundError:  # the server has restarted, and refused the call unread
            self._doubt.set()
            return await (await self._client_other_than(client)).call_tool(tool, arguments)

    async def _client_other_than(self, old: Client | None) -> Client:
        with trio.move_on_after(RECONNECT_PATIENCE_S):
            while self._client is None or self._client is old:
                await self._connected.wait()
            return self._client
        raise UserError(f"{self.name} is out of reach, so nothing was done.")

    async def _serve(self) -> None:
        async with ServerConnection(self.setup, self._doubt.set).opened() as client:
            try:
                self.tools, self._client = await listing(client), client
                self._connected.set()
                self._connected = trio.Event()
                self.tried.set()
                await self._complain("")
                while True:
                    with trio.move_on_after(LIST_EVERY_S):
                        await self._doubt.wait()
                    self.tools = await listing(client)
                    await trio.sleep(RETRY_S_MIN)  # a server may announce a change with each listing
            finally:
                self.tools, self._client = [], None

    async def _complain(self, text: str) -> None:
        await self._body.ask(Complain(f"tool {self.name}", text))
