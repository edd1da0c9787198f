"""Tools' schemas with no references in them.

Some agents, projectSoul's engine among them, hand a schema to Gemini in a form that allows no `$ref`. It then refuses
the whole request, so one such tool would silence the agent.
"""

from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import Tool


class PlainSchemaServer(MCPServer):
    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _inlined(tool.input_schema, tool.input_schema.get("$defs", {}))
        return tools


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    referred = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    whole = referred | schema
    return {key: _inlined(value, definitions) for key, value in whole.items() if key not in ("$ref", "$defs")}
