"""The MCP server, a thin caller of `Soul` (docs/guides/agents.md)."""
