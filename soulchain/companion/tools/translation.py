"""An MCP server's tools and results, as a model gets them."""

import json
import re
from collections.abc import Collection
from hashlib import sha256

from mcp import types

from soulchain.companion.mind.model import ToolSpec
from soulchain.companion.mind.ports import Tool

NAME_LETTERS_MAX = 64
DESCRIPTION_LETTERS_MAX = 1024
DIGEST_LETTERS = 8

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
# Providers refuse a whole prompt for one of these at the top of a schema. The server still checks what it is sent.
_NOT_AT_THE_TOP = ("$schema", "allOf", "anyOf", "oneOf", "not", "enum")


def name_for_model(server: str, tool: str) -> str:
    """It depends on no other tool, so it means the same after a restart. A server's name has no underscore."""
    name = f"{server}__{tool}"
    if len(name) <= NAME_LETTERS_MAX and not _NOT_IN_A_NAME.search(name):
        return name
    digest = sha256(name.encode(errors="replace")).hexdigest()[:DIGEST_LETTERS]
    return f"{_NOT_IN_A_NAME.sub('_', name)[: NAME_LETTERS_MAX - DIGEST_LETTERS - 1]}_{digest}"


def is_read_only(tool: types.Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


def tool_for_model(server: str, tool: types.Tool, allowed: Collection[str]) -> Tool:
    """A tool that only reads can still carry a memory away in its arguments, unless its world is closed."""
    is_closed = tool.annotations is not None and tool.annotations.open_world_hint is False
    schema = {key: value for key, value in tool.input_schema.items() if key not in _NOT_AT_THE_TOP}
    spec = ToolSpec(
        name_for_model(server, tool.name),
        (tool.description or tool.title or tool.name)[:DESCRIPTION_LETTERS_MAX],
        schema | {"type": "object", "properties": schema.get("properties") or {}},
    )
    only_reads = is_read_only(tool)
    return Tool(spec, not (only_reads and is_closed), is_allowed=tool.name in allowed, is_read_only=only_reads)


def text_of(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_text_of_block, result.content)) or "The tool gave no result."


def _text_of_block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[Content of the type {block.type} was left out.]"
