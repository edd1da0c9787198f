"""What all tools share: their hints to the client, their results, and the boundary where a refusal becomes one."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from soulchain.base.errors import UserError

P = ParamSpec("P")

READS = ToolAnnotations(read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=False)
DELETES = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False)


def tool(server: MCPServer, hints: ToolAnnotations) -> Callable[[Callable[P, CallToolResult]], None]:
    """Serves a function under its own name. Its docstring is what the model reads."""

    def register(function: Callable[P, CallToolResult]) -> None:
        @wraps(function)
        def guarded(*arguments: P.args, **keywords: P.kwargs) -> CallToolResult:
            try:
                return function(*arguments, **keywords)
            except UserError as error:
                return CallToolResult(content=[TextContent(text=str(error))], is_error=True)

        title = function.__name__.replace("_", " ").title()
        server.add_tool(guarded, title=title, description=inspect.getdoc(function), annotations=hints)

    return register


def result(fields: object, text: str | None = None) -> CallToolResult:
    """Some clients show the model only the text, so by default that holds the same fields."""
    content = TextContent(text=as_json(fields) if text is None else text)
    return CallToolResult(content=[content], structured_content=msgspec.to_builtins(fields))


def with_remarks(answer: CallToolResult, remarks: list[str]) -> CallToolResult:
    """They follow the result as texts of their own, so that a program can still parse the first."""
    answer.content += [TextContent(text=remark) for remark in remarks]
    return answer


def as_json(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)
