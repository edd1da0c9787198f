"""One connection to an MCP server, over a child's pipes or over HTTP. A failure is told without its secrets."""

import logging
import os
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import trio
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from soulchain.base.errors import UserError
from soulchain.features.companion.api import ToolServerSetup
from soulchain.system.tether import tethered

START_TIMEOUT_S = 90.0  # npx and docker may have to download the server first
LIST_TIMEOUT_S = 20.0
PAGES_MAX = 50
LAST_WORDS_BYTES = 4096
REASON_LETTERS_MAX = 300
SECRET_LETTERS_MIN = 6


class ServerConnection:
    """`on_doubt` is called when the server may have ended, or have other tools."""

    def __init__(self, setup: ToolServerSetup, on_doubt: Callable[[], None] = lambda: None) -> None:
        self._setup, self._on_doubt = setup, on_doubt
        self._last_words = b""
        self._http_status = 0

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Client]:
        """Whatever goes wrong, also in the block, becomes a `UserError` with the reason."""
        for name in ("mcp", "client", "httpx2"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # they would log messages and addresses
        try:
            with trio.fail_after(START_TIMEOUT_S) as start:
                async with AsyncExitStack() as stack:
                    transport = await (self._over_http(stack) if self._setup.url else self._over_pipes(stack))
                    client = Client(transport, message_handler=self._hear, cache=None, validate_tool_results=False)
                    await stack.enter_async_context(client)
                    start.deadline = float("inf")
                    yield client
        except* Exception as errors:  # noqa: BLE001 (a connection's boundary: the server can cause any in the SDK)
            reason = self._reason(errors)
        else:
            return
        raise UserError(reason)

    async def _over_http(self, stack: AsyncExitStack) -> Any:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._http_status = response.status_code

        http = httpx2.AsyncClient(
            headers=self._setup.headers,
            timeout=httpx2.Timeout(None, connect=LIST_TIMEOUT_S),  # each request has a deadline of its own
            event_hooks={"response": [note]},
            trust_env=self._setup.url.startswith("https:"),  # a proxy would read the headers of plain HTTP
        )
        return streamable_http_client(self._setup.url, http_client=await stack.enter_async_context(http))

    async def _over_pipes(self, stack: AsyncExitStack) -> Any:
        """Not in our working directory, which may be a soul's: npx or Python would load synced files from there."""
        program, *arguments = tethered(self._setup.command)
        server = StdioServerParameters(command=program, args=arguments, env=self._setup.environment, cwd=Path.home())
        reading, writing = os.pipe()
        reader = threading.Thread(target=self._read, args=(reading, trio.lowlevel.current_trio_token()), daemon=True)
        reader.start()
        stack.push_async_callback(trio.to_thread.run_sync, reader.join, 1)

        @asynccontextmanager
        async def transport() -> AsyncIterator[Any]:
            async with stdio_client(server, errors) as streams:
                errors.close()  # so that the pipe ends when the server does
                yield streams

        errors = stack.enter_context(os.fdopen(writing, "w"))
        return transport()

    def _read(self, descriptor: int, token: trio.lowlevel.TrioToken) -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as pipe:
            while piece := pipe.read(1 << 16):
                self._last_words = (self._last_words + piece)[-LAST_WORDS_BYTES:]
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(self._on_doubt)

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_doubt()

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._http_status in (401, 403):
            return f"it refused the credentials (HTTP {self._http_status})"
        if self._http_status >= 400:
            return f"it answered with HTTP {self._http_status}"
        cause = "it gave no answer in time" if isinstance(error, trio.TooSlowError) else str(error) or repr(error)
        cause = " ".join(without_secrets(cause, self._setup).split())[:REASON_LETTERS_MAX].rstrip(".")
        lines = without_secrets(self._last_words.decode(errors="replace"), self._setup).splitlines()
        said = " ".join(line for line in lines if line[:1].strip())  # a stack's frames are indented
        return f"{cause}, after printing {said[-REASON_LETTERS_MAX:]!r}" if said else cause


async def listing(client: Client) -> list[types.Tool]:
    found, cursor = dict[str, types.Tool](), None
    with trio.fail_after(LIST_TIMEOUT_S):
        for _ in range(PAGES_MAX):
            page = await client.list_tools(cursor=cursor)
            found |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
    return list(found.values())


def without_secrets(text: str, setup: ToolServerSetup) -> str:
    values = {*setup.environment.values(), *(value.removeprefix("Bearer ") for value in setup.headers.values())}
    for value in sorted({*values, setup.url}, key=len, reverse=True):
        if len(value) >= SECRET_LETTERS_MIN:
            text = text.replace(value, "[secret]")
    return text
