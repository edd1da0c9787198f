"""The companion's tools: its own memory and graph, and those of this device's MCP servers (docs/guides/tools.md)."""

from soulchain.companion.tools.toolbox import open_toolbox

__all__ = ["open_toolbox"]
