"""This device's MCP servers and speech model. The companion's service keeps them, and its process uses them."""
