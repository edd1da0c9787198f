"""The MCP server, a thin caller of `Soul` (docs/agents.md)."""
