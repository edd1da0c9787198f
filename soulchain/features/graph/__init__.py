"""The knowledge graph: the MCP memory server's file, read and edited in place (docs/guides/agents.md)."""
